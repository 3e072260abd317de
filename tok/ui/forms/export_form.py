"""The form of an export, with what it will take before it starts."""

import streamlit as st

import tok
from tok.api import names
from tok.base.paths import permitted
from tok.base.units import short
from tok.options import OF_VERB
from tok.options.groups import ShardOptions
from tok.shards.formats import FORMATS
from tok.studio import estimates, library, recipes
from tok.studio.recipes import PickedCorpus
from tok.ui.forms import training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.widgets import job_status, pickers, show
from tok.ui.widgets.fields import Fields
from tok.workspace import store


def draw() -> None:
    picked, name, format = corpus_picker(), pickers.tokenizer(), _format()
    entry = names.free_name("exports", f"{picked.name[:18] if picked else 'my'}-{format}")
    folder = pickers.suggested("Output folder", str(store.default_export_path(entry)), "output folder")
    fields = Fields("export", OF_VERB["export"], format=format)
    fields.draw("shuffle")
    with st.expander("More options"):
        training_form.held_out(fields)
        fields.draw_the_rest()
        force = st.checkbox("Replace an earlier export")
    if not picked:
        return
    if not folder.strip():
        raise tok.TokError("Type a folder for the shards.")
    options = ShardOptions.from_words(fields.typed)
    _show(_estimate(repr(picked.corpus), pickers.load(name).sha256, folder, options, picked, name))
    if st.button("Export", type="primary", width="stretch", key="start"):
        recipe = recipes.exporting(picked, name, folder, fields.typed | {"force": force})
        library.add_export(permitted(folder))
        job_status.start(recipe)


def _format() -> str:
    formats = FORMATS
    format = st.selectbox(
        "Which trainer will read it?",
        list(formats),
        format_func=lambda key: f"{formats[key].trainer} ({key})",
        key="trainer",
        persist_state="session",
    )
    show.small(formats[format].summary)
    return format


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Estimating…")
def _estimate(
    corpus: str, sha256: str, folder: str, options: ShardOptions, _picked: PickedCorpus, _name: str
) -> estimates.ExportEstimate:
    return estimates.estimate_export(_picked.survey, pickers.load(_name), permitted(folder), options)


def _show(expected: estimates.ExportEstimate) -> None:
    figures = {
        "Tokens, about": short(expected.tokens),
        "On disk, about": short(expected.disk_bytes, "B"),
        "Free": short(expected.free_bytes, "B"),
    }
    show.metrics(figures)
    show.small(expected.layout.description)
    show.warnings(expected.warnings)
