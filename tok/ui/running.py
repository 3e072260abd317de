"""Starting a job from a page, and showing it until it ends."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from tok.api.library import tokenizer_reference
from tok.base.files import to_record
from tok.base.units import duration, short
from tok.ui import navigation, pickers, show
from tok.workspace import jobs
from tok.workspace.jobs import Job

if TYPE_CHECKING:
    import tok

Record = TypeVar("Record")

_POLL_SECONDS = 0.5
_ENDINGS = {
    "cancelled": "You cancelled this job.",
    "interrupted": "This job stopped without finishing: its process was killed, or the machine restarted.",
}


def command(
    verb: str, *named: str, corpus: "tok.Corpus | None" = None, tokenizers: Iterable[str] = (), **options: Any
) -> list[str]:
    """The arguments that run, which are also the ones shown. Options that are None, False or empty are left out."""
    words = [verb, *named, *(corpus.locations if corpus else ())]
    for name in tokenizers:
        words += ["-t", tokenizer_reference(name)]
    for option, value in {**(corpus.options.changed() if corpus else {}), **options}.items():
        flag = f"--{option.replace('_', '-')}"
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is not None and item is not False and item != "":
                words += [flag] if item is True else [flag, str(item)]
    return words


def start(kind: str, title: str, commands: list[list[str]], **context: Any) -> None:
    # The form's choices stay as they are when the job adds a newer tokenizer, and come back after a reload.
    navigation.choose(tokenizer=pickers.current_tokenizer(), corpus=pickers.current_corpus())
    st.query_params["job"] = jobs.start(kind, title, commands, {**context, "choices": navigation.form_choices()}).id
    st.rerun()


def current(kind: str) -> Job | None:
    """The job in the page's address, else its newest. Both come from disk, so a reload loses nothing."""
    named = jobs.get(st.query_params.get("job", ""))
    if not (named and named.kind == kind):
        return jobs.newest(kind)
    if navigation.chosen("corpus") is None:
        navigation.choose(**named.context.get("choices", {}))
    return named


def finished(job: Job) -> bool:
    """Whether there is a result. Otherwise this shows how the job is doing, or how it ended."""
    if job.is_active:
        _progress(job.id)
    elif job.state != "done":
        message = job.error or _ENDINGS[job.state]
        advice = (
            "Change the settings and start again, or mend the cause and retry."
            if job.error
            else "Nothing finished was lost."
        )
        show.notice("error" if job.error else "warning", f"{message}\n{advice}", f"{job.title}: {job.state}")
        if st.button("Retry", icon=":material/replay:", help="An export goes on from the parts that it finished."):
            jobs.run(job)
            st.rerun()
        details(job)
    return job.state == "done"


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job_id: str) -> None:
    job = jobs.get(job_id)
    if job is None or not job.is_active:
        st.rerun()
    state = job.progress()
    with st.container(border=True):
        step = f"step {job.step + 1} of {len(job.commands)} · " * (len(job.commands) > 1)
        show.subtitle(job.title, f"{step}{duration(job.seconds)}")
        share = min(1.0, state.done / state.total) if state.total else 0.0
        st.progress(
            share,
            f"{state.phase}… " + (f"{share:.0%}" if state.total else short(state.done, "B") if state.done else ""),
        )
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
