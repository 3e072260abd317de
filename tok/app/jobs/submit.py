"""Starting and retrying jobs, so that a double click still gives one job."""

import threading
from collections.abc import Callable
from dataclasses import replace

from tok.app.jobs.recipes import Recipe
from tok.app.logic import saved
from tok.base.errors import TokError
from tok.requests.shards import ExportRequest
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job

_DOUBLE_CLICK_SECONDS = 2
_one_at_a_time = threading.Lock()  # the two runs of a page that a double click starts may overlap


def start(page: str, view: dict[str, list[str]], make: Callable[[], Recipe]) -> Job:
    """Return the job that this form has just started, or else start a new one."""
    form = {key: values for key, values in view.items() if key != "job"}
    with _one_at_a_time:
        for job in jobs.every():
            is_recent = job.is_active or job.age < _DOUBLE_CLICK_SECONDS
            if is_recent and job.context.page == page and job.context.view == form:
                return job
        recipe = make()
        context = replace(recipe.context, page=page, view=form)
        return _run(jobs.new(recipe.kind, recipe.title, recipe.requests, context))


def retry(job_id: str) -> Job:
    with _one_at_a_time:
        job = jobs.get(job_id)
        if job is None:
            raise TokError(jobs.DELETED)
        if job.is_active or job.state == "done":
            return job
        return _run(job)


def _run(job: Job) -> Job:
    for ref in job.references:
        refs.current_name(ref)  # which raises an error if the thing is gone
    if job.kind == "export":
        saved.add_export(job.request(ExportRequest).folder)
    return jobs.run(job)
