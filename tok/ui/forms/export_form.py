"""The form of an export, with what it will take before it starts."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.base.units import short
from tok.options import OF_VERB
from tok.options.exporting import ChatShardOptions, MixOptions, ShardOptions
from tok.shards.formats import FORMATS
from tok.shards.formats.chats import CHAT_FORMATS
from tok.shards.layout import choose_layout
from tok.studio import estimates, library, recipes
from tok.studio.recipes import PickedCorpus
from tok.ui import view
from tok.ui.forms import chat_form, mix_form, training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.widgets import pickers, show
from tok.ui.widgets.form import Form, more_options


def draw(beside: DeltaGenerator) -> None:
    picked, ref, form = corpus_picker(), pickers.tokenizer(), Form(OF_VERB["export"])
    is_chat = chat_form.for_export(form, picked)
    form.typed["format"] = format = _format(is_chat=is_chat)
    fresh = library.fresh_export_folder(f"{picked.name[:18] if picked else 'my'}-{format}")
    with form.place("output_dir"):
        folder = view.text("Output folder", "output_dir", str(fresh))
    split = training_form.held_out(form, picked, [ref] if ref else [])
    with st.container(horizontal=True):
        form.draw("shuffle")
        is_mixing = not is_chat and mix_form.switch()
    has_groups = is_mixing and picked and ref and mix_form.shares(form, picked, ref)
    with form.folded(more_options()):
        form.draw_the_rest(2, split)
        with form.place("force"):
            form.typed["force"] = view.field(st.checkbox, "Replace an earlier export", "force", False)
    form.say_what_is_folded()
    if has_groups:
        mix_form.keep_own_shares(form)
    if not (picked and ref):
        return
    with form.errors():
        options, path = ShardOptions.from_words(form.typed), recipes.output_folder(folder)
        chatting = ChatShardOptions.from_words(form.typed)
        chatting.refuse(MixOptions.from_words(form.typed).changed())
        mix = None if chatting.chat else mix_form.expected(form, picked, ref, choose_layout(pickers.load(ref), options))
        expected = _estimate(
            picked.ref, ref, pickers.load(ref).sha256, path, options, chatting, mix.all_tokens if mix else 0, picked
        )
        with beside.container(border=True):
            _show(expected)
            if mix:
                mix_form.chart(mix)
        form.button("Export", partial(recipes.exporting, picked, ref, folder, form.typed))


def _format(*, is_chat: bool) -> str:
    formats, usual = (CHAT_FORMATS, "parquet") if is_chat else (FORMATS, "raw")
    names = {key: f"{format.trainer} ({key})" for key, format in formats.items()}
    format = view.choice(
        st.selectbox, "Which trainer will read it?", "format", list(names), usual, format_func=names.get
    )
    show.small(formats[format].summary)
    return format


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Estimating…")
def _estimate(
    corpus: str,
    ref: str,
    sha256: str,
    folder: Path,
    options: ShardOptions,
    chatting: ChatShardOptions,
    mixed_tokens: int,
    _picked: PickedCorpus,
) -> estimates.ExportEstimate:
    return estimates.estimate_export(_picked.overview, pickers.load(ref), folder, options, chatting, mixed_tokens)


def _show(expected: estimates.ExportEstimate) -> None:
    figures = {
        "Tokens, about": short(expected.tokens),
        "On disk, about": short(expected.disk_bytes, "B"),
        "Free": short(expected.free_bytes, "B"),
    }
    show.subtitle("Before you export")
    show.metrics(figures)
    show.small(expected.layout.description)
    if expected.chats:
        chat_form.preview(expected.chats)
    show.warnings(expected.warnings)
