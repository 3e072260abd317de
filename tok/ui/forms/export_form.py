"""The form of an export, with what it will take before it starts."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.base.units import short
from tok.options import OF_VERB
from tok.options.groups import ShardOptions
from tok.shards.formats import FORMATS
from tok.shards.layout import choose_layout
from tok.studio import estimates, library, recipes
from tok.studio.recipes import PickedCorpus
from tok.ui import view
from tok.ui.forms import mix_form, training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.widgets import pickers, show
from tok.ui.widgets.form import Form, more_options


def draw(beside: DeltaGenerator) -> None:
    picked, ref, format = corpus_picker(), pickers.tokenizer(), _format()
    form = Form(OF_VERB["export"], format=format)
    fresh = library.fresh_export_folder(f"{picked.name[:18] if picked else 'my'}-{format}")
    with form.place("output_dir"):
        folder = view.text("Output folder", "output_dir", str(fresh))
    split = training_form.held_out(form, picked, [ref] if ref else [])
    with st.container(horizontal=True):
        form.draw("shuffle")
        is_mixing = mix_form.switch()
    if is_mixing and picked and ref:
        mix_form.shares(form, picked, ref)
    with form.folded(more_options()):
        form.draw_the_rest(2, split)
        with form.place("force"):
            form.typed["force"] = view.field(st.checkbox, "Replace an earlier export", "force", False)
    form.say_what_is_folded()
    if not (picked and ref):
        return
    with form.errors():
        options, path = ShardOptions.from_words(form.typed), recipes.output_folder(folder)
        mix = mix_form.expected(form, picked, ref, choose_layout(pickers.load(ref), options))
        expected = _estimate(
            picked.ref, pickers.load(ref).sha256, path, options, mix.all_tokens if mix else 0, picked, ref
        )
        with beside.container(border=True):
            _show(expected)
            if mix:
                mix_form.chart(mix)
        form.button("Export", partial(recipes.exporting, picked, ref, folder, form.typed))


def _format() -> str:
    names = {key: f"{format.trainer} ({key})" for key, format in FORMATS.items()}
    format = view.choice(
        st.selectbox, "Which trainer will read it?", "format", list(names), "raw", format_func=names.get
    )
    show.small(FORMATS[format].summary)
    return format


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Estimating…")
def _estimate(
    corpus: str, sha256: str, folder: Path, options: ShardOptions, mixed_tokens: int, _picked: PickedCorpus, _ref: str
) -> estimates.ExportEstimate:
    return estimates.estimate_export(_picked.survey, pickers.load(_ref), folder, options, mixed_tokens)


def _show(expected: estimates.ExportEstimate) -> None:
    figures = {
        "Tokens, about": short(expected.tokens),
        "On disk, about": short(expected.disk_bytes, "B"),
        "Free": short(expected.free_bytes, "B"),
    }
    show.subtitle("Before you export")
    show.metrics(figures)
    show.small(expected.layout.description)
    show.warnings(expected.warnings)
