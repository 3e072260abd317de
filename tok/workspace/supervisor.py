"""The process that runs one job's requests in turn, each as a `tok` command, and records how the job ended."""

import os
import signal
import subprocess
import sys
import time

from tok.base.secret_arguments import concealed
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job, State
from tok.workspace.progress_file import PROGRESS_VARIABLE

_POLL_SECONDS = 0.1


def supervise(job: Job) -> None:
    with job.lock():
        state: State = "done"
        for step in range(job.step, len(job.requests)):
            job.step, job.state = step, "running"
            job.save()
            state = _run_step(job)
            if state != "done":
                break
        job.state, job.ended = state, time.time()
        job.save()


def _run_step(job: Job) -> State:
    for ref in job.references:
        if refs.is_gone(ref):
            job.error = refs.what_became_of(ref)
            return "failed"
    child = _start_command(job)
    while child.poll() is None:
        if (job.folder / "cancel").exists():
            child.kill()  # every command is safe to kill, since results appear by renaming
            child.wait()
            return "cancelled"
        time.sleep(_POLL_SECONDS)
    if child.returncode != 0:
        job.error = _why_it_failed(job, child.returncode)
        return "failed"
    promise = job.requests[job.step].saved_as
    if promise and refs.is_reference(promise):
        job.keep_promise(promise)
    return "done"


def _start_command(job: Job) -> "subprocess.Popen[bytes]":
    verb, *words = jobs.command(job.requests[job.step])
    arguments, secrets = concealed([verb, "--json", *words])
    environment = {**os.environ, **secrets, PROGRESS_VARIABLE: str(job.path("progress", job.step))}
    with job.path("result", job.step).open("wb") as result:
        return subprocess.Popen([sys.executable, "-P", "-m", "tok", *arguments], stdout=result, env=environment)


def _why_it_failed(job: Job, status: int) -> str:
    if status < 0:
        return f"The job was ended by {signal.Signals(-status).name}. The machine may have run out of memory."
    return job.progress().error or "The command failed. Its log says why."


if __name__ == "__main__":
    supervise(jobs.stored(sys.argv[1]))
