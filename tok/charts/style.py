"""What all charts share. Colour is never the only sign: series also differ in marker, dash or label."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

from tok.charts.palette import Palette, colour_in

MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross", "pentagon", "hexagram")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
GREY = "#8A91A3"
SCALE = [[0, "#F3F6FF"], [1, "#7C98F2"]]  # light enough for one colour of text on all of it
ON_SCALE = "#14171F"


def plain(text: str) -> str:
    """Plotly reads tags and entities in labels, and TeX between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def series(name: str, palette: Palette) -> dict[str, Any]:
    """A tokenizer's line and marker."""
    return look(palette.slot(name)) | {"name": plain(name)}


def look(slot: int) -> dict[str, Any]:
    colour, lap = colour_in(slot), slot // len(MARKERS)  # a marker comes round again with another dash
    return {
        "line": {"color": colour, "dash": DASHES[(slot + lap) % len(DASHES)]},
        "marker": {"color": colour, "symbol": MARKERS[slot % len(MARKERS)]},
    }


def figure(traces: list[Any], x: str, y: str, *, height: int = 340, **layout: Any) -> go.Figure:
    chart = go.Figure(traces)
    chart.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        xaxis={"title": x, "automargin": True},
        yaxis={"title": y, "automargin": True},
    )
    return chart.update_layout(**layout)


def config(file_name: str) -> dict[str, Any]:
    """One button, which saves the figure as SVG."""
    return {
        "displaylogo": False,
        "displayModeBar": True,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg", "filename": file_name},
    }


def line(x: Iterable[float], y: Iterable[float], mode: str = "lines", **look: Any) -> go.Scatter:
    return go.Scatter(x=list(x), y=list(y), mode=mode, **look)


def point(x: float, y: float, mode: str = "markers", **look: Any) -> go.Scatter:
    return line([x], [y], mode, **look)


def bold(colour: str) -> dict[str, Any]:
    return {"color": colour, "width": 3}
