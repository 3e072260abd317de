"""The figures of a comparison."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tok.analysis.comparison import Comparison
from tok.charts.palette import Palette
from tok.charts.style import SCALE, figure, plain, series


def figures(comparison: Comparison, palette: Palette) -> dict[str, go.Figure]:
    """By title, all that apply."""
    first, charts = comparison.results[0], {"Bytes a token": overall(comparison, palette)}
    if comparison.parallel is not None:
        charts["Premium"] = premium(comparison, palette)
    if len(first.groups) > 1:
        charts["By group"] = by_group(comparison)
    charts |= {
        "Token lengths": token_lengths(comparison, palette),
        "Rank and frequency": rank_frequency(comparison, palette),
    }
    if len(comparison.results) > 1:
        charts["Vocabulary overlap"] = overlap(comparison)
    return charts


def overall(comparison: Comparison, palette: Palette) -> go.Figure:
    results = comparison.results
    bars = go.Bar(
        x=[result.fair_bytes_per_token for result in results],
        y=[plain(result.tokenizer) for result in results],
        orientation="h",
        text=[f"{result.fair_bytes_per_token:.3f}" + result.caveat for result in results],
        textposition="outside",
        cliponaxis=False,
        marker={
            "color": [palette.colour(r.tokenizer) for r in results],
            "pattern_shape": ["/" if r.loses_text else "" for r in results],
        },
        hoverinfo="skip",
    )
    room = {"range": [0, 1.3 * max(result.fair_bytes_per_token for result in results)]}
    names = {"type": "category", "autorange": "reversed"}
    return figure(
        [bars], "bytes a token (higher is better)", "", height=130 + 46 * len(results), xaxis=room, yaxis=names
    )


def by_group(comparison: Comparison) -> go.Figure:
    groups = list(comparison.results[0].groups)
    values = [[result.groups[group].bytes_per_token for result in comparison.results] for group in groups]
    chart = _heat_map(values, groups, [result.label for result in comparison.results], ".2f", "bytes a token")
    # Losing text can give any figure, and must not set the scale.
    if honest := [group.bytes_per_token for r in comparison.results if not r.loses_text for group in r.groups.values()]:
        chart.update_traces(zmin=min(honest), zmax=max(honest))
    return chart


def overlap(comparison: Comparison) -> go.Figure:
    names = [result.tokenizer for result in comparison.results]
    return _heat_map(
        [[result.overlap[name] for name in names] for result in comparison.results], names, names, ".0%", "shared"
    )


def _heat_map(
    values: list[list[float]], rows: Sequence[str], columns: Sequence[str], number: str, unit: str
) -> go.Figure:
    cells = go.Heatmap(
        z=values,
        x=list(map(plain, columns)),
        y=list(map(plain, rows)),
        colorscale=SCALE,
        texttemplate=f"%{{z:{number}}}",
        hoverinfo="skip",
        xgap=3,
        ygap=3,
        colorbar={"title": {"text": unit, "side": "right"}, "thickness": 10, "tickformat": number},
    )
    x, y = {"type": "category", "side": "top"}, {"type": "category", "autorange": "reversed", "showgrid": False}
    return figure([cells], "", "", height=max(222, 90 + 32 * len(rows)), xaxis=x, yaxis=y)


def premium(comparison: Comparison, palette: Palette) -> go.Figure:
    first, traces = comparison.results[0].groups, []
    order = sorted(first, key=lambda name: first[name].premium or 0)
    for result in comparison.results:
        values = [result.groups[name].premium or 0 for name in order]
        intervals = [
            result.groups[name].premium_interval or (value, value) for name, value in zip(order, values, strict=True)
        ]
        errors = {
            "array": [high - value for (_, high), value in zip(intervals, values, strict=True)],
            "arrayminus": [value - low for (low, _), value in zip(intervals, values, strict=True)],
        }
        traces.append(
            go.Scatter(
                x=values,
                y=list(map(plain, order)),
                mode="markers",
                error_x=errors,
                marker_size=9,
                **series(result.tokenizer, palette) | {"name": plain(result.label)},
            )
        )
    names = {"type": "category", "autorange": "reversed"}
    title = f"tokens ÷ those of {plain(comparison.parallel or '')}"
    return figure(traces, title, "", height=130 + 26 * len(order), yaxis=names, showlegend=True)


def token_lengths(comparison: Comparison, palette: Palette) -> go.Figure:
    traces = [
        go.Scatter(
            x=list(range(1, len(result.token_lengths) + 1)),
            y=result.token_lengths,
            mode="lines+markers",
            **series(result.tokenizer, palette),
        )
        for result in comparison.results
    ]
    return figure(
        traces,
        "bytes (the last point holds all longer tokens)",
        "share of tokens",
        yaxis_tickformat=".0%",
        showlegend=True,
    )


def rank_frequency(comparison: Comparison, palette: Palette) -> go.Figure:
    traces = [
        go.Scatter(
            x=[rank for rank, _ in r.rank_frequency],
            y=[share for _, share in r.rank_frequency],
            mode="lines",
            **series(r.tokenizer, palette),
        )
        for r in comparison.results
    ]
    log = {"type": "log", "dtick": 1}
    return figure(
        traces, "rank", "share of tokens", xaxis=log, yaxis=log | {"exponentformat": "power"}, showlegend=True
    )
