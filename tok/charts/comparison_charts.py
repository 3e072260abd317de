"""Draws the charts of a comparison."""

import numpy as np
import plotly.graph_objects as go

from tok.analysis.compare.result import Comparison
from tok.charts.palette import Palette
from tok.charts.style import GREY, ON_SCALE, SCALE, escape_label, figure, line, series_style
from tok.charts.tables import Results

# These say how to read each chart, by its title.
CAPTIONS = {
    "Bytes per token": "How much text one token holds, on average. A longer bar means fewer tokens for the same text.",
    "Cost of each language": (
        "The tokens that a language needs, as a multiple of what the reference language needs for the same lines. "
        "Whiskers are 95% intervals."
    ),
    "By group": "Bytes per token in each group of the corpus. Darker is better.",
    "Token lengths": "The share of the text's tokens that have each length.",
    "Rank and frequency": "How often each token is used, from the most used on the left to the least used.",
    "Document lengths": "How many documents have each length in tokens.",
    "Vocabulary overlap": "Of the tokens that either vocabulary has, the share that both have.",
}
_HATCHES = ("", "/", ".", "x", "-")
_CATEGORY_ROWS = {"type": "category", "autorange": "reversed"}


def figures(comparison: Comparison, palette: Palette) -> dict[str, go.Figure]:
    """Return every chart that applies to this comparison, by its title."""
    first = comparison.results[0]
    charts = {"Bytes per token": overall(comparison, palette)}
    if comparison.parallel is not None:
        charts["Cost of each language"] = premium(comparison, palette)
    if len(first.groups) > 1:
        charts["By group"] = by_group(comparison)
    charts["Token lengths"] = token_lengths(comparison, palette)
    charts["Rank and frequency"] = rank_frequency(comparison, palette)
    if first.lengths:
        charts["Document lengths"] = document_lengths(comparison.results, palette)
    if len(comparison.results) > 1:
        charts["Vocabulary overlap"] = overlap(comparison)
    return charts


def overall(comparison: Comparison, palette: Palette) -> go.Figure:
    results = comparison.results
    bars = go.Bar(
        x=[result.fair_bytes_per_token for result in results],
        y=[escape_label(result.tokenizer) for result in results],
        orientation="h",
        text=[f"{result.fair_bytes_per_token:.3f}" + result.caveat for result in results],
        textposition="outside",
        cliponaxis=False,
        marker_color=[palette.colour(result.tokenizer) for result in results],
        marker_pattern_shape=["/" if result.loses_text else "" for result in results],
        hoverinfo="skip",
    )
    x_axis = {"range": [0, 1.3 * max(result.fair_bytes_per_token for result in results)]}
    height = 130 + 46 * len(results)
    return figure([bars], "bytes per token (higher is better)", "", height=height, xaxis=x_axis, yaxis=_CATEGORY_ROWS)


def by_group(comparison: Comparison) -> go.Figure:
    groups = list(comparison.results[0].groups)
    values = [[result.groups[group].bytes_per_token for result in comparison.results] for group in groups]
    chart = _heat_map(values, groups, [result.label for result in comparison.results], ".2f", "bytes per token")
    # A tokenizer that loses text can reach any figure, so it must not set the colour scale.
    lossless = [result for result in comparison.results if not result.loses_text]
    scale = [group.bytes_per_token for result in lossless for group in result.groups.values()]
    if scale:
        chart.update_traces(zmin=min(scale), zmax=max(scale))
    return chart


def overlap(comparison: Comparison) -> go.Figure:
    names = [result.tokenizer for result in comparison.results]
    shares = [[result.overlap[name] for name in names] for result in comparison.results]
    return _heat_map(shares, names, names, ".0%", "shared")


def _heat_map(
    values: list[list[float]], rows: list[str], columns: list[str], number_format: str, unit: str
) -> go.Figure:
    cells = go.Heatmap(
        z=values,
        x=list(map(escape_label, columns)),
        y=list(map(escape_label, rows)),
        colorscale=SCALE,
        texttemplate=f"%{{z:{number_format}}}",
        textfont_color=ON_SCALE,
        hoverinfo="skip",
        xgap=3,
        ygap=3,
        colorbar={"title": {"text": unit, "side": "right"}, "thickness": 10, "tickformat": number_format},
    )
    x_axis = {"type": "category", "side": "top"}
    y_axis = _CATEGORY_ROWS | {"showgrid": False}
    return figure([cells], "", "", height=max(222, 90 + 32 * len(rows)), xaxis=x_axis, yaxis=y_axis)


def premium(comparison: Comparison, palette: Palette) -> go.Figure:
    """Draw the tokens that each language needs as a multiple of the reference language's, with 95% intervals."""
    first = comparison.results[0].groups
    order = sorted(first, key=lambda name: first[name].premium or 0)
    traces = []
    for result in comparison.results:
        groups = [result.groups[name] for name in order]
        values = np.array([group.premium or 0 for group in groups])
        intervals = [group.premium_interval or (value, value) for group, value in zip(groups, values, strict=True)]
        low, high = np.array(intervals).T
        errors = {"array": (high - values).tolist(), "arrayminus": (values - low).tolist()}
        bars = go.Bar(
            x=list(map(escape_label, order)),
            y=values.tolist(),
            error_y=errors | {"color": GREY, "thickness": 1, "width": 2},
            name=escape_label(result.label),
            marker=_bar_style(result.tokenizer, palette),
            hovertemplate="%{x}: %{y:.2f}×",
        )
        traces.append(bars)
    title = f"tokens, as a multiple of {escape_label(comparison.parallel or '')}"
    return figure(traces, "", title, xaxis_type="category", yaxis_ticksuffix="×", showlegend=True)


def _bar_style(name: str, palette: Palette) -> dict[str, object]:
    """Draw the hatching over the colour, so that a tokenizer looks the same as in the other charts."""
    hatching = {"shape": _HATCHES[palette.slot(name) % len(_HATCHES)], "fillmode": "overlay"}
    return {"color": palette.colour(name), "pattern": hatching}


def token_lengths(comparison: Comparison, palette: Palette) -> go.Figure:
    traces = []
    for result in comparison.results:
        lengths = range(1, len(result.token_lengths) + 1)
        traces.append(line(lengths, result.token_lengths, "lines+markers", **series_style(result.tokenizer, palette)))
    x_title = "token length in bytes (the last point includes longer ones)"
    return figure(traces, x_title, "share of tokens", yaxis_tickformat=".0%", showlegend=True)


def document_lengths(results: Results, palette: Palette) -> go.Figure:
    histograms = {}
    for result in results:
        if result.lengths:
            histograms[result.tokenizer] = {each.most: each.documents for each in result.lengths.histogram}
    ends = sorted(set().union(*histograms.values()))
    traces = [
        go.Bar(
            x=[f"≤ {end:,}" for end in ends],
            y=[histogram.get(end, 0) for end in ends],
            name=escape_label(name),
            marker=_bar_style(name, palette),
        )
        for name, histogram in histograms.items()
    ]
    return figure(traces, "document length in tokens", "documents", showlegend=True)


def rank_frequency(comparison: Comparison, palette: Palette) -> go.Figure:
    shares = {result.tokenizer: dict(result.rank_frequency) for result in comparison.results}
    traces = [line(by_rank, by_rank.values(), **series_style(name, palette)) for name, by_rank in shares.items()]
    log = {"type": "log", "dtick": 1, "exponentformat": "power"}
    return figure(
        traces, "rank by use (1 is the most used token)", "share of tokens", xaxis=log, yaxis=log, showlegend=True
    )
