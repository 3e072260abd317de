"""Draws the dialogs that add, examine and download a tokenizer."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

import tok
from tok.api import names
from tok.api.convert import usage
from tok.app import navigation
from tok.app.jobs import command_lines
from tok.app.logic import saved, uploads
from tok.app.widgets import corpus_form, findings, pickers, show
from tok.app.widgets.form import Form
from tok.app.widgets.links import link
from tok.base import progress
from tok.base.files import digest
from tok.base.units import counted
from tok.options.tokenizer_files import ConversionOptions, RankFileOptions
from tok.pretokens import patterns
from tok.requests.vocabulary import CheckRequest, ConvertRequest
from tok.tokenizer.io import conversion
from tok.tokenizer.io.conversion import TARGETS
from tok.tokenizer.io.zipped import zip_of
from tok.tokenizer.presets import RANK_PRESETS
from tok.workspace import refs

_SPECIAL_TOKENS_SHOWN = 12


class _WarningCollector(progress.Listener):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


@st.cache_resource(max_entries=8, show_spinner="Checking its health…")
def _health(sha256: str, _tokenizer: "tok.Tokenizer") -> "tok.Health":
    return tok.check(_tokenizer)


@st.dialog("Tokenizer", width="large")
def examine(ref: str) -> None:
    with show.errors():
        tokenizer = pickers.load(ref)
        name = refs.label(ref)
        special_tokens = list(tokenizer.special_tokens.items())
        facts = f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens · {counted(len(special_tokens), 'special token')}"
        show.subtitle(name, facts, show.palette().colour(name))
        show.tokens(f"{special} {token_id}" for special, token_id in special_tokens[:_SPECIAL_TOKENS_SHOWN])
        pattern = patterns.name_of(tokenizer.pattern) or tokenizer.pattern or "none"
        show.small(f"Pattern: {pattern} · SHA-256: {tokenizer.sha256}")
        with st.container(horizontal=True):
            link("Explore", "explore", t=[ref])
            link("Vocabulary", "vocabulary", t=ref)
        st.subheader("Health", anchor=False)
        with st.container(gap="xxsmall"):
            for finding in _health(tokenizer.sha256, tokenizer).findings:
                findings.notice(finding)
        show.command(command_lines.line(CheckRequest, tokenizer=ref))


@st.cache_resource(max_entries=2, show_spinner="Converting, and comparing the ids…")
def _converted(identity: str, options: ConversionOptions, _tokenizer: "tok.Tokenizer") -> tuple[bytes, list[str], str]:
    """Return the zip, the warnings about what it changes, and any Python that is needed to open its files."""
    collector = _WarningCollector()
    with progress.listening(collector):
        _, files = conversion.with_options(_tokenizer, options)
    return zip_of(files), collector.messages, usage(_tokenizer, files, Path())


@st.dialog("Download a tokenizer")
def download(ref: str) -> None:
    with show.errors():
        tokenizer = pickers.load(ref)
        name = refs.label(ref)
        options = _conversion_options(tokenizer)
        # The files are made in any case, so that what they would change is shown before it is allowed.
        identity = repr((tokenizer.name, tokenizer.sha256, tokenizer.config))
        data, changes, python = _converted(identity, replace(options, allow_changes=True), tokenizer)
        show.warnings(changes)
        if changes:
            allowed = st.checkbox("Allow these changes", key=f"allow-changes-{digest(identity, options)}")
            options = replace(options, allow_changes=allowed)
        elif options.to:
            show.notice("success", "The converted files were loaded again, and gave the same ids on a varied text.")
        if options.allow_changes or not changes:
            show.download("Download zip", data, f"{name}.zip", primary=True)
            if python:
                st.expander("How to open it", expanded=True).code(python, language="python", wrap_lines=True)
            show.command(command_lines.line(ConvertRequest, tokenizer=ref, **vars(options), output_dir="DIR"))


def _conversion_options(tokenizer: "tok.Tokenizer") -> ConversionOptions:
    if tokenizer.kind == "bytes":  # It has no other exact form.
        return ConversionOptions()
    if tokenizer.kind == "SentencePiece":
        return ConversionOptions(to="hf" if st.toggle("Convert it to a transformers folder") else None)
    to = st.selectbox("As", list(TARGETS), format_func=lambda key: TARGETS[key].description)
    if to == "gguf" and tokenizer.config.eos_token is None and tokenizer.special_tokens:
        eos = st.selectbox("EOS token", list(tokenizer.special_tokens), index=None, placeholder="Choose a token")
        return ConversionOptions(to=to, eos_token=eos)
    return ConversionOptions(to=to)


@st.dialog("Add a tokenizer", width="medium", on_dismiss="rerun")
def add() -> None:
    is_upload = pickers.mode("From", ["Name, Hub id or path", "Upload"], key=".from") == "Upload"
    with show.errors():
        source, origin = _uploaded() if is_upload else _typed()
        hints = _rank_file_hints(source)
        stem = names.short_name(origin)
        name = st.text_input("Save as", names.free_name("tokenizers", "my-tokenizer" if stem == "corpus" else stem))
        if st.button("Add tokenizer", type="primary", disabled=not source):
            collector = _WarningCollector()
            with st.spinner("Opening it…"), progress.listening(collector):
                loaded = tok.load(source, **hints)
                if is_upload and loaded.training["kind"] == "imported":
                    loaded.training["source"] = origin
                saved.add_tokenizer(name, loaded)
            navigation.follow("tokenizer", refs.pin("tokenizers", name))
            if not collector.messages:
                st.rerun()
            show.notice("success", f"{name} was added.")
            show.warnings(collector.messages)


def _typed() -> tuple[str, str]:
    source = pickers.tokenizer_source("Tokenizer", ".source", "Pick one, or type a Hub id or a path") or ""
    return refs.argument(source), refs.last_name(source)


def _uploaded() -> tuple[str, str]:
    """Draw the uploader, and return the upload's path and the name that the user knows it by."""
    kinds = (
        "tokenizer.json, a rank file, tekken.json, a SentencePiece model, vocab.json with merges.txt, a GGUF file, "
        "or a zip. Give a larger GGUF file by its path: its weights are not read."
    )
    folder, files = corpus_form.uploaded("The tokenizer's file or files", kinds)
    paths = list(Path(folder).iterdir()) if folder else []
    source = str(paths[0]) if len(paths) == 1 else folder or ""
    return source, next(iter(files), "")


def _rank_file_hints(source: str) -> dict[str, Any]:
    is_needed = bool(source) and uploads.needs_pattern(source)
    with st.expander("For a rank or GGUF file that does not say how to split text", expanded=is_needed):
        form = Form([RankFileOptions], ".")
        form.draw("preset", choices=list(RANK_PRESETS))
        form.draw_the_rest(1)
    return vars(RankFileOptions.from_words(form.typed))
