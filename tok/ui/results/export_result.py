"""A finished export."""

from pathlib import Path

import streamlit as st

import tok
from tok.api import export
from tok.api.inspect import finder
from tok.base.units import counted, duration, short
from tok.shards.formats import FORMATS
from tok.studio import library
from tok.ui.server import downloads
from tok.ui.widgets import job_status, show
from tok.workspace.jobs import Job

_DOCUMENTS_SHOWN = 2


def result(job: Job) -> None:
    manifest, verification = job_status.result(job, tok.Manifest, 0), job_status.result(job, tok.Verification)
    folder, trainer = Path(job.context["folder"]), FORMATS[manifest.format].trainer
    if not (folder / "manifest.json").exists():
        show.empty("The last export is gone", f"{folder} has been deleted or moved. Press Export to write it again.")
        return
    checked = f"All {counted(verification.files, 'file')} match the manifest's SHA-256."
    title = f"Exported and verified in {duration(job.seconds)}"
    show.notice("success", f"{job.context['corpus']}, with {manifest.tokenizer}. {checked}", title)
    show.warnings(job.warnings())
    train, val = manifest.splits["train"], manifest.splits["val"]
    show.metrics(
        {
            "Training tokens": f"{train.tokens:,}",
            "Held-out tokens": f"{val.tokens:,}",
            "Shards": f"{len(manifest.files):,} × {manifest.dtype}",
            "On disk": short(sum(file.size for file in manifest.every_file), "B"),
        }
    )
    if manifest.split.cuts_documents:
        show.small("Where there are few documents, the end of each is held out, and is a document of its own.")
    show.reading(manifest.skipped)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(str(folder), language=None, wrap_lines=True)
        if name := library.export_name(folder):
            st.link_button("Download", downloads.url("exports", name), type="primary", icon=":material/download:")
    show.subtitle("Lines to paste", "for your own loader" if manifest.format == "raw" else f"for {trainer}")
    configuration, edits = export.instructions(manifest, folder)
    st.code(configuration, language=None, wrap_lines=True)
    for edit in edits:
        show.notice("info", edit)
    show.subtitle("The first documents", "decoded from the shards")
    for text in _first_documents(job.id, str(folder), min(_DOCUMENTS_SHOWN, train.documents + val.documents)):
        show.document(text, "Document")


@st.cache_data(ttl=60, show_spinner=False)
def _first_documents(job_id: str, folder: str, count: int) -> list[str]:
    return [document.text or "" for document in map(finder(folder, None).document, range(count))]
