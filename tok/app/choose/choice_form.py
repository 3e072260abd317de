"""Draws the form that has Tok choose a tokenizer."""

from functools import partial

import streamlit as st

from tok.api import names
from tok.app.jobs import recipes
from tok.app.logic.held_out import Percentage
from tok.app.state import fields
from tok.app.widgets import pickers, show
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.options.choosing import RUNTIMES
from tok.requests.training import ChooseRequest
from tok.tokenizer.presets import TRAINING_PRESETS


def draw() -> None:
    picked = corpus_picker()
    form = Form(ChooseRequest.groups())
    form.draw("model_params", default="124M")
    _requirements(form)
    with form.folded(more_options()):
        form.draw("width")
        others = pickers.other_tokenizers("Other tokenizers to try", "own", [])
        form.draw("mix", unset="as in the corpus")
        with form.place("eval"):
            form.typed["eval"] = pickers.other_corpus("Also measure on", "eval", "your own test text")
        form.draw("max_vocab_size")
        with form.place("val_frac", "held_out"):
            typed = fields.text("Held out, %", "held_out", placeholder="5")
            form.typed["val_frac"] = Percentage(typed, 0) if typed else None
        form.draw("preset", choices=list(TRAINING_PRESETS))
        form.draw_the_rest(1)
    form.say_what_is_folded()
    stem = picked.name[:23] if picked else "my"
    with form.place("name"):
        name = fields.text("Name", "name", names.free_name("tokenizers", f"{stem}-chosen"))
    if picked:
        form.button("Choose for me", partial(recipes.choosing, picked, name, others, form.typed))


def _requirements(form: Form) -> None:
    with form.place("runtime"):
        show.small("It must give the same ids in")
        with st.container(horizontal=True):
            runtimes = [name for name in RUNTIMES if fields.field(st.checkbox, name, f"runtime.{name}", True)]
    form.typed["runtime"] = None if runtimes == list(RUNTIMES) else runtimes
    form.draw("allow_uneven_digits")
    form.draw("allow_split_marks")
