"""A finished comparison."""

from functools import partial

import streamlit as st

import tok
from tok.analysis.metrics import CAVEAT, DEFINITIONS
from tok.base import encoding_path
from tok.base.units import counted, short
from tok.charts import report, tables
from tok.charts.comparison_charts import EXPLAINED, figures
from tok.studio import freshness
from tok.ui.results import pair_result
from tok.ui.widgets import job_status, show
from tok.ui.widgets.links import link
from tok.workspace import refs
from tok.workspace.jobs import Job

_SIDES = {"all": "all text", "train": "the training text", "val": "the held-out text"}
_DOWNLOADS = {".html": "HTML report", ".csv": "CSV", ".json": "JSON"}


def result(job: Job) -> None:
    comparison = job_status.result(job, tok.Comparison)
    first, corpus = comparison.results[0], refs.last_name(job.context["corpus"])
    scope = (
        f"Measured on {_SIDES[comparison.on]} of {corpus}: {counted(first.documents, 'document')}, "
        f"{short(first.bytes, 'B')}."
    )
    has_winner = not all(each.loses_text for each in comparison.results)
    show.notice("success" if has_winner else "info", f"{scope} {CAVEAT}", comparison.verdict)
    show.warnings(comparison.warnings)
    show.reading(comparison.skipped)
    show.small(encoding_path.describe((each.tokenizer, each.encoding_path) for each in comparison.results))
    charts = list(figures(comparison, show.palette()).items())
    lead = 2 if len(first.groups) > 1 else 1
    _charts(charts[:lead])
    st.html(tables.figures_html(comparison, show.palette()))
    _charts(charts[lead:])
    if len(first.groups) > 1:
        with st.expander("Every figure by group", icon=":material/table:"):
            show.table(comparison.to_frame(by_group=True))
    _lengths(comparison)
    pair_result.differences(comparison, job)
    with st.container(horizontal=True):
        for suffix, label in _DOWNLOADS.items():
            show.download(label, partial(report.WRITERS[suffix], comparison), f"comparison{suffix}")
        best = _picked_name(comparison, job, comparison.best.tokenizer)
        check = partial(freshness.unchanged, best, comparison.best.sha256)
        link("Export with the best", "export", check=check, mode="Write shards", t=best, corpus=job.context["corpus"])
    show.small("The camera on a figure saves it as SVG.")


def _picked_name(comparison: "tok.Comparison", job: Job, name: str) -> str:
    return job.context["tokenizers"][[each.tokenizer for each in comparison.results].index(name)]


def _charts(charts: list[tuple[str, object]]) -> None:
    for start in range(0, len(charts), 2):
        columns = st.columns(min(2, len(charts)), gap="large")
        for column, (title, figure) in zip(columns, charts[start : start + 2], strict=False):
            with column:
                st.subheader(title, anchor=False, help=DEFINITIONS.get(EXPLAINED.get(title, "")))
                show.chart(figure, title)


def _lengths(comparison: "tok.Comparison") -> None:
    if (first := comparison.results[0]).lengths:
        st.subheader("Will it fit?", anchor=False, help="Exact, over every document, with no special tokens added.")
        st.html(tables.lengths_html(comparison.results, show.palette()))
        if not first.fit:
            show.small("Give a sequence length under More options to see what it would cut, and lose to padding.")
