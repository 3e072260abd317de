"""A page's job, from its start to its result."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from tok.app import navigation
from tok.app.jobs import submit
from tok.app.state import view
from tok.app.widgets import show
from tok.base.errors import listed
from tok.base.files import to_record
from tok.base.messages import Wording, quoted
from tok.base.units import duration, short
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job

Record = TypeVar("Record")

_POLL_SECONDS = 0.5
_ENDINGS = {
    "cancelled": "You cancelled this job.",
    "interrupted": "This job stopped without finishing: its process was killed, or the machine restarted.",
}


def named(kind: str) -> Job | None:
    job = jobs.get(view.get("job", ""))
    return job if job and job.kind == kind else None


def current(kind: str) -> Job | None:
    """Return the page's job, unless the fields drawn so far have changed since it started."""
    job = named(kind) or (None if view.get("job") else jobs.newest(kind))
    return job if job and not _changed_fields(job) else None


def _changed_fields(job: Job) -> list[str]:
    return view.changed_since(job.context.view or {})


def outcome(kind: str, show_result: Callable[[Job], None], empty_title: str, empty_advice: str) -> None:
    """Of the job in the view, else of the page's newest."""
    with st.container(key="outcome"):
        _outcome(kind, show_result, empty_title, empty_advice)


def _outcome(kind: str, show_result: Callable[[Job], None], empty_title: str, empty_advice: str) -> None:
    if view.get("job") and not jobs.get(view.get("job")):
        show.empty(jobs.DELETED, "The Library lists the jobs that are left.")
    elif job := named(kind) or jobs.newest(kind):
        view.put("job", job.id)
        if changed := _changed_fields(job):
            _mark_as_earlier(job, changed)
        elif job.made and job.base_tokenizer:  # the form goes on showing the tokenizer that it started from
            navigation.follow("tokenizer", job.made)
        if job.finished_steps and not job.is_active:
            _finished(job, show_result)
        status(job)
    else:
        show.empty(empty_title, empty_advice)


def _mark_as_earlier(job: Job, changed: list[str]) -> None:
    title = "This job runs with earlier settings" if job.is_active else "This result is for earlier settings"
    with st.container(horizontal=True, vertical_alignment="center", key="earlier"):
        show.notice("warning", f"Changed since: {listed((f'“{label}”' for label in changed), 5)}.", title)
        if job.context.view is not None and st.button("Restore its settings", icon=":material/undo:"):
            view.replace(job.context.view | {"job": [job.id]})
            st.rerun()


def _finished(job: Job, show_result: Callable[[Job], None]) -> None:
    """Show a result, and whatever else its job said, so that nothing is only in the log."""
    above = st.container()
    with show.collected() as shown, show.errors():
        if changes := list(dict.fromkeys(filter(None, map(refs.what_became_of, job.references)))):
            show.notice("info", " ".join(changes))
        show_result(job)
    said = "\n".join(shown)
    with above:
        show.warnings(warning for warning in job.warnings() if warning not in said)
    for note in job.notes():
        if note not in said:
            show.small(note)


def status(job: Job) -> None:
    """How a job is doing, or why it did not finish."""
    if job.is_active:
        return _progress(job.id)
    if job.state != "done":
        title = f"{job.label}: {job.state}"
        if job.error:
            advice = "Change the settings and start again, or fix the cause and retry."
            show.notice("error", Wording(f"{quoted(job.error)}\n{advice}"), title)
        else:
            show.notice("warning", f"{_ENDINGS[job.state]}\nNothing finished was lost.", title)
        advice = "It goes on from the parts that it finished." if job.kind == "export" else ""
        if st.button("Retry", icon=":material/replay:", help=advice):
            retry(job)
    return details(job)


def retry(job: Job) -> None:
    with show.errors():
        st.session_state["last job"] = submit.retry(job.id).id
        view.reveal("outcome")
        st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job_id: str) -> None:
    job = jobs.get(job_id)
    if job is None or not job.is_active:
        st.rerun()
    state = job.progress()
    with st.container(border=True), show.errors():
        step = f"step {job.step + 1} of {len(job.requests)} · " if len(job.requests) > 1 else ""
        show.subtitle(job.label, f"{step}{duration(job.seconds)}")
        share = min(1.0, state.done / state.total) if state.total else 0.0
        so_far = f"{share:.0%}" if state.total else short(state.done, "B") if state.done else ""
        st.progress(share, f"{state.phase}… {so_far}")
        show.small(
            Wording(
                " ".join([*(quoted(note) for note in state.notes[-2:]), "It goes on if you leave or reload this page."])
            )
        )
        if st.button("Cancel", icon=":material/close:"):
            job.cancel()
        details(job)


def details(job: Job) -> None:
    show.command(job.shown)
    with st.expander("Log", icon=":material/notes:"):
        st.code(job.log()[-20_000:] or "Nothing yet.", language=None, wrap_lines=True)


def result(job: Job, kind: type[Record], step: int = -1) -> Record:
    return _result(job.id, step, kind.__name__, job, kind)


@st.cache_resource(max_entries=8, show_spinner=False)
def _result(job_id: str, step: int, name: str, _job: Job, _kind: type[Any]) -> Any:
    return to_record(_kind, _job.result(step), "The job's result")
