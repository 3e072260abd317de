"""One press is one job."""

import threading
from collections.abc import Callable
from pathlib import Path

from tok.app import saved
from tok.app.jobs.recipes import Recipe
from tok.base.errors import TokError
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job

_DOUBLE_CLICK_SECONDS = 2
_one_at_a_time = threading.Lock()  # the two runs of a page that a double click starts may overlap


def start(page: str, view: dict[str, list[str]], make: Callable[[], Recipe]) -> Job:
    """The job that this form has just started, or else a new one."""
    form = {key: values for key, values in view.items() if key != "job"}
    with _one_at_a_time:
        for job in jobs.every():
            is_fresh = job.is_active or job.age < _DOUBLE_CLICK_SECONDS
            if is_fresh and (job.context.get("page"), job.context.get("view")) == (page, form):
                return job
        recipe = make()
        return _run(jobs.new(*recipe._replace(context=recipe.context | {"page": page, "view": form})))


def retry(job_id: str) -> Job:
    with _one_at_a_time:
        if (job := jobs.get(job_id)) is None:
            raise TokError(jobs.DELETED)
        return job if job.is_active or job.state == "done" else _run(job)


def _run(job: Job) -> Job:
    for ref in job.references:
        refs.current_name(ref)
    if job.kind == "export":
        saved.add_export(Path(job.context["folder"]))
    return jobs.run(job)
