from datetime import datetime

import streamlit as st

from tok.api import library, names
from tok.base.places import home
from tok.base.units import duration
from tok.charts.palette import colour_of
from tok.ui import library as rows
from tok.ui import navigation, running, server, show
from tok.ui.corpus_form import add_corpus
from tok.workspace import jobs, store


def tokenizers() -> None:
    if st.button("Add a tokenizer", icon=":material/add:", type="primary"):
        rows.add_tokenizer()
    if not (saved := store.names("tokenizers")):
        show.empty(
            "No tokenizers of your own yet",
            "Train one, or add any that you have. Well-known ones, such as gpt2, are already in every picker.",
        )
    for name in rows.paged(saved, "tokenizers"):
        with rows.row(name, library.describe("tokenizers", name)[0], colour_of(name)):
            if st.button("Open", key=f"open tokenizer {name}"):
                rows.open_tokenizer(name)
            if st.button("Download", key=f"download tokenizer {name}"):
                rows.download_tokenizer(name)
            rows.manage("tokenizers", name)


def corpora() -> None:
    if st.button("Add a corpus", icon=":material/add:", type="primary"):
        add_corpus()
    for name in rows.paged(library.corpus_names(), "corpora"):
        detail = "built in" if name in names.SAMPLES else library.describe("corpora", name)[0]
        with rows.row(name, detail):
            if st.button("Open", key=f"open corpus {name}"):
                rows.open_corpus(name)
            if detail == "uploaded":
                st.link_button("Download", server.download_url("corpora", name))
            if name not in names.SAMPLES:
                rows.manage("corpora", name)


def exports() -> None:
    if not (saved := store.names("exports")):
        show.empty("No exports yet", "Shards that you make on the Export page are listed here.")
    made_by = {job.context["folder"]: job.id for job in reversed(list(jobs.every())) if job.kind == "export"}
    for name in rows.paged(saved, "exports"):
        detail, is_whole = library.describe("exports", name)
        with rows.row(name, detail), show.errors():
            job_id = made_by.get(str(store.export_path(name)))
            if st.button(
                "Open",
                key=f"open export {name}",
                disabled=not job_id,
                help=None if job_id else "Its job was deleted. Use Inspect shards.",
            ):
                navigation.go("export", job=job_id)
            st.link_button("Download", server.download_url("exports", name), disabled=not is_whole)
            rows.manage("exports", name)


def job_list() -> None:
    if not (every := list(jobs.every())):
        show.empty("No jobs yet", "Training, comparing and exporting run as jobs, which go on if you close the page.")
    for job in rows.paged(every, "jobs"):
        with rows.row(
            job.title, f"{job.state} · {datetime.fromtimestamp(job.created):%d %b %H:%M} · {duration(job.seconds)}"
        ):
            if st.button("Open", key=f"open job {job.id}"):
                navigation.go("export" if job.kind == "inspect" else job.kind, job=job.id)
            with st.popover("Log", key=f"log {job.id}"):
                running.details(job)
            st.button(
                "Cancel" if job.is_active else "Delete",
                key=f"end job {job.id}",
                on_click=job.cancel if job.is_active else job.delete,
            )


SHELVES = {"Tokenizers": tokenizers, "Corpora": corpora, "Exports": exports, "Jobs": job_list}

show.heading("Library", "Everything that you have made or added.")
shelf = st.segmented_control(
    "Shelf",
    list(SHELVES),
    default="Tokenizers",
    required=True,
    key="shelf",
    bind="query-params",
    label_visibility="collapsed",
)
with st.container(gap="xsmall"):
    SHELVES[shelf]()
show.small(f"The workspace is plain folders in {home()}")
