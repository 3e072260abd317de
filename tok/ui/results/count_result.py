"""A finished count."""

import streamlit as st

import tok
from tok.base.units import counted
from tok.charts import tables
from tok.charts.comparison_charts import document_lengths
from tok.options.measuring import CountOptions
from tok.studio.count_views import by_place
from tok.ui import view
from tok.ui.widgets import job_status, show
from tok.workspace import refs
from tok.workspace.jobs import Job


def result(job: Job) -> None:
    count = job_status.result(job, tok.Count)
    first = count.results[0]
    detail = f"{counted(first.documents, 'document')} in {counted(len(first.files), 'file')}"
    show.subtitle(f"Tokens in {refs.last_name(job.context['corpus'])}", detail)
    show.reading(count.skipped)
    left, right = st.columns([3, 2], gap="large")
    with left:
        folder, rows = by_place(count)
        show.table(rows, hide_index=False, column_config=show.numbers(*rows.columns))
        with st.container(horizontal=True, vertical_alignment="center"):
            show.small(f"Largest first{f', below {folder}' if folder else ''}.")
            show.download("CSV", lambda: tables.to_csv(count.to_frame()), "counts.csv")
    with right, show.errors():
        for each in count.results:
            show.subtitle(f"{each.tokens:,}", f"with {each.tokenizer}", show.palette().colour(each.tokenizer))
        _against_a_limit(count)
    if first.documents > 1 or (first.documents and first.fit):
        st.subheader("Will it fit?", anchor=False)
        st.html(tables.lengths_html(count.results, show.palette()))
        show.chart(document_lengths(count.results, show.palette()), "Document lengths")


def _against_a_limit(count: "tok.Count") -> None:
    typed = view.text("Limit", "limit", placeholder="a context window, such as 128k")
    if (limit := CountOptions.from_words({"limit": typed or None}).limit) is not None:
        excess = count.excess(limit)
        show.notice("warning" if excess else "success", excess or f"Within the limit of {limit:,}.")
