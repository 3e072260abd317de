"""Shows a page's job, from its progress to its result or its failure."""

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
    """Return the job that the view names, if it is of this kind."""
    job = jobs.get(view.get("job", ""))
    return job if job and job.kind == kind else None


def current(kind: str) -> Job | None:
    """Return the page's job, unless the fields drawn so far have changed since it started."""
    job = named(kind) if view.get("job") else jobs.newest(kind)
    return job if job and not _changed_fields(job) else None


def _changed_fields(job: Job) -> list[str]:
    return view.changed_since(job.context.view or {})


def outcome(kind: str, show_result: Callable[[Job], None], empty_title: str, empty_advice: str) -> None:
    """Show the job that the view names, or else the newest of this kind, or else a placeholder."""
    with st.container(key="outcome"):
        _outcome(kind, show_result, empty_title, empty_advice)


def _outcome(kind: str, show_result: Callable[[Job], None], empty_title: str, empty_advice: str) -> None:
    if view.get("job") and not jobs.get(view.get("job")):
        show.empty(jobs.DELETED, "The Library lists the jobs that are left.")
    elif job := named(kind) or jobs.newest(kind):
        view.put("job", job.id)
        if changed := _changed_fields(job):
            _warn_of_changed_settings(job, changed)
        elif job.made and job.base_tokenizer:  # This form goes on showing its base tokenizer, and others follow.
            navigation.follow("tokenizer", job.made)
        if job.finished_steps and not job.is_active:
            _finished(job, show_result)
        status(job)
    else:
        show.empty(empty_title, empty_advice)


def _warn_of_changed_settings(job: Job, changed: list[str]) -> None:
    title = "This job runs with earlier settings" if job.is_active else "This result is for earlier settings"
    with st.container(horizontal=True, vertical_alignment="center", key="earlier"):
        show.notice("warning", f"Changed since: {listed((f'“{label}”' for label in changed), 5)}.", title)
        if job.context.view is not None and st.button("Restore its settings", icon=":material/undo:"):
            view.replace(job.context.view | {"job": [job.id]})
            st.rerun()


def _finished(job: Job, show_result: Callable[[Job], None]) -> None:
    """Show a result, and any warning or note of its job that it leaves out, so that nothing is only in the log."""
    above = st.container()
    with show.collected() as shown, show.errors():
        changes = [change for change in map(refs.what_became_of, job.references) if change]
        if changes:
            show.notice("info", " ".join(dict.fromkeys(changes)))
        show_result(job)
    already_shown = "\n".join(shown)
    with above:
        show.warnings(warning for warning in job.warnings() if warning not in already_shown)
    for note in job.notes():
        if note not in already_shown:
            show.small(note)


def status(job: Job) -> None:
    """Show how a job is doing, or why it did not finish."""
    if job.is_active:
        _progress(job.id)
        return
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
    details(job)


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
        if state.total:
            share = min(1.0, state.done / state.total)
            so_far = f"{share:.0%}"
        else:
            share = 0.0
            so_far = short(state.done, "B") if state.done else ""
        st.progress(share, f"{state.phase}… {so_far}")
        reassurance = "It goes on if you leave or reload this page."
        show.small(Wording(" ".join([*(quoted(note) for note in state.notes[-2:]), reassurance])))
        if st.button("Cancel", icon=":material/close:"):
            job.cancel()
        details(job)


def details(job: Job) -> None:
    show.command(job.shown)
    with st.expander("Log", icon=":material/notes:"):
        st.code(job.log()[-20_000:] or "Nothing yet.", language=None, wrap_lines=True)


def result(job: Job, kind: type[Record], step: int = -1) -> Record:
    """Return what a step of the job printed, as a record of this type."""
    return _result(job.id, step, kind.__name__, job, kind)


@st.cache_resource(max_entries=8, show_spinner=False)
def _result(job_id: str, step: int, name: str, _job: Job, _kind: type[Any]) -> Any:
    return to_record(_kind, _job.result(step), "The job's result")
