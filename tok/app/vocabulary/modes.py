"""Draws the two modes of the Vocabulary page: the list of tokens, and the findings of a check."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.analysis.vocab.listing import Listing
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.vocabulary import check_result, token_search
from tok.app.vocabulary.listing_data import stored_uses
from tok.app.widgets import job_status, pickers, show, tokenizer_diff
from tok.app.widgets.form import Form, more_options
from tok.requests.measuring import CompareRequest
from tok.requests.vocabulary import CheckRequest


def tokens(ref: str, picked: PickedCorpus | None, other: str | None) -> None:
    """Draw a tokenizer's tokens, with their uses in a corpus and their overlap with another tokenizer."""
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
    """Draw the form of a check, and its result."""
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
