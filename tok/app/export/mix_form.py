"""Draws the part of the export form that mixes groups, and a forecast of the mix."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from tok.app.export import export_estimate
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import fields, view
from tok.app.widgets import pickers, show
from tok.app.widgets.form import Form
from tok.app.widgets.progress_bar import progress_bar
from tok.base import limits
from tok.base.files import digest
from tok.corpus.survey.groups import POOL
from tok.options.exporting import MixOptions
from tok.options.split import USUAL_VAL_FRAC
from tok.pipeline.stages import fingerprint
from tok.shards.export.encoding import chat_stages
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.layout import Layout
from tok.shards.export.mix.forecast import Forecast, Supply, forecast

_MAX_ROWS = 20


def switch() -> bool:
    help_text = "Give each group of the corpus a share of the training tokens, and set their total."
    return fields.field(st.checkbox, "Mix the groups", "mixing", False, help=help_text)


def leave_out(form: Form) -> None:
    form.typed |= dict.fromkeys(("mix", "mix_temperature", "tokens"))


def shares(form: Form, picked: PickedCorpus, ref: str) -> None:
    """Draw a row for each group, which starts at its share of the corpus."""
    leave_out(form)
    tokens: dict[str, float] = {}
    has_rows = False
    with form.place("mix"), show.errors():
        tokens = _group_tokens(picked.ref, pickers.load(ref).sha256, picked, ref)
        if POOL in tokens:
            show.small(f"This corpus has more than {limits.GROUPS:,} groups, which is too many to give shares to.")
        elif len(tokens) == 1:
            show.small("This corpus is one group. Groups are its folders or files, or come from a group column.")
        elif view.get("mix_temperature"):
            show.small("The temperature sets the shares.")
        elif len(tokens) <= _MAX_ROWS and not view.get("mix"):
            form.typed["mix"] = _rows(tokens)
            has_rows = True
    if len(tokens) <= 1:
        form.draw("tokens")
        return
    if not (has_rows or view.get("mix_temperature")):
        form.draw("mix")
    for column, name in zip(st.columns(2), ("tokens", "mix_temperature"), strict=True):
        with column:
            form.draw(name)
    if not any(form.typed[name] for name in ("mix", "mix_temperature", "tokens")):
        # A temperature of 1 keeps the corpus's own shares, where rounded estimates would leave out some text.
        form.typed["mix_temperature"] = "1"


def _rows(tokens: dict[str, float]) -> list[str] | None:
    """Return the shares as typed, or None while all are as they were prefilled."""
    show.small("Shares of the training tokens, in percent. Unchanged, they keep all the text. 0 leaves a group out.")
    total = sum(tokens.values()) or 1
    prefilled = {name: f"{100 * tokens[name] / total:.3g}" for name in sorted(tokens)}
    typed = {name: _row(name, share) for name, share in prefilled.items()}
    if typed == prefilled:
        return None
    return [f"{name}={share}" for name, share in typed.items() if share.strip("0.")]


def _row(name: str, usual: str) -> str:
    label, field = st.columns([3, 2], vertical_alignment="center")
    with label:
        show.tokens([name])
    with field:
        typed = fields.text(f"Share of {name}", f"share.{name}", usual, label_visibility="collapsed")
    return typed.removesuffix("%").strip()


def expected(form: Form, picked: PickedCorpus, ref: str, layout: Layout, filters: Filters) -> Forecast | None:
    options = MixOptions.from_words(form.typed)
    if not options.draws:
        return None
    held_out = form.typed["val_frac"]
    val_frac = held_out.share()
    if val_frac is None:
        val_frac = held_out.usual
    tokenizer = pickers.load(ref)
    groups = options.groups if layout.chat or filters.removes_documents else None  # else one estimate serves any mix
    sampled_by = options.sampled_by if picked.overview.plan.sample else None
    encoding = fingerprint(chat_stages(layout)) if layout.chat else layout.separators.per_document
    key = digest(picked.ref, tokenizer.sha256, val_frac, encoding, filters.fingerprint, groups, sampled_by)
    estimate = partial(
        export_estimate.estimate_mixed_groups, picked.overview, tokenizer, val_frac, layout, filters, groups, sampled_by
    )
    mix = forecast(_supply(key, estimate), options, layout)
    if filters.removes_documents and not export_estimate.filters_quickly(picked.overview):
        mix.notes.append("These figures are of all the text. The export works out its shares after the filters.")
    return mix


@st.cache_resource(ttl=600, max_entries=8, show_spinner=False)
def _group_tokens(corpus: str, sha256: str, _picked: PickedCorpus, _ref: str) -> dict[str, float]:
    with progress_bar("Finding the groups…"):
        return export_estimate.estimate_groups(_picked.overview, pickers.load(_ref), USUAL_VAL_FRAC, 1).train


@st.cache_resource(ttl=600, max_entries=8, show_spinner=False)
def _supply(key: str, _estimate: Callable[[], Supply]) -> Supply:
    with progress_bar("Estimating the mix…"):
        return _estimate()


def chart(mix: Forecast) -> None:
    from tok.charts.mix_chart import available_and_wanted

    shown = mix.largest_groups()
    available = {name: mix.groups[name].available for name in shown}
    wanted = {name: mix.groups[name].tokens for name in shown}
    show.chart(available_and_wanted(available, wanted), "Available and wanted tokens")
    rows = [
        {"Group": name, "Tokens, about": wanted[name], "Tokens with loss, about": mix.groups[name].learned_tokens}
        for name in shown
        if mix.groups[name].learned_tokens is not None
    ]
    if rows:
        show.table(rows, column_config=show.numbers(*list(rows[0])[1:]))
    if len(shown) < len(mix.groups):
        show.small(f"These are the largest {len(shown)} of {len(mix.groups):,} groups.")
    for note in mix.notes:
        show.small(note)
    show.warnings(mix.warnings)
