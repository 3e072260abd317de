"""Shows a finished count."""

import os
from dataclasses import replace

import streamlit as st

import tok
from tok.app.compare.count_tables import skipped_table, tokens_table
from tok.app.logic.field_names import in_app_words
from tok.app.state import fields
from tok.app.widgets import job_status, show
from tok.base.units import counted
from tok.charts import tables
from tok.charts.comparison_charts import document_lengths
from tok.options.measuring import CountOptions
from tok.workspace import refs
from tok.workspace.jobs import Job

_UNREAD_SHOWN = 3


def result(job: Job) -> None:
    count = job_status.result(job, tok.Count)
    first = count.results[0]
    detail = f"{counted(first.documents, 'document')} in {counted(len(first.files), 'file')}"
    show.subtitle(f"Tokens in {refs.last_name(job.corpus)}", detail)
    folder, rows = tokens_table(count)
    _warn_if_incomplete(count, folder)
    left, right = st.columns([3, 2], gap="large")
    with left:
        show.table(rows, hide_index=False, column_config=show.numbers(*rows.columns))
        with st.container(horizontal=True, vertical_alignment="center"):
            show.small(f"Largest first. The files are in {folder}" if folder else "Largest first.")
            show.download("CSV", lambda: tables.to_csv(count.to_frame()), "counts.csv")
    with right, show.errors():
        for each in count.results:
            total = f"{each.tokens:,}" if count.is_complete else f"At least {each.tokens:,}"
            show.subtitle(total, f"with {each.tokenizer}", show.palette().colour(each.tokenizer))
        _limit_check(count)
    _skipped(count, folder)
    if first.documents > 1 or (first.documents and first.fit):
        st.subheader("Will it fit?", anchor=False)
        st.html(tables.lengths_html(count.results, show.palette()))
        show.chart(document_lengths(count.results, show.palette()), "Document lengths")


def _warn_if_incomplete(count: "tok.Count", folder: str) -> None:
    if not count.is_complete:
        lines = [in_app_words(line) for line in count.unread(_UNREAD_SHOWN)]
        if folder:
            lines = [line.removeprefix(f"{folder}{os.sep}") for line in lines]
        show.notice("warning", "\n".join(lines), "Some text could not be read, and is not in the total")


def _skipped(count: "tok.Count", folder: str) -> None:
    if count.skipped.counts:
        with st.expander(f"What was left out ({sum(count.skipped.counts.values()):,})"):
            show.table(skipped_table(count, folder))
    show.reading(replace(count.skipped, counts={}))  # This leaves only the notes.


def _limit_check(count: "tok.Count") -> None:
    typed = fields.text("Check the total against a limit", "limit", placeholder="a context window, such as 128k")
    if (limit := CountOptions.from_words({"limit": typed or None}).limit) is not None:
        excess = count.excess(limit)
        show.notice("warning" if excess else "success", excess or f"Within the limit of {limit:,}.")
