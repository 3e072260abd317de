"""Draws the form that has Tok choose a tokenizer."""

from functools import partial

from tok.api import names
from tok.app.jobs import recipes
from tok.app.logic.held_out import Percentage
from tok.app.state import fields
from tok.app.widgets import pickers
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.requests.training import ChooseRequest


def draw() -> None:
    picked = corpus_picker()
    form = Form(ChooseRequest.groups())
    form.draw("model_params", default="124M")
    form.draw("width")
    others = pickers.other_tokenizers("Other tokenizers to try", "own", [])
    with form.folded(more_options()):
        with form.place("val_frac", "held_out"):
            typed = fields.text("Held out, %", "held_out", placeholder="5, or 1 of a large corpus")
            form.typed["val_frac"] = Percentage(typed, 0) if typed else None
        form.draw_the_rest(1)
    form.say_what_is_folded()
    stem = picked.name[:23] if picked else "my"
    with form.place("name"):
        name = fields.text("Name", "name", names.free_name("tokenizers", f"{stem}-chosen"))
    if picked:
        form.button("Choose for me", partial(recipes.choosing, picked, name, others, form.typed))
