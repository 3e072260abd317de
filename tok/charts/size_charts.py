"""The figures of a sweep, and of an adapted tokenizer."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tok.analysis.choose.result import Choice
from tok.analysis.compare.result import Figures
from tok.analysis.measure.metrics import ratio
from tok.analysis.sweep.curve import SizeFigures, Sweep
from tok.analysis.sweep.size_advice import UINT16_SIZE, Advice
from tok.charts.palette import Palette
from tok.charts.style import GREY, bold, figure, line, look, plain, point, series

_POINTS_DRAWN = 160
_GROUPS_DRAWN = 20
_MOST_COST_DRAWN = 0.6
_SIDES = {"all": "all text", "train": "training text", "val": "held-out text"}


def curve(sweep: Sweep, others: Sequence[Figures], chosen: SizeFigures, palette: Palette) -> go.Figure:
    rows, colour = _thinned(sweep.sizes), palette.colour(sweep.tokenizer)
    sizes, mode = [row.vocab_size for row in rows], "lines+markers" if sweep.why_reencoded else "lines"
    traces = [line(sizes, [row.fair_bytes_per_token for row in rows], mode, name=_SIDES[sweep.on], line=bold(colour))]
    if on_training_text := [row.train_bytes_per_token for row in rows if row.train_bytes_per_token is not None]:
        traces.append(line(sizes, on_training_text, mode, name=_SIDES["train"], line={"color": GREY, "dash": "dash"}))
    for other in others:
        dot = point(other.vocab_size, other.fair_bytes_per_token, "markers+text", **series(other.tokenizer, palette))
        dot.update(text=[plain(other.label)], textposition="bottom center", marker_size=11, showlegend=False)
        traces.append(dot)
    ring = {"size": 16, "symbol": "circle-open-dot", "color": colour, "line_width": 3}
    traces.append(point(chosen.vocab_size, chosen.fair_bytes_per_token, name="chosen size", marker=ring))
    return _over_sizes(traces, "bytes per token", max(sizes[-1], *(other.vocab_size for other in others), 0))


def curves_by_group(sweep: Sweep, chosen: SizeFigures) -> go.Figure:
    rows, traces = _thinned(sweep.sizes), []
    largest = sorted(sweep.group_bytes, key=lambda name: -sweep.group_bytes[name])[:_GROUPS_DRAWN]
    for slot, name in enumerate(sorted(largest)):
        values = (ratio(sweep.group_bytes[name], row.groups[name]) for row in rows)
        traces.append(line((row.vocab_size for row in rows), values, name=plain(name), **look(slot)))
    chart = _over_sizes(traces, "bytes per token", rows[-1].vocab_size)
    return chart.add_vline(chosen.vocab_size, line={"color": GREY, "width": 1})


def cost(advice: Advice, colour: str) -> go.Figure:
    costs = dict(advice.costs)
    extra = {size: value / costs[advice.cheapest] - 1 for size, value in costs.items()}
    traces = [line(extra, extra.values(), name="compute at each size", line=bold(colour))]
    if advice.recommended is not None:
        for size, name, symbol in (advice.recommended, "recommended", "star"), (advice.cheapest, "least compute", "x"):
            traces.append(point(size, extra[size], name=name, marker={"size": 13, "symbol": symbol, "color": GREY}))
    chart = _over_sizes(traces, "extra training compute", max(costs), height=320)
    return chart.update_yaxes(tickformat="+.0%", range=[-0.02, min(0.5, max(extra.values()) + 0.02)])


def costs(choice: Choice, palette: Palette) -> go.Figure:
    """Each candidate's curve, with a marker at the size that it competes at."""
    traces, least, off_the_chart = [], choice.chosen.cost, count()
    smallest = choice.chosen.vocab_size / 8  # far below it, the costs would dwarf the differences that matter
    for each in choice.candidates:
        style = series(each.tokenizer, palette) | {"legendgroup": plain(each.tokenizer)}
        near = {size: choice.model.cost(size, rate) / least - 1 for size, rate in each.curve if size >= smallest}
        traces.append(line(near, near.values(), showlegend=False, **style))
        dot = point(each.vocab_size, min(above := each.cost / least - 1, _MOST_COST_DRAWN), **style)
        if above > _MOST_COST_DRAWN:  # at the edge, so that it does not flatten the others
            label = f"{plain(each.tokenizer)} ↑ {above:+.0%}"
            side = ("top left", "bottom left")[next(off_the_chart) % 2]  # they share a line
            dot.update(mode="markers+text", text=[label], textposition=side, hoverinfo="text")
        elif each is choice.chosen:
            dot.update(mode="markers+text", text=["chosen"], textposition="middle right")
        traces.append(dot.update(marker_size=16 if each is choice.chosen else 10))
    spread = [min(each.cost / least - 1, _MOST_COST_DRAWN) for each in choice.candidates]
    chart = _over_sizes(traces, "extra training compute", max(each.curve[-1][0] for each in choice.candidates))
    return chart.update_yaxes(tickformat="+.0%", range=[min(spread) - 0.05, max(0.3, max(spread) * 1.15)])


def gain(points: Sequence[Mapping[str, float]], colour: str) -> go.Figure:
    saved = [-each.get("change", ratio(each["tokens"], points[0]["tokens"]) - 1) for each in points]
    trace = line((each["added"] for each in points), saved, line=bold(colour))
    return figure([trace], "tokens added", "fewer tokens needed", height=300, yaxis_tickformat=".0%")


def _over_sizes(traces: list[Any], y: str, largest: int, height: int = 360) -> go.Figure:
    ticks = [1 << power for power in range(8, 22)]
    axis = {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,}" for tick in ticks]}
    chart = figure(traces, "vocabulary size", y, height=height, xaxis=axis, showlegend=True)
    if largest > UINT16_SIZE / 4:
        chart.add_vline(UINT16_SIZE, line={"color": GREY, "dash": "dot", "width": 1})
        corner = {"x": math.log10(UINT16_SIZE), "y": 0, "yref": "paper", "xanchor": "right", "yanchor": "bottom"}
        chart.add_annotation(text="largest size for 16-bit ids", showarrow=False, **corner)
    return chart


def _thinned(rows: list[SizeFigures]) -> list[SizeFigures]:
    return [rows[index - 1] for index in np.unique(np.geomspace(1, len(rows), _POINTS_DRAWN).round().astype(int))]
