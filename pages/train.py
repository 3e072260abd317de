from typing import NamedTuple

import streamlit as st

from tok.api import names
from tok.options import OF_VERB
from tok.studio import library, recipes
from tok.ui.forms import training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.results import training_result
from tok.ui.widgets import job_status, pickers, show
from tok.ui.widgets.fields import Fields


class Mode(NamedTuple):
    verb: str
    suffix: str
    explanation: str


MODES = {
    "New": Mode("train", "bpe", "A byte-level BPE from nothing. It can spell any text, so it never loses any."),
    "Extend": Mode("extend", "extended", "Add tokens for a new language or domain. Every old id keeps its meaning."),
    "Prune": Mode("prune", "pruned", "Remove the tokens that this corpus needs least. The result stays lossless."),
}

show.heading("Train", "Make a tokenizer from your corpus, or adapt an existing one to it.")
job = job_status.current("train")
form, outcome = st.columns([2, 3], gap="large")

with form, st.container(border=True), show.errors():
    mode = MODES[pickers.mode("What to do", list(MODES))]
    show.small(mode.explanation)
    picked, source, second = corpus_picker(), None, None
    main, more = st.container(), st.expander("More options")
    fields = Fields(mode.verb, OF_VERB[mode.verb])
    with main:
        if mode.verb == "train":
            training_form.new_tokenizer(fields, more)
        else:
            source = pickers.tokenizer("Start from")
            fields.draw("add", default="4000") if mode.verb == "extend" else fields.draw("vocab_size", default="16384")
            advice = "a corpus that should not get worse"
            second = st.selectbox("Also measure on", library.corpus_names(), None, placeholder=advice)
    with more:
        training_form.held_out(fields)
        fields.draw_the_rest()
    options = fields.typed
    stem = names.short_name(source) if source else picked.name if picked else "my"
    name = pickers.suggested("Name", names.free_name("tokenizers", f"{stem}-{mode.suffix}"), "new name")
    if picked and mode.verb != "prune":
        options |= training_form.estimate(picked)
    if st.button(mode.verb.title(), type="primary", width="stretch", disabled=not picked, key="start") and picked:
        if source:
            pickers.load(source).as_bpe(f"be {mode.suffix}", byte_level=True)
        job_status.start(recipes.training(mode.verb, picked, name, options, source, second))

with outcome:
    advice = "Choose a corpus and press Train. The sample takes seconds; Add points Tok at your own text."
    job_status.outcome(job, training_result.result, "Nothing trained yet", advice)
