"""Draws the dialogs that add and open a corpus, with a preview of what Tok reads from it."""

import shlex
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import streamlit as st

import tok
from tok.api import names
from tok.app import navigation
from tok.app.jobs import command_lines
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import corpus_overview, saved
from tok.app.logic.uploads import scratch_folder
from tok.app.state import view
from tok.app.widgets import pickers, show
from tok.app.widgets.form import Form
from tok.app.widgets.links import link
from tok.base import limits
from tok.base.messages import Wording, quoted
from tok.base.paths import data_root
from tok.base.redaction import without_secret
from tok.base.units import counted, short
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE
from tok.corpus.readers.table_columns import reads_conversations
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE
from tok.workspace import refs

if TYPE_CHECKING:
    from tok.app.logic.corpus_overview import Overview

Files = dict[str, bytes]

_WHAT_IS_READ = "Text, Markdown, code, JSON Lines, JSON, CSV, TSV, Parquet, Arrow or FASTA; compressed or archived too."
_USUAL_TEXT_COLUMNS = ("text", "content", "body", "document")
_CONVERSATION = "The whole conversation"
_WHOLE_FILES = "None: read every file as text"


def corpus_picker(label: str = "Corpus", *, for_counting: bool = False) -> PickedCorpus | None:
    return pickers.corpus(label, add_corpus, for_counting=for_counting)


@st.dialog("Add a corpus", width="large")
def add_corpus() -> None:
    origin = pickers.mode("From", ["Path or URL", "Upload"], key=".from")
    uploads: dict[str, bytes] = {}
    with show.errors():
        if origin == "Upload":
            help_text = f"Up to {short(limits.UPLOAD_BYTES, 'B')} each. For more, give a path."
            location, uploads = uploaded("Files", help_text)
        else:
            example = f"{data_root() or '/data'}/my-corpus"
            typed = st.text_input("File, folder, glob or URL", placeholder=example, live="600ms")
            location = saved.absolute_source(typed) if typed else None
        if location is None:
            show.small(_WHAT_IS_READ)
            return
        options = _reading_options()
        # A corpus cannot be sampled until its columns are known.
        unsampled = tok.Corpus(location, **options | {"max_bytes": None, "max_docs": None})
        columns = _columns(unsampled)
        if columns is None:
            return
        corpus, overview = _corpus_and_overview(location, options | columns)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stem = names.short_name(next(iter(uploads), location))
            name = st.text_input("Name", names.free_name("corpora", stem))
            save = st.button("Add corpus", type="primary")
        if save:
            saved.add_corpus(name, corpus, uploads)
            ref = refs.pin("corpora", name)
            navigation.follow("corpus", ref)
            view.put("corpus", ref)
            st.rerun()
        _preview(overview)


@st.dialog("Corpus", width="large")
def open_corpus(ref: str) -> None:
    with show.errors():
        arguments = command_lines.corpus_arguments(ref)
        show.subtitle(refs.label(ref), shlex.join(map(without_secret, arguments)))
        _preview(pickers.overview(saved.corpus(ref), ref))
        link("Train on it", "train", primary=True, corpus=ref)


def uploaded(label: str, help: str) -> tuple[str | None, Files]:
    """Draw an uploader. Return a folder that holds its files for as long as they stay in it, and the files."""
    key = view.get(".box") or uuid4().hex  # A new key gives an empty uploader each time that the dialog opens.
    view.put(".box", key)
    max_megabytes = limits.UPLOAD_BYTES // 10**6
    files = st.file_uploader(label, accept_multiple_files=True, help=help, max_upload_size=max_megabytes, key=key)
    if not files:
        return None, {}
    uploads = {file.name: file.getvalue() for file in files}
    if len(uploads) < len(files):
        raise tok.TokError("Two of the files have the same name. Rename one, or upload them as a zip.")
    ids = [file.file_id for file in files]
    written_ids, folder = st.session_state.get("uploads", (None, None))
    if written_ids != ids:
        folder = scratch_folder(uploads)
        st.session_state["uploads"] = ids, folder
    return folder.name, uploads


def _reading_options() -> dict[str, Any]:
    elsewhere = dict.fromkeys(("text_column", "group_column", "dataset", "dataset_config", "dataset_split"))
    form = Form([ReadingOptions], ".", **elsewhere)
    with st.expander("Reading options"):
        form.draw_the_rest(3)
    return ReadingOptions.from_words(form.typed).changed()


def _corpus_and_overview(location: str, options: dict[str, Any]) -> tuple["tok.Corpus", "Overview"]:
    """Look at a corpus. A repository often has an unreadable file, so offer to skip those instead of failing."""
    from tok.corpus.repository import is_repository, skipping_faults

    corpus = tok.Corpus(location, **options)
    try:
        return corpus, pickers.overview(corpus, location)
    except tok.TokError:
        if corpus.options.on_error == "skip" or not is_repository(corpus):
            raise
        if not st.checkbox("Skip what cannot be read. It is listed below, and in every result.", True):
            raise
    corpus = skipping_faults(corpus)
    return corpus, pickers.overview(corpus, location)


def _columns(corpus: "tok.Corpus") -> dict[str, str | None] | None:
    """Draw the choice of columns, and return the reading options that it gives, or None until a choice is made."""
    present = corpus_overview.column_names(corpus)
    may_be_code = corpus_overview.may_be_code(corpus)
    if not (present or may_be_code):
        return {}
    normalised = [name.strip().lower() for name in present]
    usual = next((present[normalised.index(wanted)] for wanted in _USUAL_TEXT_COLUMNS if wanted in normalised), None)
    left, right = st.columns(2)
    choices = [*present, _WHOLE_FILES]
    if reads_conversations(present, ReadingOptions()):
        choices.insert(0, _CONVERSATION)
        usual = _CONVERSATION
    if may_be_code:
        show.small(f"JSON or CSV files lie among text files here. For a code repository, choose “{_WHOLE_FILES}”.")
    index = choices.index(usual) if usual else None
    text = left.selectbox("Text column", choices, index, placeholder="Which column holds the text?")
    if text == _WHOLE_FILES:
        return {"read_as": "text"}
    group = right.selectbox("Group column", present, None, placeholder="none: by folder or file name")
    if text is None:
        return None
    return {"text_column": None if text == _CONVERSATION else text, "group_column": group}


def _preview(overview: "Overview") -> None:
    preview = overview.preview
    so_far = "" if preview.is_whole else " in the parts looked at"
    counts = f"{counted(preview.groups.total(), 'document')} and {counted(len(preview.groups), 'group')}"
    show.subtitle(overview.description, counts + so_far)
    show.tokens(f"{name}: {count:,}" for name, count in preview.groups.most_common(30))
    if preview.has_huge_documents:
        show.notice("warning", HUGE_DOCUMENT_ADVICE)
    for reason, count in sorted(preview.skipped.counts.items(), key=lambda each: each[0] not in UNREADABLE):
        examples = preview.skipped.examples[reason][:5]
        if count > len(examples):
            examples.append("…")
        tone: show.Tone = "warning" if reason in UNREADABLE else "info"
        show.notice(
            tone,
            Wording("\n".join(quoted(each) for each in examples)),
            Wording(f"Skipped, {quoted(reason)}: {count:,}{so_far}"),
        )
    for what, count in preview.skipped.notes.items():
        show.notice("info", preview.skipped.first_noted[what], Wording(f"{quoted(what)}: {count:,}{so_far}"))
    for label, document in preview.examples:
        show.document(document.data.decode(), f"{label} · group {document.group}")
