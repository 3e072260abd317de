"""The Library's rows and dialogs."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import streamlit as st

import tok
from tok.api import choices, library, names
from tok.base.units import counted, pairs
from tok.charts.palette import colour_of
from tok.ui import corpus_form, navigation, pickers, running, show
from tok.workspace import store

Item = TypeVar("Item")

_ROWS_A_PAGE = 20
_DELETED = {
    "tokenizers": "This deletes the tokenizer for good. Exports keep their own copy.",
    "corpora": "Uploaded files are deleted for good. Files at a path of yours stay where they are.",
    "exports": "Shards in the workspace are deleted for good. Shards in a folder of yours stay where they are.",
}


def paged(items: list[Item], key: str) -> list[Item]:
    if len(items) <= _ROWS_A_PAGE:
        return items
    page = st.pagination(-(-len(items) // _ROWS_A_PAGE), key=f"{key} page")
    return items[(page - 1) * _ROWS_A_PAGE : page * _ROWS_A_PAGE]


@contextmanager
def row(title: str, detail: str, colour: str | None = None) -> Iterator[None]:
    """Buttons made inside the block stand at the row's right."""
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
        show.subtitle(title, detail, colour)
        yield


def manage(kind: store.Kind, name: str) -> None:
    if st.button("Rename", key=f"rename {kind} {name}"):
        _rename(kind, name)
    if st.button("Delete", key=f"delete {kind} {name}"):
        _delete(kind, name)


def _forget(name: str, new_name: str | None) -> None:
    """Choices on other pages must not go on naming what is gone."""
    for what in ("tokenizer", "corpus"):
        if navigation.chosen(what) == name:
            navigation.choose(**{what: new_name})
    navigation.choose(explored=None, compared=None)
    st.rerun()


@st.dialog("Rename")
def _rename(kind: store.Kind, name: str) -> None:
    with st.form("rename", border=False), show.errors():
        new_name = st.text_input("New name", name)
        if st.form_submit_button("Rename", type="primary"):
            library.rename(kind, name, new_name)
            _forget(name, new_name)


@st.dialog("Delete")
def _delete(kind: store.Kind, name: str) -> None:
    show.notice("warning", _DELETED[kind], f"Delete {name}?")
    if st.button("Delete it", type="primary"):
        with show.errors():
            store.delete(kind, name)
            _forget(name, None)


@st.dialog("Corpus", width="large")
def open_corpus(name: str) -> None:
    with show.errors():
        corpus = library.corpus(name)
        show.subtitle(name, shlex.join(running.command("", corpus=corpus)[1:]))
        corpus_form.preview(pickers.survey(corpus))
        navigation.link("Train on it", "train", primary=True, corpus=name)


@st.cache_resource(max_entries=8, show_spinner="Checking its health…")
def _health(sha256: str, _tokenizer: "tok.Tokenizer") -> "tok.Health":
    return tok.check(_tokenizer)


@st.dialog("Tokenizer", width="large")
def open_tokenizer(name: str) -> None:
    with show.errors():
        tokenizer = pickers.load(name)
        specials = tokenizer.special_tokens
        show.subtitle(
            name,
            f"{tokenizer.kind} · {tokenizer.vocab_size:,} entries · {counted(len(specials), 'special token')}",
            colour_of(name),
        )
        show.tokens(f"{special} {token_id}" for special, token_id in list(specials.items())[:12])
        pattern = next(
            (key for key, value in choices.PATTERNS.items() if value == tokenizer.pattern), tokenizer.pattern
        )
        show.small(f"Pattern: {pattern or 'none'} · SHA-256: {tokenizer.sha256}")
        with st.container(horizontal=True):
            navigation.link("Explore", "explore", tokenizer=name)
            navigation.link("Vocabulary", "vocabulary", tokenizer=name)
        st.subheader("Health", anchor=False)
        with st.container(gap="xxsmall"):
            for finding in _health(tokenizer.sha256, tokenizer).findings:
                show.notice(finding.severity, finding.message)  # type: ignore[arg-type]
        show.command(shlex.join(["tok", "check", library.tokenizer_reference(name)]))


@st.cache_resource(max_entries=2, show_spinner="Converting, and comparing the ids…")
def _zipped(sha256: str, name: str, to: str | None, _tokenizer: "tok.Tokenizer") -> bytes:
    return library.zipped(_tokenizer, to)


@st.dialog("Download a tokenizer")
def download_tokenizer(name: str) -> None:
    with show.errors():
        tokenizer = pickers.load(name)
        to = None  # bytes and SentencePiece have no other exact form
        if tokenizer.kind not in ("bytes", "SentencePiece"):
            to = st.selectbox("As", list(choices.TARGETS), format_func=choices.TARGETS.__getitem__)
        data = _zipped(tokenizer.sha256, name, to, tokenizer)
        if to:
            show.notice("success", "The converted files were loaded again, and gave the same ids on a varied text.")
        st.download_button(
            "Download zip",
            data,
            f"{name}.zip",
            "application/zip",
            type="primary",
            on_click="ignore",
            icon=":material/download:",
        )
        show.command(
            shlex.join(["tok", *running.command("convert", library.tokenizer_reference(name), to=to, output_dir="DIR")])
        )


@st.dialog("Add a tokenizer", width="medium")
def add_tokenizer() -> None:
    origin = st.segmented_control(
        "From",
        ["Name, Hub id or path", "Upload"],
        default="Name, Hub id or path",
        required=True,
        label_visibility="collapsed",
    )
    with show.errors():
        if origin == "Upload":
            source, uploads = corpus_form.uploaded(
                "The tokenizer's file or files",
                "tokenizer.json, a rank file, tekken.json, a SentencePiece model, or vocab.json with merges.txt.",
            )
            suggestion = next(iter(uploads), "")
            source = str(Path(source, Path(suggestion).name)) if source and len(uploads) == 1 else source
        else:
            source = suggestion = (
                pickers.other_tokenizer("Tokenizer", "tokenizer to add", "Pick one, or type a Hub id or a path") or ""
            )
        with st.expander(
            "For a rank file, which does not say how to split text",
            expanded=library.needs_pattern(source) if source else False,
        ):
            preset = st.selectbox("Preset", list(choices.RANK_PRESETS), None, placeholder="none")
            pattern = st.selectbox(
                "Pattern", list(choices.PATTERNS), None, placeholder="the preset's", accept_new_options=True
            )
            specials = st.text_area("Special tokens, one TOKEN=ID a line", placeholder="<|endoftext|>=50256")
        stem = names.short_name(suggestion)
        name = st.text_input("Save as", names.free_name("tokenizers", stem if stem != "corpus" else "imported"))
        if st.button("Add tokenizer", type="primary", disabled=not source) and source:
            with st.spinner("Opening it…"):
                special = pairs(specials.split(), "A special token", "TOKEN=ID", int)
                loaded = tok.load(source, preset=preset, pattern=pattern, special=special)
                if origin == "Upload" and loaded.training["kind"] == "imported":
                    loaded.training["source"] = suggestion
                library.add_tokenizer(name, loaded)
            navigation.choose(tokenizer=name)
            st.rerun()
