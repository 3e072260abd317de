"""Adding a corpus, with a look at what Tok reads from it before anything is saved."""

import shlex
from typing import TYPE_CHECKING, Any

import streamlit as st

import tok
from tok.api import names
from tok.base import limits
from tok.base.paths import data_root
from tok.base.units import counted, short
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE
from tok.options.groups import ReadingOptions
from tok.studio import command_lines, estimates, library
from tok.studio.recipes import PickedCorpus
from tok.ui import navigation
from tok.ui.widgets import pickers, show
from tok.ui.widgets.fields import Fields

if TYPE_CHECKING:
    from tok.studio.estimates import Survey

_DOCUMENTS_SHOWN = 3
_WHAT_IS_READ = "Text, Markdown, code, JSON Lines, JSON, CSV, TSV, Parquet, Arrow or FASTA; compressed or archived too."
_USUAL_TEXT_COLUMNS = ("text", "content", "body", "document")


def corpus_picker(label: str = "Corpus") -> PickedCorpus | None:
    return pickers.corpus(label, add_corpus)


@st.dialog("Add a corpus", width="large")
def add_corpus() -> None:
    origin = pickers.mode("From", ["Path or URL", "Upload"])
    uploads: dict[str, bytes] = {}
    with show.errors():
        if origin == "Upload":
            advice = f"Up to {short(limits.UPLOAD_BYTES, 'B')} each. For more, give a path."
            location, uploads = uploaded("Files", advice)
        else:
            example = f"{data_root() or '/data'}/my-corpus"
            typed = st.text_input("File, folder, glob or URL", placeholder=example, live="600ms")
            location = library.absolute_source(typed) if typed else None
        if location is None:
            show.small(_WHAT_IS_READ)
            return
        options = _reading_options()
        whole = tok.Corpus(location, **options | {"max_bytes": None, "max_docs": None})  # to sample needs the columns
        corpus = tok.Corpus(location, **options, **_columns(whole))
        looked = pickers.survey(corpus)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", names.free_name("corpora", names.short_name(next(iter(uploads), location))))
            save = st.button("Add corpus", type="primary")
        if save:
            library.add_corpus(name, corpus, uploads)
            navigation.choose(corpus=name)
            st.rerun()
        _preview(looked)


@st.dialog("Corpus", width="large")
def open_corpus(name: str) -> None:
    with show.errors():
        corpus = library.corpus(name)
        show.subtitle(name, shlex.join(command_lines.corpus_arguments(corpus)))
        _preview(pickers.survey(corpus))
        navigation.link("Train on it", "train", primary=True, corpus=name)


def uploaded(label: str, help: str) -> tuple[str | None, dict[str, bytes]]:
    """Uploaded files, and a folder that holds them for as long as they stay in the box."""
    files = st.file_uploader(label, accept_multiple_files=True, help=help, max_upload_size=limits.UPLOAD_BYTES // 10**6)
    uploads, ids = {file.name: file.getvalue() for file in files}, [file.file_id for file in files]
    if len(uploads) < len(files):
        raise tok.TokError("Two of the files have the same name. Rename one, or upload them as a zip.")
    if files and st.session_state.get("uploads", (None,))[0] != ids:
        st.session_state["uploads"] = ids, library.scratch_folder(uploads)
    return st.session_state["uploads"][1].name if files else None, uploads


def _reading_options() -> dict[str, Any]:
    elsewhere = dict.fromkeys(("text_column", "group_column", "dataset", "dataset_config", "dataset_split"))
    fields = Fields("reading", [ReadingOptions], **elsewhere)
    with st.expander("Reading options"):
        fields.draw_the_rest(3)
    return ReadingOptions.from_words(fields.typed).changed()


def _columns(corpus: "tok.Corpus") -> dict[str, str | None]:
    if not (present := estimates.columns(corpus)):
        return {}
    plain = [name.strip().lower() for name in present]
    usual = (plain.index(wanted) for wanted in _USUAL_TEXT_COLUMNS if wanted in plain)
    left, right = st.columns(2)
    text = left.selectbox("Text column", present, next(usual, None), placeholder="Which column holds the text?")
    group = right.selectbox("Group column", present, None, placeholder="none: by folder or file name")
    if text is None:
        st.stop()
    return {"text_column": text, "group_column": group}


def _preview(looked: "Survey") -> None:
    seen = looked.preview
    so_far = "" if seen.is_whole else " in the parts looked at"
    counts = f"{counted(seen.groups.total(), 'document')} and {counted(len(seen.groups), 'group')}"
    show.subtitle(looked.description, counts + so_far)
    show.tokens(f"{name}: {count:,}" for name, count in seen.groups.most_common(30))
    if seen.has_huge_documents:
        show.notice("warning", HUGE_DOCUMENT_ADVICE)
    for reason, count in seen.skipped.counts.items():
        examples = seen.skipped.examples[reason][:5]
        if count > len(examples):
            examples.append("…")
        show.notice("info", "\n".join(examples), f"Skipped, {reason}: {count:,}{so_far}")
    for what, count in seen.skipped.notes.items():
        show.notice("info", seen.skipped.first_noted[what], f"{what}: {count:,}{so_far}")
    for document in seen.documents[:_DOCUMENTS_SHOWN]:
        show.document(document.data.decode(), f"{document.place} · group {document.group}")
