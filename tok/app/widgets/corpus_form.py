"""Adding a corpus, with a look at what Tok reads from it before anything is saved."""

import shlex
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import streamlit as st

import tok
from tok.api import names
from tok.app import estimates, navigation, saved
from tok.app import uploads as uploading
from tok.app.jobs import command_lines
from tok.app.jobs.recipes import PickedCorpus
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
from tok.corpus.readers.records import reads_conversations
from tok.options.groups import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE
from tok.workspace import refs

if TYPE_CHECKING:
    from tok.app.estimates import Overview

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
            advice = f"Up to {short(limits.UPLOAD_BYTES, 'B')} each. For more, give a path."
            location, uploads = uploaded("Files", advice)
        else:
            example = f"{data_root() or '/data'}/my-corpus"
            typed = st.text_input("File, folder, glob or URL", placeholder=example, live="600ms")
            location = saved.absolute_source(typed) if typed else None
        if location is None:
            show.small(_WHAT_IS_READ)
            return
        options = _reading_options()
        whole = tok.Corpus(location, **options | {"max_bytes": None, "max_docs": None})  # to sample needs the columns
        if (columns := _columns(whole)) is None:
            return
        corpus, looked = _looked_at(location, options | columns)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", names.free_name("corpora", names.short_name(next(iter(uploads), location))))
            save = st.button("Add corpus", type="primary")
        if save:
            saved.add_corpus(name, corpus, uploads)
            navigation.follow("corpus", ref := refs.pin("corpora", name))
            view.put("corpus", ref)
            st.rerun()
        _preview(looked)


@st.dialog("Corpus", width="large")
def open_corpus(ref: str) -> None:
    with show.errors():
        arguments = command_lines.corpus_arguments(ref)
        show.subtitle(refs.label(ref), shlex.join(map(without_secret, arguments)))
        _preview(pickers.overview(saved.corpus(ref), ref))
        link("Train on it", "train", primary=True, corpus=ref)


def uploaded(label: str, help: str) -> tuple[str | None, Files]:
    """Uploaded files, and a folder that holds them for as long as they stay in the box."""
    view.put(".box", box := view.get(".box") or uuid4().hex)  # an empty one, each time that the dialog opens
    most = limits.UPLOAD_BYTES // 10**6
    files = st.file_uploader(label, accept_multiple_files=True, help=help, max_upload_size=most, key=box)
    uploads, ids = {file.name: file.getvalue() for file in files}, [file.file_id for file in files]
    if len(uploads) < len(files):
        raise tok.TokError("Two of the files have the same name. Rename one, or upload them as a zip.")
    if files and st.session_state.get("uploads", (None,))[0] != ids:
        st.session_state["uploads"] = ids, uploading.scratch_folder(uploads)
    return st.session_state["uploads"][1].name if files else None, uploads


def _reading_options() -> dict[str, Any]:
    elsewhere = dict.fromkeys(("text_column", "group_column", "dataset", "dataset_config", "dataset_split"))
    form = Form([ReadingOptions], ".", **elsewhere)
    with st.expander("Reading options"):
        form.draw_the_rest(3)
    return ReadingOptions.from_words(form.typed).changed()


def _looked_at(location: str, options: dict[str, Any]) -> tuple["tok.Corpus", "Overview"]:
    """A repository often holds a file that cannot be read, which must not keep it from being added and counted."""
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
    """None until the text column is chosen."""
    present, may_be_code = estimates.columns(corpus), estimates.may_be_code(corpus)
    if not (present or may_be_code):
        return {}
    plain = [name.strip().lower() for name in present]
    usual = next((present[plain.index(wanted)] for wanted in _USUAL_TEXT_COLUMNS if wanted in plain), None)
    left, right = st.columns(2)
    choices = [*present, _WHOLE_FILES]
    if reads_conversations(present, ReadingOptions()):
        choices, usual = [_CONVERSATION, *choices], _CONVERSATION
    if may_be_code:
        show.small(f"JSON or CSV files lie among text files here. For a code repository, choose “{_WHOLE_FILES}”.")
    index = choices.index(usual) if usual else None
    text = left.selectbox("Text column", choices, index, placeholder="Which column holds the text?")
    if text == _WHOLE_FILES:
        return {"read_as": "text"}
    group = right.selectbox("Group column", present, None, placeholder="none: by folder or file name")
    return None if text is None else {"text_column": None if text == _CONVERSATION else text, "group_column": group}


def _preview(looked: "Overview") -> None:
    seen = looked.preview
    so_far = "" if seen.is_whole else " in the parts looked at"
    counts = f"{counted(seen.groups.total(), 'document')} and {counted(len(seen.groups), 'group')}"
    show.subtitle(looked.description, counts + so_far)
    show.tokens(f"{name}: {count:,}" for name, count in seen.groups.most_common(30))
    if seen.has_huge_documents:
        show.notice("warning", HUGE_DOCUMENT_ADVICE)
    for reason, count in sorted(seen.skipped.counts.items(), key=lambda each: each[0] not in UNREADABLE):
        examples = seen.skipped.examples[reason][:5]
        if count > len(examples):
            examples.append("…")
        tone: show.Tone = "warning" if reason in UNREADABLE else "info"
        show.notice(
            tone,
            Wording("\n".join(quoted(each) for each in examples)),
            Wording(f"Skipped, {quoted(reason)}: {count:,}{so_far}"),
        )
    for what, count in seen.skipped.notes.items():
        show.notice("info", seen.skipped.first_noted[what], Wording(f"{quoted(what)}: {count:,}{so_far}"))
    for label, document in seen.examples:
        show.document(document.data.decode(), f"{label} · group {document.group}")
