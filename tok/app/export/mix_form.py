"""The part of the export form that mixes groups, and what the mix will hold."""

import heapq

import streamlit as st

from tok.app import estimates
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import view
from tok.app.widgets import pickers, show
from tok.app.widgets.form import Form
from tok.app.widgets.progress_bar import progress_bar
from tok.base import limits
from tok.corpus.survey.groups import POOL
from tok.options.exporting import MixOptions
from tok.options.groups import USUAL_VAL_FRAC
from tok.shards.export.layout import Layout
from tok.shards.export.mix.forecast import Forecast, Supply, forecast

_MOST_ROWS = 20


def switch() -> bool:
    advice = "Give each group of the corpus a share of the training tokens, and set their total."
    return view.field(st.checkbox, "Mix the groups", "mixing", False, help=advice)


def leave_out(form: Form) -> None:
    form.typed |= dict.fromkeys(("mix", "mix_temperature", "tokens"))


def shares(form: Form, picked: PickedCorpus, ref: str) -> None:
    """Draw a row for each group, which starts at its share of the corpus."""
    leave_out(form)
    tokens: dict[str, float] = {}
    has_rows = False
    with form.place("mix"), show.errors():
        tokens = _supply(picked.ref, pickers.load(ref).sha256, USUAL_VAL_FRAC, 1, picked, ref).train
        if POOL in tokens:
            show.small(f"This corpus has more than {limits.GROUPS:,} groups, which is too many to give shares to.")
        elif len(tokens) == 1:
            show.small("This corpus is one group. Groups are its folders or files, or come from a group column.")
        elif view.get("mix_temperature"):
            show.small("The temperature sets the shares.")
        elif len(tokens) <= _MOST_ROWS and not view.get("mix"):
            form.typed["mix"], has_rows = _rows(tokens), True
    if len(tokens) <= 1:
        form.draw("tokens")
        return
    if not (has_rows or view.get("mix_temperature")):
        form.draw("mix")
    for column, name in zip(st.columns(2), ("tokens", "mix_temperature"), strict=True):
        with column:
            form.draw(name)
    if not any(form.typed[name] for name in ("mix", "mix_temperature", "tokens")):
        form.typed["mix_temperature"] = "1"  # the corpus's own shares; rounded estimates would leave out some text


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
        typed = view.text(f"Share of {name}", f"share.{name}", usual, label_visibility="collapsed")
    return typed.removesuffix("%").strip()


def expected(form: Form, picked: PickedCorpus, ref: str, layout: Layout) -> Forecast | None:
    if not (options := MixOptions.from_words(form.typed)).draws:
        return None
    held_out, marks = form.typed["val_frac"], layout.separators.per_document
    val_frac = held_out.usual if (asked := held_out.share()) is None else asked
    return forecast(_supply(picked.ref, pickers.load(ref).sha256, val_frac, marks, picked, ref), options, layout)


@st.cache_resource(ttl=600, max_entries=8, show_spinner=False)
def _supply(corpus: str, sha256: str, val_frac: float, marks: int, _picked: PickedCorpus, _ref: str) -> Supply:
    with progress_bar("Finding the groups…"):
        return estimates.estimate_groups(_picked.overview, pickers.load(_ref), val_frac, marks)


def chart(mix: Forecast) -> None:
    from tok.charts.mix_chart import available_and_wanted

    shown = sorted(heapq.nlargest(_MOST_ROWS, mix.groups, lambda name: mix.groups[name].tokens))
    available, wanted = ({name: getattr(mix.groups[name], key) for name in shown} for key in ("available", "tokens"))
    show.chart(available_and_wanted(available, wanted), "Available and wanted tokens")
    if len(shown) < len(mix.groups):
        show.small(f"These are the largest {len(shown)} of {len(mix.groups):,} groups.")
    for note in mix.notes:
        show.small(note)
    show.warnings(mix.warnings)
