"""Offers the user of an empty workspace the ways to a first tokenizer of their own."""

import streamlit as st

from tok.app.explore.inputs import MAX_TOKENIZERS
from tok.app.jobs import recipes
from tok.app.state import view
from tok.app.widgets import job_status, show
from tok.app.widgets.form import Form
from tok.app.widgets.links import link
from tok.workspace import jobs, refs, store


def draw() -> None:
    newest = jobs.newest("train")
    is_training_the_first = newest and newest.is_active and newest.context.is_first_training
    job = job_status.named("train") or (newest if is_training_the_first else None)
    if job and job.made and not refs.is_gone(job.made):
        _first_result(job.made)
    elif job and not job.made:
        view.put("job", job.id)
        job_status.status(job)
    if not (store.names("tokenizers") or (job and job.is_active)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                "**New here?** Let Tok choose a tokenizer for your text, or train one on a built-in sample, "
                "with no download.",
                width="stretch",
            )
            link("Choose a tokenizer", "choose", primary=True)
            Form().button("Train on the sample", recipes.first_tokenizer, width="content", type="secondary")


def _first_result(made: str) -> None:
    if not view.get("announced", False):  # It joins the picker only once, so that it can be taken out again.
        view.put("announced", True)
        view.put("t", [made, *view.get("t", [])][:MAX_TOKENIZERS])
    with st.container(horizontal=True, vertical_alignment="center"):
        show.notice("success", f"{refs.label(made)} is trained, and saved in the Library.")
        link("Train on your own text", "train")
