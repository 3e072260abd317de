"""A check's findings, each with its tokens and what to do."""

from functools import partial
from typing import Any

import streamlit as st

import tok
from tok.analysis.check.findings import SEVERITIES, Finding
from tok.analysis.vocab import token_table
from tok.analysis.vocab.listing import rows_of
from tok.app.filters import as_csv
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.links import link
from tok.base.messages import Wording, quoted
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
# A finding's heading, where its code would not do.
_TOPICS = {
    "few-documents": "Tokens from few documents",
    "id-gaps": "Gaps in the ids",
    "llama-cpp": "llama.cpp",
    "normalises": "Normalisation",
    "secret-like": "Possible secrets",
    "special-in-text": "Special tokens in text",
    "uint16": "Size of an id",
    "under-trained": "Under-trained tokens",
    "unreachable": "Unreachable tokens",
    "unused": "Unused tokens",
}


def result(job: Job) -> None:
    request = job.request(CheckRequest)
    health, name = job_status.result(job, tok.Health), refs.last_name(str(request.tokenizer))
    against = [refs.last_name(job.corpus), request.options.model]
    colour = show.palette().colour(name)
    found = {severity: [each for each in health.findings if each.severity == severity] for severity in SEVERITIES}
    verdict = f"{name}: {counted(len(found['error']), 'error')} and {counted(len(found['warning']), 'warning')}"
    tone: show.Tone = "error" if found["error"] else "warning" if found["warning"] else "success"
    show.notice(tone, f"Checked against {' and '.join(filter(None, against))}.", verdict)
    for severity, findings in found.items():
        if findings:
            show.subtitle(*_SECTIONS[severity])
            with st.container(gap="xxsmall", key=f"findings-{severity}"):
                for finding in findings:
                    notice(finding)
                    if finding.code == "under-trained" and health.distances:
                        show.chart(distances(health.distances, colour), "distances")
                    if finding.ids and not refs.is_gone(str(request.tokenizer)):
                        _tokens(finding, job)


def notice(finding: Finding) -> None:
    topic = _TOPICS.get(finding.code, finding.code.replace("-", " ").capitalize())
    show.notice(finding.severity, Wording(f"{finding.message}\n{quoted(finding.advice)}".strip()), topic)  # type: ignore[arg-type]


def _tokens(finding: Finding, job: Job) -> None:
    ref, label = str(job.request(CheckRequest).tokenizer), f"Show {counted(len(finding.ids), 'token')}"
    with (expander := st.expander(label, key=f"tokens-of-{finding.code}", on_change="rerun", type="compact")):
        if not expander.open:
            return
        rows = rows_of(pickers.load(ref), finding.ids)
        show.table(rows.drop(columns=token_table.UNSHOWN_COLUMNS))
        with st.container(horizontal=True):
            show.download("CSV", partial(as_csv, rows), f"{finding.code}.csv", key=finding.code)
            if finding.code in _REMOVABLE:
                asked: dict[str, Any] = {"corpus": job.corpus, "remove_ids": ",".join(map(str, finding.ids))}
                link(f"Prune the {finding.code} tokens", "train", mode="Prune", t=ref, more="True", **asked)
