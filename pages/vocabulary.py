from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.analysis.vocab.listing import Listing
from tok.app import saved
from tok.app.filters import stored_uses
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.vocabulary import token_search
from tok.app.widgets import check_result, job_status, pickers, show, tokenizer_diff
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.requests.measuring import CompareRequest
from tok.requests.vocabulary import CheckRequest


def vocabulary(ref: str, picked: PickedCorpus | None, other: str | None) -> None:
    tokenizer = pickers.load(ref)
    uses = stored_uses(tokenizer, picked.overview.plan) if picked else None
    listing = Listing(tokenizer, uses, pickers.load(other) if other else None)
    job = job_status.named("vocabulary")
    if not (job and picked and job.corpus == picked.ref and job.request(CompareRequest).tokenizers == (ref,)):
        job = None
    is_counting = job and job.state != "done"

    def count_uses() -> None:
        if picked and listing.counts is None and not is_counting:
            advice = "Reads the corpus once, to show how often each token occurs in it."
            Form().button(
                "Count uses",
                partial(recipes.counting_uses, picked, ref),
                help=advice,
                width="content",
                type="secondary",
            )

    if job and is_counting:
        with st.container(key="outcome"):
            job_status.status(job)
    token_search.draw(listing, count_uses)
    if other:
        tokenizer_diff.draw([ref, other], lambda: [tokenizer, pickers.load(other)])
    if job and not is_counting:
        show.command(job.shown)


def findings(ref: str | None, picked: PickedCorpus | None, beside_pickers: DeltaGenerator) -> None:
    form = Form(CheckRequest.groups())
    with beside_pickers:
        form.draw("model", unset="optional: a Hub id or a safetensors path")
    left, right = st.columns([1, 2], gap="medium")
    with right, form.folded(more_options()):
        form.draw_the_rest()
    form.say_what_is_folded()
    if ref and picked:
        with left:
            form.button("Check", partial(recipes.checking, picked, ref, form.typed))
    advice = "Check finds tokens that the corpus never uses, that may leak text, or that a model hardly learned."
    job_status.outcome("check", check_result.result, "Nothing checked yet", advice)


with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Vocabulary", "Search a tokenizer's tokens, and find what is wrong with them.")
    is_listing = pickers.mode("What to do", ["Tokens", "Findings"]) == "Tokens"
first, second, third = st.columns(3, gap="medium")
with first:
    chosen = pickers.tokenizer()
with second:
    corpus = corpus_picker("Count uses in" if is_listing else "Corpus")
if is_listing:
    with third:
        beside = pickers.other_tokenizer("Compare with", "beside", "another tokenizer")
    if chosen:
        vocabulary(chosen, corpus, None if beside and saved.why_not_usable(beside) else beside)
else:
    findings(chosen, corpus, third)
