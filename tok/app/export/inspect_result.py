"""Looking into anyone's shards."""

from pathlib import Path

import streamlit as st

import tok
from tok.api.inspect import finder
from tok.app.jobs import freshness
from tok.app.state import view
from tok.app.widgets import job_status, pickers, show
from tok.base.units import counted
from tok.requests.shards import InspectRequest
from tok.workspace.jobs import Job


def result(job: Job) -> None:
    found = job_status.result(job, tok.Inspection)
    request = job.request(InspectRequest)
    path = str(request.path)
    show.subtitle(Path(path).name, f"{found.format} · {found.dtype} ids · {counted(found.files, 'file')}")
    if job.context.files_stamp not in (None, freshness.stamp(path)):
        show.notice("warning", f"{path} has changed or gone since it was inspected. Press Inspect again.")
        return
    show.warnings(found.warnings)
    figures = {"Tokens": f"{found.tokens:,}", "Highest id": f"{found.highest_id or 0:,}"}
    if lengths := found.lengths:
        figures |= {
            "Documents": f"{found.documents:,}",
            "Tokens per document: min / median / max": f"{lengths.min:,} / {lengths.median:,} / {lengths.max:,}",
        }
    if found.learned_tokens is not None:
        figures["Tokens with loss"] = f"{found.learned_tokens:,}"
    show.metrics(figures)
    if not found.documents:
        advice = "Choose a tokenizer under “Decode with”, and Tok splits them at its separator token."
        show.notice("info", f"These files do not say where documents end. {advice}")
        return
    index = min(view.get("doc", 0), found.documents - 1)
    last = found.documents - 1
    view.draw(st.number_input, "Document, counted from 0", "doc", index, 0, last, default=0, is_setting=False)
    tokenizer = pickers.load(str(request.tokenizer)) if request.tokenizer else None
    shards = finder(path, tokenizer, request.options.dtype)
    if shards.shards.tokens != found.tokens:
        raise tok.TokError("These shards have changed since they were inspected. Press Inspect again.")
    document = shards.document(index)
    if document.text is not None:
        decoder = tokenizer.name if tokenizer else "the export's own tokenizer"
        own = f", {shards.shards.manifest.tokenizer}" if shards.shards.manifest and not tokenizer else ""
        show.document(document.text, f"Decoded with {decoder}{own}", 20_000, document.learned_spans)
    show.document(" ".join(map(str, document.ids)), f"Its {counted(len(document.ids), 'id')}", 20_000)
