"""The figures of a sweep, and of an adapted tokenizer."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tok.analysis.adviser import UINT16_SIZE, Advice
from tok.analysis.comparison import Figures
from tok.analysis.curve import SizeFigures, Sweep
from tok.analysis.metrics import ratio
from tok.charts.palette import Palette
from tok.charts.style import GREY, figure, look, plain, series

_POINTS_DRAWN = 160
_GROUPS_DRAWN = 20
_SIDES = {"all": "all text", "train": "training text", "val": "held-out text"}


def curve(sweep: Sweep, others: Sequence[Figures], chosen: SizeFigures, palette: Palette) -> go.Figure:
    rows, colour = _thinned(sweep.sizes), palette.colour(sweep.tokenizer)
    sizes, mode = [row.vocab_size for row in rows], "lines+markers" if sweep.why_reencoded else "lines"
    traces = [
        go.Scatter(
            x=sizes,
            y=[row.fair_bytes_per_token for row in rows],
            mode=mode,
            name=_SIDES[sweep.on],
            line={"color": colour, "width": 3},
        )
    ]
    if rows[0].train_bytes_per_token is not None:
        values = [row.train_bytes_per_token for row in rows]
        traces.append(
            go.Scatter(x=sizes, y=values, mode=mode, name=_SIDES["train"], line={"color": GREY, "dash": "dash"})
        )
    for other in others:
        label = plain(other.label)
        point = {
            "x": [other.vocab_size],
            "y": [other.fair_bytes_per_token],
            "text": [label],
            "textposition": "bottom center",
        }
        traces.append(
            go.Scatter(
                **point, mode="markers+text", marker_size=11, showlegend=False, **series(other.tokenizer, palette)
            )
        )
    traces.append(_chosen(chosen.vocab_size, chosen.fair_bytes_per_token, colour))
    return _over_sizes(traces, "bytes a token", max(sizes[-1], *(other.vocab_size for other in others), 0))


def curves_by_group(sweep: Sweep, chosen: SizeFigures) -> go.Figure:
    rows = _thinned(sweep.sizes)
    largest = sorted(sweep.group_bytes, key=lambda name: -sweep.group_bytes[name])[:_GROUPS_DRAWN]
    traces = [
        go.Scatter(
            x=[row.vocab_size for row in rows],
            y=[ratio(sweep.group_bytes[name], row.groups[name]) for row in rows],
            mode="lines",
            name=plain(name),
            **look(slot),
        )
        for slot, name in enumerate(sorted(largest))
    ]
    return _over_sizes(traces, "bytes a token", rows[-1].vocab_size).add_vline(
        chosen.vocab_size, line={"color": GREY, "width": 1}
    )


def cost(advice: Advice, colour: str) -> go.Figure:
    costs = dict(advice.costs)
    extra = {size: value / costs[advice.cheapest] - 1 for size, value in costs.items()}
    traces = [
        go.Scatter(
            x=list(extra),
            y=list(extra.values()),
            mode="lines",
            showlegend=False,
            line={"color": colour, "width": 3},
        )
    ]
    for size, label, symbol in (
        (advice.recommended, "recommended", "star"),
        (advice.cheapest, "least compute", "diamond"),
    ):
        if size is None or advice.withheld:
            continue
        traces.append(
            go.Scatter(
                x=[size],
                y=[extra[size]],
                mode="markers",
                name=label,
                marker={"size": 13, "symbol": symbol, "color": GREY},
            )
        )
    chart = _over_sizes(traces, "compute a byte, above the least", max(costs), height=320)
    return chart.update_yaxes(tickformat="+.0%", range=[-0.02, min(0.5, max(extra.values()) + 0.02)])


def gain(points: Sequence[Mapping[str, float]], colour: str) -> go.Figure:
    saved = [-point.get("change", ratio(point["tokens"], points[0]["tokens"]) - 1) for point in points]
    line = go.Scatter(x=[point["added"] for point in points], y=saved, mode="lines", line={"color": colour, "width": 3})
    return figure([line], "tokens added", "fewer tokens needed", height=300, yaxis_tickformat=".0%")


def _chosen(size: int, value: float, colour: str) -> go.Scatter:
    ring = {"size": 16, "symbol": "circle-open-dot", "color": colour, "line_width": 3}
    return go.Scatter(x=[size], y=[value], mode="markers", name="chosen size", marker=ring)


def _over_sizes(traces: list[Any], y: str, largest: int, height: int = 400) -> go.Figure:
    ticks = [1 << power for power in range(8, 22)]
    axis = {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,}" for tick in ticks]}
    chart = figure(traces, "vocabulary size", y, height=height, xaxis=axis, showlegend=True)
    if largest > UINT16_SIZE / 4:
        chart.add_vline(UINT16_SIZE, line={"color": GREY, "dash": "dot", "width": 1})
        chart.add_annotation(
            x=math.log10(UINT16_SIZE),
            y=0,
            yref="paper",
            text="uint16 limit",
            showarrow=False,
            xanchor="right",
            yanchor="bottom",
        )
    return chart


def _thinned(rows: list[SizeFigures]) -> list[SizeFigures]:
    return [rows[index - 1] for index in np.unique(np.geomspace(1, len(rows), _POINTS_DRAWN).round().astype(int))]
