"""Draws charts against vocabulary size: those of a sweep, of `choose`, and of an extended tokenizer."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tok.analysis.compare.result import Figures
from tok.analysis.measure.metrics import SPLIT_TEXTS, ratio
from tok.analysis.sweep.curve import SizeFigures, Sweep
from tok.analysis.sweep.size_advice import Advice
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.charts.palette import Palette
from tok.charts.style import GREY, bold, escape_label, figure, line, point, series_style, slot_style
from tok.choosing.result import Choice

_POINTS_DRAWN = 160
_GROUPS_DRAWN = 20
_MAX_COST_DRAWN = 0.6
_BAR_PATTERNS = ("", "/", ".", "x", "-", "|")


def curve(sweep: Sweep, others: Sequence[Figures], chosen: SizeFigures, palette: Palette) -> go.Figure:
    """Draw bytes per token against vocabulary size, with other tokenizers as points."""
    rows = _thinned(sweep.sizes)
    colour = palette.colour(sweep.tokenizer)
    mode = "lines+markers" if sweep.why_reencoded else "lines"
    sizes = [row.vocab_size for row in rows]
    measured = [row.fair_bytes_per_token for row in rows]
    traces = [line(sizes, measured, mode, name=SPLIT_TEXTS[sweep.on], line=bold(colour))]
    if on_training_text := [row.train_bytes_per_token for row in rows if row.train_bytes_per_token is not None]:
        traces.append(
            line(sizes, on_training_text, mode, name=SPLIT_TEXTS["train"], line={"color": GREY, "dash": "dash"})
        )
    traces += [_dot(other, palette) for other in others]
    ring = {"size": 16, "symbol": "circle-open-dot", "color": colour, "line_width": 3}
    traces.append(point(chosen.vocab_size, chosen.fair_bytes_per_token, name="chosen size", marker=ring))
    largest = max([sizes[-1], *(other.vocab_size for other in others)])
    return _size_figure(traces, "bytes per token", largest)


def _dot(other: Figures, palette: Palette) -> go.Scatter:
    dot = point(other.vocab_size, other.fair_bytes_per_token, "markers+text", **series_style(other.tokenizer, palette))
    return dot.update(text=[escape_label(other.label)], textposition="bottom center", marker_size=11, showlegend=False)


def methods(sweep: Sweep, palette: Palette, others: Sequence[Figures] = ()) -> go.Figure:
    """Draw each of a sweep's curves, under the bound if it has one. The bound is on tokens as they are, unweighted."""
    sizes = [row.vocab_size for row in sweep.sizes]
    traces = []
    for each in sweep.all_curves:
        values = (row.bytes_per_token if sweep.bound_note else row.fair_bytes_per_token for row in each.sizes)
        style = series_style(each.name, palette) | {"name": escape_label(each.label)}
        traces.append(line(sizes, values, "lines+markers", **style))
    if sweep.bound_note:
        highest = (ratio(sweep.bytes, row.min_tokens or 0) for row in sweep.sizes)
        style = {"line": bold(GREY), "marker": {"symbol": "line-ew-open", "size": 12}}
        traces.append(line(sizes, highest, "lines+markers", name="the bound", **style))
    traces += [_dot(other, palette) for other in others]
    return _size_figure(traces, "bytes per token", max([*sizes, *(other.vocab_size for other in others)]))


def methods_by_group(sweep: Sweep, size: int, palette: Palette) -> go.Figure:
    """Draw a bar for each curve and group, at one size."""
    groups = _largest_groups(sweep)
    bars: list[go.Bar] = []
    for each in sweep.curves:
        row = next(row for row in each.sizes if row.vocab_size == size)
        values = [ratio(sweep.group_bytes[group], row.groups[group]) for group in groups]
        marker = {"color": palette.colour(each.name), "pattern_shape": _BAR_PATTERNS[len(bars) % len(_BAR_PATTERNS)]}
        bars.append(go.Bar(x=list(map(escape_label, groups)), y=values, name=escape_label(each.label), marker=marker))
    return figure(bars, "", "bytes per token", showlegend=True, xaxis_type="category")


def _largest_groups(sweep: Sweep) -> list[str]:
    return sorted(sorted(sweep.group_bytes, key=lambda name: -sweep.group_bytes[name])[:_GROUPS_DRAWN])


