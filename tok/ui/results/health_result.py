"""A check's findings, each with its tokens and what to do."""

from functools import partial

import streamlit as st

import tok
from tok.analysis import token_table
from tok.analysis.health.findings import Finding
from tok.analysis.listing import rows_of
from tok.base.units import counted
from tok.charts.health_charts import distances
from tok.studio.vocabulary_views import as_csv
from tok.ui.widgets import job_status, pickers, show
from tok.ui.widgets.links import link
from tok.workspace import refs
from tok.workspace.jobs import Job

_REMOVABLE = ("few-documents", "secret-like", "under-trained")


def result(job: Job) -> None:
    health, name = job_status.result(job, tok.Health), refs.last_name(job.context["tokenizer"])
    against = [refs.last_name(job.context["corpus"]), job.context["model"]]
    colour = show.palette().colour(name)
    show.subtitle(name, f"checked against {' and '.join(filter(None, against))}", colour)
    if all(finding.severity == "info" for finding in health.findings):
        show.notice("success", "No errors or warnings.")
    for finding in health.findings:
        with st.container(gap="xxsmall"):
            notice(finding)
            if finding.code == "under-trained" and health.distances:
                show.chart(distances(health.distances, colour), "distances")
            if finding.ids and not refs.is_gone(job.context["tokenizer"]):
                _tokens(finding, job)


def notice(finding: Finding) -> None:
    show.notice(finding.severity, f"{finding.message}\n{finding.advice}".strip())  # type: ignore[arg-type]


def _tokens(finding: Finding, job: Job) -> None:
    ref, label = job.context["tokenizer"], f"{counted(len(finding.ids), 'token')}: {finding.code}"
    with (expander := st.expander(label, on_change="rerun")):
        if not expander.open:
            return
        rows = rows_of(pickers.load(ref), finding.ids)
        show.table(rows.drop(columns=token_table.UNSHOWN_COLUMNS))
        with st.container(horizontal=True):
            show.download("CSV", partial(as_csv, rows), f"{finding.code}.csv", key=finding.code)
            if finding.code in _REMOVABLE:
                asked = {"corpus": job.context["corpus"], "remove_ids": ",".join(map(str, finding.ids))}
                link(f"Prune the {finding.code} tokens", "train", mode="Prune", t=ref, more="True", **asked)
