"""Starting a job from a page, and showing it until it ends."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import streamlit as st

from tok.base.files import to_record
from tok.base.units import duration, short
from tok.studio.recipes import Recipe
from tok.ui import navigation
from tok.ui.widgets import pickers, show
from tok.workspace import jobs
from tok.workspace.jobs import Job

Record = TypeVar("Record")

_POLL_SECONDS = 0.5
_ENDINGS = {
    "cancelled": "You cancelled this job.",
    "interrupted": "This job stopped without finishing: its process was killed, or the machine restarted.",
}


def start(recipe: Recipe) -> NoReturn:
    # The form's choices stay as they are when the job adds a newer tokenizer, and come back after a reload.
    navigation.choose(tokenizer=pickers.current_tokenizer(), corpus=pickers.current_corpus())
    context = {**recipe.context, "choices": navigation.form_choices()}
    st.query_params["job"] = jobs.start(*recipe._replace(context=context)).id
    st.rerun()


def current(kind: str) -> Job | None:
    """The job in the page's address, else its newest. Both come from disk, so a reload loses nothing."""
    named = jobs.get(st.query_params.get("job", ""))
    if not (named and named.kind == kind):
        return jobs.newest(kind)
    if navigation.chosen("corpus") is None:
        navigation.choose(**named.context.get("choices", {}))
    return named


def outcome(job: Job | None, show_result: Callable[[Job], None], empty_title: str, empty_advice: str) -> None:
    if job is None:
        show.empty(empty_title, empty_advice)
    elif job.state == "done":
        with show.errors():
            show_result(job)
        details(job)
    else:
        status(job)


def status(job: Job) -> None:
    """How a job is doing, or why it has no result."""
    if job.is_active:
        _progress(job.id)
    elif job.state != "done":
        title = f"{job.title}: {job.state}"
        if job.error:
            show.notice(
                "error", f"{job.error}\nChange the settings and start again, or mend the cause and retry.", title
            )
        else:
            show.notice("warning", f"{_ENDINGS[job.state]}\nNothing finished was lost.", title)
        if st.button("Retry", icon=":material/replay:", help="An export goes on from the parts that it finished."):
            jobs.run(job)
            st.rerun()
        details(job)


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job_id: str) -> None:
    job = jobs.get(job_id)
    if job is None or not job.is_active:
        st.rerun()
    state = job.progress()
    with st.container(border=True):
        step = f"step {job.step + 1} of {len(job.commands)} · " if len(job.commands) > 1 else ""
        show.subtitle(job.title, f"{step}{duration(job.seconds)}")
        share = min(1.0, state.done / state.total) if state.total else 0.0
        so_far = f"{share:.0%}" if state.total else short(state.done, "B") if state.done else ""
        st.progress(share, f"{state.phase}… {so_far}")
        show.small(" ".join([*state.notes[-2:], "It goes on if you leave or reload this page."]))
        st.button("Cancel", on_click=job.cancel, icon=":material/close:")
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
