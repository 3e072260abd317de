"""Draws the histogram that shows where a model's under-trained tokens lie among the rest."""

from itertools import pairwise

import plotly.graph_objects as go

from tok.analysis.check.findings import Distances
from tok.charts.style import GREY, figure


def distances(histogram: Distances, colour: str) -> go.Figure:
    middles = [(low + high) / 2 for low, high in pairwise(histogram.edges)]
    bars = go.Bar(
        x=middles,
        y=histogram.counts,
        marker={"color": [colour if middle < histogram.threshold else GREY for middle in middles]},
        hovertemplate="%{y:,} tokens near %{x:.2f}<extra></extra>",
    )
    chart = figure([bars], "Cosine distance from tokens that never occur", "Tokens", height=280, bargap=0.05)
    chart.add_vline(histogram.threshold, line={"dash": "dash", "color": GREY}, annotation_text="← under-trained")
    chart.update_annotations(xanchor="right")
    return chart.update_yaxes(type="log", dtick=1)
