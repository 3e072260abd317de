"""Draws the form of an export, with a forecast of what it will take."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.app.export import export_estimate, filter_form, mix_form
from tok.app.export.chat_preview import ChatSample
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import saved
from tok.app.state import fields, view
from tok.app.widgets import chat_form, job_status, pickers, show, training_fields
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.base.errors import listed
from tok.base.units import short
from tok.chat.loss import mask_spans
from tok.chat.template import with_template
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.requests.shards import ExportRequest
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.layout import choose_layout
from tok.shards.export.mix.forecast import Forecast
from tok.shards.formats import FORMATS
from tok.shards.formats.chats import CHAT_FORMATS

_SHOWN_CHARACTERS = 20_000


def draw(beside: DeltaGenerator) -> None:
    """Draw the form, and put its forecast into `beside`."""
    picked = corpus_picker()
    ref = pickers.tokenizer()
    form = Form(ExportRequest.groups())
    is_chat = chat_form.for_export(form, picked)
    format = _format(is_chat=is_chat)
    form.typed["format"] = format
    folder_container = form.place("output_dir")
    split_defaults = training_fields.held_out(form, picked, [ref] if ref else [])
    is_packing = not is_chat and FORMATS[format].packs and form.draw("pack")
    if is_packing:
        form.draw("seq_len", unset="your model's, such as 4096")
    elif not is_chat:
        form.typed["seq_len"] = None
        form.typed.setdefault("pack", None)
    left, right = st.columns(2)
    with left:
        form.draw("shuffle")
    with right, st.container():  # Streamlit would set a checkbox that is directly in a column lower.
        is_mixing = mix_form.switch()
    if is_mixing and picked and ref:
        mix_form.shares(form, picked, ref)
    else:
        mix_form.leave_out(form)
    is_decontaminating = filter_form.draw(form)
    with form.folded(more_options()):
        with form.place("force"):
            form.typed["force"] = fields.field(st.checkbox, "Replace an earlier export", "force", False)
        form.draw_the_rest(2, split_defaults)
    form.say_what_is_folded()
    with folder_container:
        folder = _folder(f"{picked.name[:18] if picked else 'my'}-{format}")
    if not (picked and ref):
        return
    job = job_status.current("export")
    is_valid = False
    with beside, form.errors():  # An error that belongs to no field is shown in place of the forecast.
        chat_form.check_roles(form, picked)
        if is_decontaminating:
            filter_form.settle_benchmarks(form)
        filters = filter_form.opened(form)
        estimate, mix = _forecast(form, picked, ref, filters, recipes.output_folder(folder))
        is_valid = True
        if not job:  # Otherwise the job with these settings is shown there.
            with st.container(border=True):
                _show_forecast(estimate, mix, filters)
    style: dict[str, Any] = {"type": "primary", "width": "stretch", "key": "start"}
    if job and job.state != "done" and not job.is_active:
        if st.button("Resume the export", help="It goes on from the parts that it finished.", **style):
            job_status.retry(job)
    elif st.button("Export", **style):
        if is_valid:
            form.start(partial(recipes.exporting, picked, ref, folder, form.typed))
        else:
            view.reveal()


def _folder(stem: str) -> str:
    """Propose a new folder, or that of an unfinished export with these settings."""
    job = job_status.current("export")
    usual = job.request(ExportRequest).folder if job and job.state != "done" else saved.fresh_export_folder(stem)
    return fields.text("Output folder", "output_dir", str(usual))


def _forecast(
    form: Form, picked: PickedCorpus, ref: str, filters: Filters, folder: Path
) -> tuple[export_estimate.ExportEstimate, Forecast | None]:
    options = ShardOptions.from_words(form.typed)
    chat_options = ChatShardOptions.from_words(form.typed)
    tokenizer = pickers.load(ref)
    layout = choose_layout(with_template(tokenizer, chat_options), options, chat_options)
    mix = mix_form.expected(form, picked, ref, layout, filters)
    mixed_tokens = mix.all_tokens if mix else 0
    return _estimate(picked.ref, ref, tokenizer.sha256, folder, options, chat_options, mixed_tokens, picked), mix


def _format(*, is_chat: bool) -> str:
    formats, usual = (CHAT_FORMATS, "parquet") if is_chat else (FORMATS, "raw")
    names = {key: f"{format.trainer} ({key})" for key, format in formats.items()}
    format = fields.choice(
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
    chat_options: ChatShardOptions,
    mixed_tokens: int,
    _picked: PickedCorpus,
) -> export_estimate.ExportEstimate:
    return export_estimate.estimate_export(
        _picked.overview, pickers.load(ref), folder, options, chat_options, mixed_tokens
    )


def _show_forecast(estimate: export_estimate.ExportEstimate, mix: Forecast | None, filters: Filters) -> None:
    figures = {
        "Tokens, about": short(estimate.tokens),
        "Shards on disk, about": short(estimate.disk_bytes, "B"),
        "Free disk space": short(estimate.free_bytes, "B"),
    }
    show.subtitle("Before you export")
    show.metrics(figures)
    show.small(estimate.layout.description)
    if filters.removes_documents and not mix:
        show.small("These figures are of all the text. The result will show what the filters removed.")
    show.warnings([*estimate.warnings, *filters.warnings])
    if mix:
        mix_form.chart(mix)
    if estimate.chats:
        _show_conversation(estimate.chats)


def _show_conversation(sample: ChatSample) -> None:
    """Show one of the first conversations as it will be exported, with its loss mask."""
    lengths = sample.lengths
    last = len(lengths)
    number = min(max(1, view.get("conversation", sample.richest_example + 1)), last)
    if last > 1:
        show.small(f"The first {last:,} conversations have {min(lengths):,} to {max(lengths):,} tokens.")
        fields.draw(
            st.number_input, "Conversation to show", "conversation", number, 1, last, default=1, is_setting=False
        )
    place, chat, features = sample.examples[number - 1]
    label = f"{place}, with {listed(features)}" if features else place
    show.document(chat.text, label, _SHOWN_CHARACTERS, mask_spans(chat.chars, chat.loss_mask))
    show.small(f"{chat.loss_mask.sum():,} of its {len(chat.ids):,} tokens carry loss.")
    if left_out := [*chat.omissions.lost, *chat.omissions.trimmed]:
        show.small(f"The template leaves out {listed(left_out, 5)}.")
    for note in sample.notes:
        show.small(note)
