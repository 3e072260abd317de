"""The form of an export, with what it will take before it starts."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.app import estimates, saved
from tok.app.export import mix_form
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import view
from tok.app.train import form as training_form
from tok.app.widgets import chat_form, job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.base.units import short
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.requests.shards import ExportRequest
from tok.shards.export.layout import choose_layout
from tok.shards.export.mix.forecast import Forecast
from tok.shards.formats import FORMATS
from tok.shards.formats.chats import CHAT_FORMATS


def draw(beside: DeltaGenerator) -> None:
    picked, ref, form = corpus_picker(), pickers.tokenizer(), Form(ExportRequest.groups())
    is_chat = chat_form.for_export(form, picked)
    form.typed["format"] = format = _format(is_chat=is_chat)
    place_of_folder = form.place("output_dir")
    split = training_form.held_out(form, picked, [ref] if ref else [])
    with st.container(horizontal=True):
        form.draw("shuffle")
        is_mixing = not is_chat and mix_form.switch()
    if is_mixing and picked and ref:
        mix_form.shares(form, picked, ref)
    else:
        mix_form.leave_out(form)
    if is_chat:
        form.typed["by_group"] = None
    with form.folded(more_options()):
        with form.place("force"):
            form.typed["force"] = view.field(st.checkbox, "Replace an earlier export", "force", False)
        form.draw_the_rest(2, split)
    form.say_what_is_folded()
    with place_of_folder:
        folder = _folder(f"{picked.name[:18] if picked else 'my'}-{format}")
    if not (picked and ref):
        return
    job, is_sound = job_status.current("export"), False
    with beside, form.errors():  # a fault that no field has stands in the place of the forecast
        chat_form.check_roles(form, picked)
        expected, mix = _forecast(form, picked, ref, recipes.output_folder(folder))
        is_sound = True
        if not job:  # else what became of these settings stands there
            with st.container(border=True):
                _show(expected, mix)
    look: dict[str, Any] = {"type": "primary", "width": "stretch", "key": "start"}
    if job and job.state != "done" and not job.is_active:
        if st.button("Resume the export", help="It goes on from the parts that it finished.", **look):
            job_status.retry(job)
    elif st.button("Export", **look):
        if is_sound:
            form.start(partial(recipes.exporting, picked, ref, folder, form.typed))
        else:
            view.reveal()


def _folder(stem: str) -> str:
    """Propose a new folder, or that of an unfinished export with these settings."""
    job = job_status.current("export")
    usual = job.request(ExportRequest).folder if job and job.state != "done" else saved.fresh_export_folder(stem)
    return view.text("Output folder", "output_dir", str(usual))


def _forecast(
    form: Form, picked: PickedCorpus, ref: str, folder: Path
) -> tuple[estimates.ExportEstimate, Forecast | None]:
    options, chatting = ShardOptions.from_words(form.typed), ChatShardOptions.from_words(form.typed)
    tokenizer = pickers.load(ref)
    mix = None if chatting.chat else mix_form.expected(form, picked, ref, choose_layout(tokenizer, options))
    mixed_tokens = mix.all_tokens if mix else 0
    return _estimate(picked.ref, ref, tokenizer.sha256, folder, options, chatting, mixed_tokens, picked), mix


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


def _show(expected: estimates.ExportEstimate, mix: Forecast | None) -> None:
    figures = {
        "Tokens, about": short(expected.tokens),
        "Shards on disk, about": short(expected.disk_bytes, "B"),
        "Free disk space": short(expected.free_bytes, "B"),
    }
    show.subtitle("Before you export")
    show.metrics(figures)
    show.small(expected.layout.description)
    show.warnings(expected.warnings)
    if expected.chats:
        chat_form.preview(expected.chats)
    if mix:
        mix_form.chart(mix)
