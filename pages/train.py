from functools import partial
from typing import NamedTuple

import streamlit as st

from tok.api import names
from tok.app.jobs import recipes
from tok.app.state import view
from tok.app.train import form as training_form
from tok.app.train import result as training_result
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.requests import REQUESTS
from tok.workspace import refs


class Mode(NamedTuple):
    verb: str
    suffix: str
    explanation: str


MODES = {
    "New": Mode("train", "bpe", "A new byte-level BPE. It can spell any text, so it never loses any."),
    "Extend": Mode("extend", "extended", "Add tokens for a new language or domain. Every old id keeps its meaning."),
    "Prune": Mode("prune", "pruned", "Remove the tokens that this corpus needs least. The result stays lossless."),
}

show.heading("Train", "Make a tokenizer from your corpus, or adapt an existing one to it.")
left, outcome = st.columns([2, 3], gap="large")

with left, st.container(border=True, gap="xsmall"), show.errors():
    mode = MODES[pickers.mode_with_own_settings("What to do", list(MODES))]
    show.small(mode.explanation)
    picked, source, second, words = corpus_picker(), None, None, ""
    form, main, more = Form(REQUESTS[mode.verb].groups()), st.container(gap="xsmall"), more_options()
    with main:
        if mode.verb == "train":
            training_form.new_tokenizer(form, more)
            training_form.method(form)
        else:
            source = pickers.tokenizer("Start from")
            if mode.verb == "extend":
                words = training_form.extension(form)
            else:
                form.draw("vocab_size", default=None if view.get("remove") or view.get("remove_ids") else "16384")
            second = pickers.other_corpus("Also measure on", "second", "a corpus that should not get worse")
    with form.folded(more):
        form.draw_the_rest(2, training_form.held_out(form, picked, [source] if source else []))
    form.say_what_is_folded()
    stem = names.short_name(refs.last_name(source)) if source else picked.name if picked else "my"
    suffix = form.typed["method"] if mode.verb == "train" else mode.suffix
    with form.place("name"):
        name = view.text("Name", "name", names.free_name("tokenizers", f"{stem}-{suffix}"))
    if picked and (source or mode.verb == "train"):
        method = form.typed.get("method")
        options = form.typed | (training_form.estimate(picked, method) if method else {})
        recipe = partial(recipes.training, mode.verb, picked, name, options, source, second, words)
        form.button(mode.verb.title(), recipe)

with outcome:
    advice = "Choose a corpus and press Train. The sample takes seconds. For your own text, press Add."
    job_status.outcome("train", training_result.result, "Nothing trained yet", advice)
