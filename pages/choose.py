from functools import partial

import streamlit as st

from tok.api import names
from tok.app.choose import result as choice_result
from tok.app.held_out import Percentage
from tok.app.jobs import recipes
from tok.app.state import view
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.requests.training import ChooseRequest

show.heading(
    "Choose",
    "Which tokenizer should I use? Tok trains several on your text, and picks the one that needs the least compute.",
)
left, outcome = st.columns([1, 2], gap="large")

with left, st.container(border=True, gap="xsmall"), show.errors():
    picked, form = corpus_picker(), Form(ChooseRequest.groups())
    form.draw("model_params", default="124M")
    form.draw("width")
    own = pickers.other_tokenizers("Other tokenizers to try", "own", [])
    with form.folded(more_options()):
        with form.place("val_frac", "held_out"):
            typed = view.text("Held out, %", "held_out", placeholder="5, or 1 of a large corpus")
            form.typed["val_frac"] = Percentage(typed, 0) if typed else None
        form.draw_the_rest(1)
    form.say_what_is_folded()
    with form.place("name"):
        name = view.text(
            "Name", "name", names.free_name("tokenizers", f"{picked.name[:23] if picked else 'my'}-chosen")
        )
    if picked:
        form.button("Choose for me", partial(recipes.choosing, picked, name, own, form.typed))

with outcome:
    advice = "Pick a corpus, say how large your model is, and press Choose for me. The sample takes seconds."
    job_status.outcome("choose", choice_result.result, "Nothing chosen yet", advice)
