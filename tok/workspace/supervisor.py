"""Runs one job's commands in turn, and records how the job ended."""

import os
import signal
import subprocess
import sys
import time

from tok.base.secret_arguments import concealed
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job, State

_POLL_SECONDS = 0.1


def supervise(job: Job) -> None:
    with job.lock():
        state: State = "done"
        for job.step in range(job.step, len(job.commands)):  # noqa: B020
            job.state = "running"
            job.save()
            if (state := _run_step(job)) != "done":
                break
        job.state, job.ended = state, time.time()
        job.save()


def _run_step(job: Job) -> State:
    if gone := next(filter(refs.is_gone, job.references), None):
        job.error = refs.what_became_of(gone)
        return "failed"
    command = jobs.spelled(job.commands[job.step], job.references)
    arguments, variables = concealed([command[0], "--json", *command[1:]])
    environment = {**os.environ, **variables, jobs.PROGRESS_VARIABLE: str(job.path("progress", job.step))}
    with job.path("result", job.step).open("wb") as result:
        child = subprocess.Popen([sys.executable, "-P", "-m", "tok", *arguments], stdout=result, env=environment)
    while child.poll() is None:
        if (job.folder / "cancel").exists():
            child.kill()  # every command is safe to kill: results appear by renaming
            child.wait()
            return "cancelled"
        time.sleep(_POLL_SECONDS)
    if child.returncode == 0:
        if command[-2] == "--name":
            job.keep_promise(command[-1])
        return "done"
    if child.returncode < 0:
        job.error = (
            f"The job was ended by {signal.Signals(-child.returncode).name}. The machine may have run out of memory."
        )
    else:
        job.error = job.progress().error or "The command failed. Its log says why."
    return "failed"


if __name__ == "__main__":
    supervise(jobs.stored(sys.argv[1]))
