"""Shows a sweep that trained its sizes, and how close a sweep's curves come to the bound."""

from collections.abc import Sequence

import streamlit as st

import tok
from tok.analysis.compare.result import Figures
from tok.analysis.measure.metrics import CAVEAT
from tok.analysis.sweep.curve import scope_of
from tok.app.state import fields
from tok.app.widgets import show
from tok.app.widgets.links import link
from tok.base.units import counted, signed_percent
from tok.charts import size_charts
from tok.charts.tables import to_csv
from tok.workspace import refs
from tok.workspace.jobs import Job


def draw(job: Job, sweep: "tok.Sweep", others: Sequence[Figures], bounded: "tok.Sweep | None") -> None:
    scope = scope_of(sweep, refs.last_name(job.corpus))
    show.subtitle(f"{counted(len(sweep.curves), 'method')} at {counted(len(sweep.sizes), 'size')}", scope)
    verdict = st.container()
    show.warnings(job.warnings())
    show.reading(sweep.skipped)

    left, right = st.columns([3, 2], gap="large")
    with left:
        show.chart(size_charts.methods(sweep, show.palette(), others), "curve")
    with right:
        sizes = [row.vocab_size for row in sweep.sizes]
        style = {"format_func": "{:,}".format, "required": True}
        size = fields.choice(st.segmented_control, "At the size", "size", sizes, sizes[-1], **style)
        rows = {curve.name: curve.sizes[sizes.index(size)] for curve in sweep.curves}
        best = max(sweep.curves, key=lambda curve: (not curve.loses_text, rows[curve.name].fair_bytes_per_token))
        best_figure = rows[best.name].fair_bytes_per_token
        show.table(
            [
                {
                    "Method": curve.label,
                    "Bytes per token": f"{rows[curve.name].fair_bytes_per_token:.3f}",
                    "Tokens vs. the best": signed_percent(best_figure / rows[curve.name].fair_bytes_per_token - 1),
                }
                for curve in sweep.curves
            ]
        )
        show.small(CAVEAT)
        if best.method:
            settings = {"method": best.method, "vocab_size": str(size), "pattern": sweep.settings["pattern"]}
            link(f"Train {best.method} at this size", "train", mode="New", corpus=job.corpus, **settings)
    if len(sweep.curves) > 1 and not best.loses_text:
        with verdict:
            show.notice("success", f"At {size:,}, {best.name} needs the fewest tokens of those that lose no text.")
    if len(sweep.group_bytes) > 1:
        show.subtitle("By group", f"bytes per token at {size:,}")
        show.chart(size_charts.methods_by_group(sweep, size, show.palette()), "groups")
    if bounded:
        bound(bounded, size)
    show.download("Download the curves as CSV", lambda: to_csv(sweep.to_frame()), "sizes.csv")


def bound(sweep: "tok.Sweep", near_size: int) -> None:
    """Draw a sweep that has the bound, with its verdict at the size that is nearest to the chosen one."""
    size = min((row.vocab_size for row in sweep.sizes), key=lambda size: max(size / near_size, near_size / size))
    with st.container(border=True):
        show.subtitle(
            "How close to the best possible?", "No algorithm that keeps the text can rise above the grey line."
        )
        show.notice("info", sweep.bound_verdict(size))
        show.chart(size_charts.methods(sweep, show.palette()), "bound")
        show.small(sweep.bound_note or "")