def curves_by_group(sweep: Sweep, chosen: SizeFigures) -> go.Figure:
    rows = _thinned(sweep.sizes)
    traces = []
    for slot, name in enumerate(_largest_groups(sweep)):
        values = (ratio(sweep.group_bytes[name], row.groups[name]) for row in rows)
        traces.append(line((row.vocab_size for row in rows), values, name=escape_label(name), **slot_style(slot)))
    chart = _size_figure(traces, "bytes per token", rows[-1].vocab_size)
    return chart.add_vline(chosen.vocab_size, line={"color": GREY, "width": 1})


def cost(advice: Advice, colour: str) -> go.Figure:
    """Draw the training compute at each size, relative to the cheapest size."""
    costs = dict(advice.costs)
    extra = {size: value / costs[advice.cheapest] - 1 for size, value in costs.items()}
    traces = [line(extra, extra.values(), name="compute at each size", line=bold(colour))]
    if advice.recommended is not None:
        for size, name, symbol in (advice.recommended, "recommended", "star"), (advice.cheapest, "least compute", "x"):
            traces.append(point(size, extra[size], name=name, marker={"size": 13, "symbol": symbol, "color": GREY}))
    chart = _size_figure(traces, "extra training compute", max(costs), height=320)
    return chart.update_yaxes(tickformat="+.0%", range=[-0.02, min(0.5, max(extra.values()) + 0.02)])


def costs(choice: Choice, palette: Palette) -> go.Figure:
    """Draw each candidate's cost curve relative to the choice, with a marker at the size at which it competes."""

    def relative(absolute_cost: float) -> float:
        return absolute_cost / choice.chosen.cost - 1

    smallest_size = choice.chosen.vocab_size / 8  # Far below this, the costs would dwarf the differences that matter.
    label_positions = cycle(("top left", "bottom left"))  # Labels at the chart's edge share one line.
    traces = []
    heights = []
    for candidate in choice.candidates:
        name = escape_label(candidate.tokenizer)
        style = series_style(candidate.tokenizer, palette) | {"legendgroup": name}
        by_size = {
            size: relative(choice.model.cost(size, bytes_per_token))
            for size, bytes_per_token in candidate.curve
            if size >= smallest_size
        }
        traces.append(line(by_size, by_size.values(), showlegend=False, **style))

        extra = relative(candidate.cost)
        height = min(extra, _MAX_COST_DRAWN)  # An outlier is drawn at the edge, so that it does not flatten the others.
        dot = point(candidate.vocab_size, height, **style)
        if extra > _MAX_COST_DRAWN:
            label = f"{name} ↑ {extra:+.0%}"
            dot.update(mode="markers+text", text=[label], textposition=next(label_positions), hoverinfo="text")
        elif candidate is choice.chosen:
            dot.update(mode="markers+text", text=["chosen"], textposition="middle right")
        dot.update(marker_size=16 if candidate is choice.chosen else 10)
        traces.append(dot)
        heights.append(height)
    largest_size = max(candidate.curve[-1][0] for candidate in choice.candidates)
    chart = _size_figure(traces, "extra training compute", largest_size)
    return chart.update_yaxes(tickformat="+.0%", range=[min(heights) - 0.05, max(0.3, max(heights) * 1.15)])


def gain(points: Sequence[Mapping[str, float]], colour: str) -> go.Figure:
    """Draw the share of tokens that is saved against the number of tokens added."""
    saved = [-each.get("change", ratio(each["tokens"], points[0]["tokens"]) - 1) for each in points]
    trace = line((each["added"] for each in points), saved, line=bold(colour))
    return figure([trace], "tokens added", "fewer tokens needed", height=300, yaxis_tickformat=".0%")


def _size_figure(traces: list[Any], y_title: str, largest: int, height: int = 360) -> go.Figure:
    ticks = [1 << power for power in range(8, 22)]
    axis = {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,}" for tick in ticks]}
    chart = figure(traces, "vocabulary size", y_title, height=height, xaxis=axis, showlegend=True)
    if largest > UINT16_VOCAB_SIZE / 4:
        chart.add_vline(UINT16_VOCAB_SIZE, line={"color": GREY, "dash": "dot", "width": 1})
        corner = {"x": math.log10(UINT16_VOCAB_SIZE), "y": 0, "yref": "paper", "xanchor": "right", "yanchor": "bottom"}
        chart.add_annotation(text="largest size for 16-bit ids", showarrow=False, **corner)
    return chart


def _thinned(rows: list[SizeFigures]) -> list[SizeFigures]:
    """Keep only as many rows as a chart needs, evenly spaced on a logarithmic axis."""
    row_numbers = np.geomspace(1, len(rows), _POINTS_DRAWN).round().astype(int)
    return [rows[number - 1] for number in np.unique(row_numbers)]
