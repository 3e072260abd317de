"""Draws the Library's four lists: tokenizers, corpora, exports and jobs."""

from datetime import datetime
from functools import partial

import streamlit as st

from tok.api.corpora import SAMPLES
from tok.app import navigation
from tok.app.jobs import freshness
from tok.app.library import descriptions, rows, tokenizer_dialogs
from tok.app.logic import saved
from tok.app.state import view
from tok.app.widgets import corpus_form, job_status, show
from tok.base.units import duration
from tok.workspace import jobs, refs, store


def tokenizers() -> None:
    if st.button("Add a tokenizer", icon=":material/add:", type="primary"):
        view.clear_dialogs()
        tokenizer_dialogs.add()
    names = store.names("tokenizers")
    if not names:
        advice = "Train one, or add any that you have. Well-known ones, such as gpt2, are already in every picker."
        show.empty("No tokenizers of your own yet", advice)
    for name in rows.paged(names, "tokenizers"):
        ref = refs.pin("tokenizers", name)
        detail, _ = descriptions.describe("tokenizers", name)
        with rows.row(name, detail, show.palette().colour(name)):
            if st.button("Open", key=f"open tokenizer {name}"):
                tokenizer_dialogs.examine(ref)
            if st.button("Download", key=f"download tokenizer {name}"):
                tokenizer_dialogs.download(ref)
            if saved.has_model(name):
                st.link_button("Download model", saved.download_url("models", name))
            rows.manage("tokenizers", name, ref)


def corpora() -> None:
    if st.button("Add a corpus", icon=":material/add:", type="primary"):
        view.clear_dialogs()
        corpus_form.add_corpus()
    for name in rows.paged(saved.corpus_names(), "corpora"):
        ref = refs.pin("corpora", name)
        detail = "built in" if name in SAMPLES else descriptions.describe("corpora", name)[0]
        with rows.row(name, detail):
            if st.button("Open", key=f"open corpus {name}"):
                corpus_form.open_corpus(ref)
            if detail == "uploaded":
                st.link_button("Download", saved.download_url("corpora", name))
            if name not in SAMPLES:
                rows.manage("corpora", name, ref)


def exports() -> None:
    names = store.names("exports")
    if not names:
        show.empty("No exports yet", "Shards that you make on the Export page are listed here.")
    made_by = descriptions.export_jobs()
    for name in rows.paged(names, "exports"):
        detail, is_intact = descriptions.describe("exports", name)
        with rows.row(name, detail), show.errors():
            folder = saved.export_folder(name)
            job = made_by.get(folder) if folder else None
            ref = refs.pin("exports", name)
            if st.button("Open", key=f"open export {name}", disabled=not (job or is_intact)):
                if job and (not is_intact or freshness.is_work_of(job)):
                    navigation.open_job(job)
                navigation.go("export", export=ref, mode="Write shards")
            st.link_button("Download", saved.download_url("exports", name), disabled=not is_intact)
            rows.manage("exports", name, ref)


@partial(view.fragment, run_every=1)
def job_list() -> None:
    every = list(jobs.every())
    if not every:
        show.empty("No jobs yet", "Training, comparing and exporting run as jobs, which go on if you close the page.")
    for job in rows.paged(every, "jobs"):
        started = datetime.fromtimestamp(job.created)
        is_damaged = job.state == "damaged"
        outcome = job.error if is_damaged else duration(job.seconds)
        with rows.row(job.label, f"{job.state} · {started:%d %b %H:%M} · {outcome}"), show.errors():
            if not is_damaged:
                navigation.link_to_job("Open", job)
            with st.popover("Log", key=f"log {job.id}"):
                job_status.details(job)
            label, end = ("Cancel", job.cancel) if job.is_active else ("Delete", job.delete)
            # The keys differ, so a late click on Cancel cannot delete.
            if st.button(label, key=f"{label} job {job.id}"):
                end()
                st.rerun()
