"""Shows a finished check: each finding, with its tokens and what to do about it."""

from functools import partial
from typing import Any

import streamlit as st

import tok
from tok.analysis.check.findings import SEVERITIES, Finding
from tok.analysis.vocab import token_table
from tok.analysis.vocab.listing import rows_of
from tok.app.vocabulary.listing_data import as_csv
from tok.app.widgets import findings, job_status, pickers, show
from tok.app.widgets.links import link
from tok.base.units import counted
from tok.charts.check_chart import distances
from tok.requests.vocabulary import CheckRequest
from tok.workspace import refs
from tok.workspace.jobs import Job

_REMOVABLE = ("few-documents", "secret-like", "under-trained")
_SECTIONS = {
    "error": ("Errors", "Text is lost, or ids clash."),
    "warning": ("Warnings", "These may cause trouble in training or in use."),
    "info": ("Notes", "Facts about this tokenizer."),
}


def result(job: Job) -> None:
    request = job.request(CheckRequest)
    health = job_status.result(job, tok.Health)
    ref = str(request.tokenizer)
    name = refs.last_name(ref)
    colour = show.palette().colour(name)
    by_severity = {severity: [each for each in health.findings if each.severity == severity] for severity in SEVERITIES}

    errors, warnings = len(by_severity["error"]), len(by_severity["warning"])
    tone: show.Tone = "success"
    if errors:
        tone = "error"
    elif warnings:
        tone = "warning"
    against = " and ".join(filter(None, [refs.last_name(job.corpus), request.options.model]))
    verdict = f"{name}: {counted(errors, 'error')} and {counted(warnings, 'warning')}"
    show.notice(tone, f"Checked against {against}.", verdict)

    for severity, section in by_severity.items():
        if not section:
            continue
        show.subtitle(*_SECTIONS[severity])
        with st.container(gap="xxsmall", key=f"findings-{severity}"):
            for finding in section:
                findings.notice(finding)
                if finding.code == "under-trained" and health.distances:
                    show.chart(distances(health.distances, colour), "distances")
                if finding.ids and not refs.is_gone(ref):
                    _tokens(finding, ref, job.corpus)


def _tokens(finding: Finding, ref: str, corpus: str) -> None:
    label = f"Show {counted(len(finding.ids), 'token')}"
    expander = st.expander(label, key=f"tokens-of-{finding.code}", on_change="rerun", type="compact")
    with expander:
        if not expander.open:
            return
        rows = rows_of(pickers.load(ref), finding.ids)
        show.table(rows.drop(columns=token_table.UNSHOWN_COLUMNS))
        with st.container(horizontal=True):
            show.download("CSV", partial(as_csv, rows), f"{finding.code}.csv", key=finding.code)
            if finding.code in _REMOVABLE:
                asked: dict[str, Any] = {"corpus": corpus, "remove_ids": ",".join(map(str, finding.ids))}
                link(f"Prune the {finding.code} tokens", "train", mode="Prune", t=ref, more="True", **asked)
