"""Holds the style that all charts share. Series never differ by colour alone, but also by marker, dash or label."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

from tok.charts.palette import Palette, slot_colour

MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross", "pentagon", "hexagram")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
GREY = "#8A91A3"
SCALE = [[0, "#F3F6FF"], [1, "#7C98F2"]]  # One colour of text is readable on all of this scale.
ON_SCALE = "#14171F"


def escape_label(text: str) -> str:
    """Escape a user's text, since Plotly reads tags and entities in labels, and TeX between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def series_style(name: str, palette: Palette) -> dict[str, Any]:
    """Return the name, line and marker of a tokenizer's series."""
    return slot_style(palette.slot(name)) | {"name": escape_label(name)}


def slot_style(slot: int) -> dict[str, Any]:
    colour = slot_colour(slot)
    lap = slot // len(MARKERS)  # When a marker is used again, it gets another dash.
    return {
        "line": {"color": colour, "dash": DASHES[(slot + lap) % len(DASHES)]},
        "marker": {"color": colour, "symbol": MARKERS[slot % len(MARKERS)]},
    }


def figure(traces: list[Any], x_title: str, y_title: str, *, height: int = 340, **layout: Any) -> go.Figure:
    chart = go.Figure(traces)
    chart.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        xaxis={"title": x_title, "automargin": True},
        yaxis={"title": y_title, "automargin": True},
    )
    return chart.update_layout(**layout)


def config(file_name: str) -> dict[str, Any]:
    """Return a Plotly configuration with one button, which saves the chart as SVG."""
    return {
        "displaylogo": False,
        "displayModeBar": True,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg", "filename": file_name},
    }


def line(x: Iterable[float], y: Iterable[float], mode: str = "lines", **style: Any) -> go.Scatter:
    return go.Scatter(x=list(x), y=list(y), mode=mode, **style)


def point(x: float, y: float, mode: str = "markers", **style: Any) -> go.Scatter:
    return line([x], [y], mode, **style)


def bold(colour: str) -> dict[str, Any]:
    return {"color": colour, "width": 3}
