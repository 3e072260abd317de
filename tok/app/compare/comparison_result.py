"""Shows a finished comparison."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

import tok
from tok.analysis.measure.metrics import CAVEAT
from tok.app.compare import pair_result
from tok.app.jobs import freshness
from tok.app.widgets import job_status, show
from tok.app.widgets.links import link
from tok.base import encoding_path
from tok.base.units import counted, short
from tok.charts import report, tables
from tok.charts.comparison_charts import CAPTIONS, figures
from tok.requests.measuring import CompareRequest
from tok.workspace import refs
from tok.workspace.jobs import Job

_SPLIT_LABELS = {"all": "all text", "train": "the training text", "val": "the held-out text"}
_DOWNLOADS = {".html": "HTML report", ".csv": "CSV", ".json": "JSON"}


def result(job: Job) -> None:
    comparison = job_status.result(job, tok.Comparison)
    first = comparison.results[0]
    corpus = refs.last_name(job.corpus)
    scope = (
        f"Measured on {_SPLIT_LABELS[comparison.on]} of {corpus}: {counted(first.documents, 'document')}, "
        f"{short(first.bytes, 'B')}."
    )
    has_winner = not all(each.loses_text for each in comparison.results)
    show.notice("success" if has_winner else "info", f"{scope} {CAVEAT}", comparison.verdict)
    st.html(tables.key_figures_html(comparison, show.palette()))
    _actions(comparison, job)
    show.warnings(comparison.warnings)
    show.reading(comparison.skipped)
    _details(comparison)
    pair_result.differences(comparison, job)
    show.small(encoding_path.describe((each.tokenizer, each.encoding_path) for each in comparison.results))


def _actions(comparison: "tok.Comparison", job: Job) -> None:
    with st.container(horizontal=True):
        for suffix, label in _DOWNLOADS.items():
            show.download(label, partial(report.WRITERS[suffix], comparison), f"comparison{suffix}")
        best = _reference_of(comparison, job, comparison.best.tokenizer)
        check = partial(freshness.unchanged, best, comparison.best.sha256)
        link("Export with the best", "export", check=check, mode="Write shards", t=best, corpus=job.corpus)


def _details(comparison: "tok.Comparison") -> None:
    charts = figures(comparison, show.palette())
    compression, metrics, lengths, vocabulary = st.tabs(
        ["Compression", "All metrics", "Will it fit?", "Vocabulary use"]
    )
    with compression:
        _charts(charts, "Cost of each language", "Bytes per token", "By group")
    with metrics:
        st.html(tables.figures_html(comparison, show.palette()))
        if len(comparison.results[0].groups) > 1:
            st.subheader("By group", anchor=False)
            rows = tables.with_headers(comparison.to_frame(by_group=True)).round(3)
            show.table(rows, column_config=show.numbers("Documents", "Bytes", "Tokens"))
    with lengths:
        _lengths(comparison)
        _charts(charts, "Document lengths")
    with vocabulary:
        _charts(charts, "Token lengths", "Rank and frequency", "Vocabulary overlap")


def _reference_of(comparison: "tok.Comparison", job: Job, name: str) -> str:
    index = [each.tokenizer for each in comparison.results].index(name)
    return str(job.request(CompareRequest).tokenizers[index])


def _charts(charts: Mapping[str, object], *wanted: str) -> None:
    """Show those of the wanted charts that apply to this comparison, two to a row."""
    titles = [title for title in wanted if title in charts]
    for start in range(0, len(titles), 2):
        columns = st.columns(min(2, len(titles)), gap="large")
        for column, title in zip(columns, titles[start : start + 2], strict=False):
            with column, st.container(gap="xxsmall"):
                show.subtitle(title)
                show.small(CAPTIONS[title])
                show.chart(charts[title], title)


def _lengths(comparison: "tok.Comparison") -> None:
    first = comparison.results[0]
    if not first.lengths:
        show.small("This comparison has no document lengths.")
        return
    show.small("The lengths of all documents in tokens, with no special tokens added.")
    st.html(tables.lengths_html(comparison.results, show.palette()))
    if not first.fit:
        show.small("Give a sequence length under More options to see what it would cut, and lose to padding.")
