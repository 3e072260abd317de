"""Shows a finished export."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tok
from tok.api.inspect import finder
from tok.app.jobs import freshness
from tok.app.logic import held_out, saved
from tok.app.logic.field_names import in_app_words
from tok.app.widgets import job_status, show
from tok.base import encoding_path
from tok.base.units import counted, duration, short
from tok.requests.shards import ExportRequest
from tok.shards.document_finder import ShardDocument
from tok.shards.instructions import by_trainer
from tok.shards.manifest import read_manifest
from tok.workspace import refs, store
from tok.workspace.jobs import Job

_DOCUMENTS_SHOWN = 2


def result(job: Job) -> None:
    manifest = job_status.result(job, tok.Manifest, 0)
    folder = job.request(ExportRequest).folder
    is_verified = job.state == "done"
    if not _is_intact(manifest, folder, job.ended if is_verified else None):
        return
    made_of = f"{refs.last_name(job.corpus)}, with {manifest.tokenizer}."
    if is_verified:
        files = counted(len(manifest.every_file), "file")
        ended = datetime.fromtimestamp(job.created + job.seconds)
        checked = f"On {ended:%d %b at %H:%M}, all {files} were read back and matched their checksums."
        show.notice("success", f"{made_of} {checked}", f"Exported and verified in {duration(job.seconds)}")
    else:
        show.notice("warning", made_of, "Exported, but not verified")
    show.warnings(job.warnings())
    _contents(manifest, folder)


def without_job(ref: str) -> None:
    """Show a saved export whose job has been deleted."""
    name = refs.current_name(ref)
    folder = store.export_path(name)
    manifest = read_manifest(folder)
    show.subtitle(name, f"made with {manifest.tokenizer}")
    if _is_intact(manifest, folder, None):
        show.warnings(manifest.warnings)
        _contents(manifest, folder)


def _is_intact(manifest: "tok.Manifest", folder: Path, verified_at: float | None) -> bool:
    if fault := freshness.export_fault(folder, manifest, verified_at):
        show.notice("warning", f"{fault} Press Export to write it again.", "This export is no longer as it was made")
    return not fault


def _contents(manifest: "tok.Manifest", folder: Path) -> None:
    _figures(manifest)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(str(folder), language=None, wrap_lines=True)
        if name := saved.export_name(folder):
            st.link_button("Download", saved.download_url("exports", name), type="primary", icon=":material/download:")
    _funnel(manifest)
    _lines_to_paste(manifest, folder)
    _show_first_documents(manifest, folder)


def _figures(manifest: "tok.Manifest") -> None:
    train, val = manifest.splits["train"], manifest.splits["val"]
    show.metrics(
        {
            "Training tokens": f"{train.tokens:,}",
            "Held-out tokens": f"{val.tokens:,}",
            "Shard files": f"{len(manifest.files):,}",
            "Type of the ids": manifest.dtype,
            "On disk": short(sum(file.size for file in manifest.every_file), "B"),
        }
    )
    if manifest.shows_groups:
        rows = [{name.capitalize(): value for name, value in row.items()} for row in manifest.group_rows()]
        show.table(rows, column_config=show.numbers(*list(rows[0])[2:]))
    if manifest.packing and (packed := manifest.packing["train"]).fill:
        figures = {"Sequences": f"{packed.sequences:,}", "Not padding": f"{packed.fill:.1%}"}
        show.metrics(figures | {"Documents cut": f"{packed.cut_documents:,}"})
    if manifest.chat:
        chats = manifest.chat["train"]
        figures = {"Training conversations": f"{train.documents:,}", "Tokens with loss": f"{chats.learned_tokens:,}"}
        if chats.fill:
            figures |= {"Sequences": f"{chats.sequences:,}", "Not padding": f"{chats.fill:.1%}"}
        show.metrics(figures)
    elif manifest.split.cuts_documents:
        show.small("Where there are few documents, the end of each is held out, and is a document of its own.")
    if not manifest.is_mixed and (reason := held_out.why_another_share(manifest.split, val.tokens, train.tokens)):
        show.small(reason)
    show.reading(manifest.skipped)
    show.small(encoding_path.describe([(manifest.tokenizer, manifest.encoding_path)]))


def _funnel(manifest: "tok.Manifest") -> None:
    if not manifest.funnel:
        return
    show.subtitle("What became of the documents")
    rows: list[dict[str, Any]] = []
    for step, documents in manifest.funnel.rows():
        words = in_app_words(step)
        share = 100 * abs(documents) / manifest.funnel.read
        rows.append({"Step": words[0].upper() + words[1:], "Documents": documents, "Share of those read": share})
    longest = max(row["Share of those read"] for row in rows)
    bar = st.column_config.ProgressColumn(format="%.1f%%", max_value=longest)
    show.table(rows, column_config=show.numbers("Documents") | {"Share of those read": bar})
    if manifest.duplicates_note:
        show.small(manifest.duplicates_note)
    if manifest.matches:
        with st.expander("Which benchmark item matched which document"):
            show.table([{"Document left out": each.document, "Benchmark item": each.item} for each in manifest.matches])


def _lines_to_paste(manifest: "tok.Manifest", folder: Path) -> None:
    trainers = by_trainer(manifest, folder)
    if len(trainers) > 1:
        show.subtitle("Lines to paste", "for each trainer")
        places: Sequence[DeltaGenerator] = st.tabs(list(trainers))
    else:
        [name] = trainers
        show.subtitle("Lines to paste", "for your own loader" if manifest.format == "raw" else f"for {name}")
        places = [st.container()]
    for place, (configuration, edits) in zip(places, trainers.values(), strict=True):
        with place:
            st.code(configuration, language=None, wrap_lines=True)
            for edit in edits:
                show.notice("info", edit)


def _show_first_documents(manifest: "tok.Manifest", folder: Path) -> None:
    show.subtitle("The first documents", "decoded from the shards")
    if sequences := manifest.chat or manifest.packing:
        label, length = "Sequence", 5000
        available = sum(split.sequences for split in sequences.values())
    else:
        label, length = "Document", 400
        available = manifest.splits["train"].documents + manifest.splits["val"].documents
    for document in _first_documents(repr(manifest.files), str(folder), min(_DOCUMENTS_SHOWN, available)):
        show.document(document.text or "", label, length, document.learned_spans)


@st.cache_data(ttl=60, show_spinner=False)
def _first_documents(checksums: str, folder: str, count: int) -> list[ShardDocument]:
    return list(map(finder(folder, None).document, range(count)))
