"""A finished export, and the inspector for anyone's shards."""

from pathlib import Path

import streamlit as st

import tok
from tok.api import choices, exporting, library
from tok.base.units import counted, duration, short
from tok.ui import pickers, running, server, show
from tok.workspace import store
from tok.workspace.jobs import Job

_DOCUMENTS_SHOWN = 2


def result(job: Job) -> None:
    manifest, verification = running.result(job, tok.Manifest, 0), running.result(job, tok.Verification)
    folder, trainer = Path(job.context["folder"]), choices.SHARD_FORMATS[manifest.format].trainer
    if not (folder / "manifest.json").exists():
        show.empty("The last export is gone", f"{folder} has been deleted or moved. Press Export to write it again.")
        return
    title = f"Exported and verified in {duration(job.seconds)}"
    show.notice(
        "success",
        f"{job.context['corpus']}, with {manifest.tokenizer}. "
        f"All {counted(verification.files, 'file')} match the manifest's SHA-256.",
        title,
    )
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
    if manifest.split.by == "tail" and val.documents:
        show.small("There are few documents, so the end of each one is held out, and is a document of its own.")
    if manifest.skipped.counts:
        show.small(f"Skipped {manifest.skipped.summary()}")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(str(folder), language=None, wrap_lines=True)
        if name := next((name for name in store.names("exports") if store.export_path(name) == folder), None):
            st.link_button("Download", server.download_url("exports", name), type="primary", icon=":material/download:")
    show.subtitle(
        "Lines to paste", f"for {trainer[0].lower()}{trainer[1:]}" if manifest.format == "raw" else f"for {trainer}"
    )
    configuration, edits = exporting.instructions(manifest, folder)
    st.code(configuration, language=None, wrap_lines=True)
    for edit in edits:
        show.notice("info", edit)
    show.subtitle("The first documents", "decoded from the shards")
    with show.errors():
        for text in _first_documents(job.id, str(folder), min(_DOCUMENTS_SHOWN, train.documents + val.documents)):
            show.document(text, "Document")


@st.cache_data(ttl=60, show_spinner=False)
def _first_documents(job_id: str, folder: str, count: int) -> list[str]:
    return [document.text or "" for document in exporting.documents(folder, None, range(count))]


def inspector() -> None:
    form, outcome = st.columns([2, 3], gap="large")
    with form, st.container(border=True), show.errors():
        known = [str(store.export_path(name)) for name in store.names("exports")]
        path = st.selectbox(
            "An export, a folder of shards or one shard", known, accept_new_options=True, placeholder="Type a path"
        )
        tokenizer = pickers.other_tokenizer("Decode with", "inspect with", "the export's own tokenizer")
        dtype = st.selectbox(
            "Width of the ids",
            choices.DTYPES,
            None,
            placeholder="from the file",
            help="Needed only for bare ids with no header.",
        )
        if st.button("Inspect", type="primary", width="stretch", disabled=not path, key="inspect") and path:
            location = library.absolute_source(path)
            command = running.command("inspect", location, tokenizers=[tokenizer] if tokenizer else [], dtype=dtype)
            running.start(
                "inspect",
                f"Inspecting {Path(location).name}",
                [command],
                path=location,
                tokenizer=tokenizer,
                dtype=dtype,
            )
    with outcome:
        if not (job := running.current("inspect")):
            show.empty(
                "Nothing inspected yet",
                "Point at shards from Tok or from any other tool to see their format and counts, "
                "and read their documents.",
            )
        elif running.finished(job):
            with show.errors():
                _inspection(job)
            running.details(job)


def _inspection(job: Job) -> None:
    found, context = running.result(job, tok.Inspection), job.context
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
    [document] = exporting.documents(context["path"], tokenizer, range(index, index + 1), context["dtype"])
    if document.text is not None:
        show.document(document.text, "Text", 20_000)
    show.document(" ".join(map(str, document.ids)), f"Its {counted(len(document.ids), 'id')}", 20_000)
