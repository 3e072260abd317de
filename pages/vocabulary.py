from functools import partial

import streamlit as st

from tok.studio import library, recipes
from tok.studio.recipes import PickedCorpus
from tok.studio.vocabulary_views import RARE_BELOW, Listing
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.widgets import job_status, pickers, show, token_search
from tok.ui.widgets.form import Form


def vocabulary(ref: str, picked: PickedCorpus | None, other: str | None) -> None:
    listing = Listing(pickers.load(ref), picked.survey.plan if picked else None, pickers.load(other) if other else None)
    job = job_status.named("vocabulary")
    if not (job and picked and (job.context["name"], job.context["corpus"]) == (ref, picked.ref)):
        job = None
    is_counting = job and job.state != "done"
    with st.container(horizontal=True, vertical_alignment="center"):
        figures = {label: f"{number:,}" for label, number in listing.figures.items()}
        show.metrics(figures, {"Rare": f"Used in this corpus, but fewer than {RARE_BELOW} times."})
        if picked and listing.counts is None and not is_counting:
            advice = "One pass over the corpus, then kept."
            Form().button("Count uses", partial(recipes.counting, picked, ref), help=advice, width="content")
    if job and is_counting:
        with st.container(key="outcome"):
            job_status.status(job)
    token_search.draw(listing)
    if job and not is_counting:
        show.command(job.shown)


show.heading("Vocabulary", "Search a tokenizer's tokens, and see which ones your corpus uses.")
first, second, third = st.columns(3, gap="medium")
with first:
    chosen = pickers.tokenizer()
with second:
    corpus = corpus_picker("Count uses in")
with third:
    beside = pickers.other_tokenizer("Set beside", "beside", "another tokenizer")
if chosen:
    vocabulary(chosen, corpus, None if beside and library.why_not_usable(beside) else beside)
