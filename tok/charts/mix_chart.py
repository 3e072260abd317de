"""Draws the tokens that each group has against those that a mix wants of it."""

from collections.abc import Mapping

import plotly.graph_objects as go

from tok.base.units import short
from tok.charts import style
from tok.charts.palette import COLOURS


def available_and_wanted(available: Mapping[str, int], wanted: Mapping[str, int]) -> go.Figure:
    def bars(name: str, tokens: Mapping[str, int], colour: str, notes: list[str]) -> go.Bar:
        labels = [short(count) + note for count, note in zip(tokens.values(), notes, strict=True)]
        bar_style = {"orientation": "h", "marker_color": colour, "textposition": "outside", "hoverinfo": "skip"}
        return go.Bar(
            name=name, y=list(map(style.escape_label, tokens)), x=list(tokens.values()), text=labels, **bar_style
        )

    total = max(1, sum(wanted.values()))
    notes = []
    for group, tokens in wanted.items():
        epochs = tokens / max(1, available[group])
        notes.append(f" · {tokens / total:.1%} · {epochs:.2f} epochs")
    traces = [
        bars("Available", available, style.GREY, [""] * len(available)),
        bars("Wanted", wanted, COLOURS[0], notes),
    ]
    chart = style.figure(traces, "Training tokens, estimated", "", height=110 + 48 * len(available))
    longest = max(*available.values(), *wanted.values())
    return chart.update_xaxes(range=[0, 1.55 * longest]).update_yaxes(type="category", autorange="reversed")
