"""The part of the export form that mixes groups, and what the mix will hold."""

import heapq

import streamlit as st

from tok.options.exporting import MixOptions
from tok.options.groups import USUAL_VAL_FRAC
from tok.shards.layout import Layout
from tok.shards.mixing.forecast import Forecast, Supply, forecast
from tok.studio import estimates
from tok.studio.recipes import PickedCorpus
from tok.ui import view
from tok.ui.widgets import pickers, show
from tok.ui.widgets.form import Form

_MOST_ROWS = 20


def switch() -> bool:
    advice = "Give each group of the corpus a share of the training tokens, and set their total."
    return view.field(st.checkbox, "Mix the groups", "mixing", False, help=advice)


def shares(form: Form, picked: PickedCorpus, ref: str) -> None:
    """A row a group, which starts at the share that it has in the corpus."""
    with form.place("mix"), show.errors():
        tokens = _supply(picked.ref, pickers.load(ref).sha256, USUAL_VAL_FRAC, 1, (), picked, ref).train
        if len(tokens) == 1:
            show.small("This corpus is one group. Groups are its folders or files, or come from a group column.")
        elif view.get("mix_temperature"):
            show.small("The temperature, under More options, sets the shares.")
        elif len(tokens) <= _MOST_ROWS and not view.get("mix"):
            show.small("Shares of the training tokens, in percent. 0 leaves a group out.")
            total = sum(tokens.values()) or 1
            typed = {name: _row(name, f"{100 * tokens[name] / total:.3g}") for name in sorted(tokens)}
            form.typed["mix"] = [f"{name}={share}" for name, share in typed.items() if share.strip("0.")]
    if "mix" not in form.typed and not view.get("mix_temperature") and len(picked.survey.preview.groups) > 1:
        form.draw("mix")
    form.draw("tokens")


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
    held_out, marks = form.typed["val_frac"], layout.marks_a_document
    val_frac = held_out.usual if (asked := held_out.share()) is None else asked
    facts = picked.ref, pickers.load(ref).sha256, val_frac, marks
    supply = _supply(*facts, (), picked, ref)
    if unseen := tuple(name for name in options.mix or () if name not in supply.train):
        supply = _supply(*facts, unseen, picked, ref)
    return forecast(supply, options, layout)


@st.cache_resource(ttl=600, max_entries=8, show_spinner="Sampling the groups…")
def _supply(
    corpus: str, sha256: str, val_frac: float, marks: int, named: tuple[str, ...], _picked: PickedCorpus, _ref: str
) -> Supply:
    return estimates.estimate_groups(_picked.survey, pickers.load(_ref), val_frac, marks, named)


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
