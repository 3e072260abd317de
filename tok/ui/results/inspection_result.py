"""Looking into anyone's shards."""

from pathlib import Path

import streamlit as st

import tok
from tok.api import export
from tok.base.units import counted
from tok.studio import glossary, library, recipes
from tok.ui.widgets import job_status, pickers, show
from tok.workspace import store
from tok.workspace.jobs import Job


def form() -> None:
    label = "An export, a folder of shards or one shard"
    known = [str(folder) for folder in map(library.export_folder, store.names("exports")) if folder]
    path = st.selectbox(label, known, accept_new_options=True, placeholder="Type a path")
    tokenizer = pickers.other_tokenizer("Decode with", "inspect with", "the export's own tokenizer")
    advice = "Needed only for bare ids with no header."
    dtype = st.selectbox("Width of the ids", glossary.DTYPES, None, placeholder="from the file", help=advice)
    if st.button("Inspect", type="primary", width="stretch", disabled=not path, key="inspect") and path:
        job_status.start(recipes.inspecting(path, tokenizer, dtype))


def result(job: Job) -> None:
    found, context = job_status.result(job, tok.Inspection), job.context
    show.subtitle(Path(context["path"]).name, f"{found.format} · {found.dtype} · {counted(found.files, 'file')}")
    show.warnings(found.warnings)
    figures = {"Tokens": f"{found.tokens:,}", "Highest id": f"{found.highest_id or 0:,}"}
    if lengths := found.lengths:
        figures |= {
            "Documents": f"{found.documents:,}",
            "Shortest / median / longest": f"{lengths.min:,} / {lengths.median:,} / {lengths.max:,}",
        }
    show.metrics(figures)
    if not found.documents:
        show.notice("info", "Bare ids do not say where documents end. Choose a tokenizer, and its boundary token will.")
        return
    index = st.number_input("Document, counted from 0", 0, found.documents - 1)
    tokenizer = pickers.load(context["tokenizer"]) if context["tokenizer"] else None
    [document] = export.documents(context["path"], tokenizer, range(index, index + 1), context["dtype"])
    if document.text is not None:
        show.document(document.text, "Text", 20_000)
    show.document(" ".join(map(str, document.ids)), f"Its {counted(len(document.ids), 'id')}", 20_000)
