"""Shows a finished inspection of shards, and any one of their documents."""

from pathlib import Path
from typing import Any

import streamlit as st

import tok
from tok.api.inspect import finder
from tok.app.jobs import freshness
from tok.app.state import fields, view
from tok.app.widgets import job_status, pickers, show
from tok.base.units import counted
from tok.requests.shards import InspectRequest
from tok.shards.search import Match
from tok.workspace.jobs import Job

_MATCHES_OFFERED = 1000


def result(job: Job) -> None:
    inspection = job_status.result(job, tok.Inspection)
    request = job.request(InspectRequest)
    path = str(request.path)
    show.subtitle(
        Path(path).name, f"{inspection.format} · {inspection.dtype} ids · {counted(inspection.files, 'file')}"
    )
    if job.context.files_stamp not in (None, freshness.stamp(path)):
        show.notice("warning", f"{path} has changed or gone since it was inspected. Press Inspect again.")
        return
    show.warnings(inspection.warnings)
    figures = {"Tokens": f"{inspection.tokens:,}", "Highest id": f"{inspection.highest_id or 0:,}"}
    if lengths := inspection.lengths:
        figures |= {
            "Documents": f"{inspection.documents:,}",
            "Tokens per document: min / median / max": f"{lengths.min:,} / {lengths.median:,} / {lengths.max:,}",
        }
    if inspection.learned_tokens is not None:
        figures["Tokens with loss"] = f"{inspection.learned_tokens:,}"
    show.metrics(figures)
    if not inspection.documents:
        advice = "Choose a tokenizer under “Decode with”, and Tok splits them at its separator token."
        show.notice("info", f"These files do not say where documents end. {advice}")
        return
    if inspection.matches:
        index = _chosen_match(inspection.matches)
    else:
        if inspection.matches is not None:
            show.notice("info", "No document holds the text.")
        last = inspection.documents - 1
        index = min(view.get("doc", 0), last)
        fields.draw(st.number_input, "Document, counted from 0", "doc", index, 0, last, default=0, is_setting=False)
    tokenizer = pickers.load(str(request.tokenizer)) if request.tokenizer else None
    shards = finder(path, tokenizer, request.options.dtype)
    if shards.shards.tokens != inspection.tokens:
        raise tok.TokError("These shards have changed since they were inspected. Press Inspect again.")
    document = shards.document(index)
    if document.text is not None:
        decoder = "the export's own tokenizer"
        if tokenizer:
            decoder = tokenizer.name
        elif shards.shards.manifest:
            decoder += f", {shards.shards.manifest.tokenizer}"
        show.document(document.text, f"Decoded with {decoder}", 20_000, document.learned_spans)
    show.document(" ".join(map(str, document.ids)), f"Its {counted(len(document.ids), 'id')}", 20_000)


def _chosen_match(matches: list[Match]) -> int:
    """Draw a choice among the documents that hold the text, and return that document's number."""
    names = {match.document: f"Document {match.document} ({match.split})" for match in matches[:_MATCHES_OFFERED]}
    label = f"The text is in {counted(len(matches), 'document')}"
    if len(matches) > len(names):
        label += f". These are the first {len(names):,}"
    index = view.get("doc", 0)
    index = index if index in names else matches[0].document
    style: dict[str, Any] = {"format_func": names.get, "default": matches[0].document, "is_setting": False}
    fields.draw(st.selectbox, label, "doc", index, list(names), **style)
    return index
