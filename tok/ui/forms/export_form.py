"""The form of an export, with what it will take before it starts."""

from typing import Any

import streamlit as st

import tok
from tok.api import names
from tok.base.paths import permitted
from tok.base.units import quantity, short
from tok.studio import estimates, glossary, library, recipes
from tok.studio.recipes import PickedCorpus
from tok.ui.forms import training_form
from tok.ui.widgets import job_status, pickers, show
from tok.workspace import store

_USUAL_PREFIX = "corpus"


def draw() -> None:
    picked, name, format = pickers.corpus(), pickers.tokenizer(), _format()
    entry = names.free_name("exports", f"{picked.name[:18] if picked else 'my'}-{format}")
    folder = pickers.suggested("Output folder", str(store.default_export_path(entry)), "output folder")
    shuffle = st.checkbox("Shuffle the documents", help="Over the whole corpus, with a fixed seed.")
    with st.expander("More options"):
        layout = _layout(format) | {"shuffle": shuffle}
        options = layout | training_form.held_out()
        options["force"] = st.checkbox("Replace an export that is already in the folder")
    if not picked:
        return
    if not folder.strip():
        raise tok.TokError("Type a folder for the shards.")
    _show(_estimate(repr(picked.corpus), pickers.load(name).sha256, folder, layout, picked, name))
    if st.button("Export", type="primary", width="stretch", key="start"):
        if options["prefix"] == _USUAL_PREFIX:
            del options["prefix"]
        library.add_export(permitted(folder))
        job_status.start(recipes.exporting(picked, name, folder, options))


def _format() -> str:
    formats = glossary.SHARD_FORMATS
    format = st.selectbox(
        "Which trainer will read it?",
        list(formats),
        format_func=lambda key: f"{formats[key].trainer} ({key})",
        key="trainer",
        persist_state="session",
    )
    show.small(formats[format].summary)
    return format


def _layout(format: str) -> dict[str, Any]:
    is_one_file = format == "nanogpt"
    size = st.text_input("Tokens a shard", placeholder="the trainer's usual, such as 100M", disabled=is_one_file)
    return {
        "format": format,
        "prefix": st.text_input("File name prefix", _USUAL_PREFIX),
        "shard_tokens": quantity(size) if size and not is_one_file else None,
        "boundary": st.text_input("Boundary token", placeholder="the tokenizer's end of text") or None,
        **dict.fromkeys(("bos", "eos"), st.checkbox("BOS before and EOS after each document")),
    }


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Estimating…")
def _estimate(
    corpus: str, sha256: str, folder: str, layout: dict[str, Any], _picked: PickedCorpus, _name: str
) -> estimates.ExportEstimate:
    return estimates.estimate_export(_picked.survey, pickers.load(_name), permitted(folder), **layout)


def _show(expected: estimates.ExportEstimate) -> None:
    figures = {
        "Tokens, about": short(expected.tokens),
        "On disk, about": short(expected.disk_bytes, "B"),
        "Free": short(expected.free_bytes, "B"),
    }
    show.metrics(figures)
    show.small(expected.layout.description)
    show.warnings(expected.warnings)
