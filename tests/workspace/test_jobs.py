import os
import shlex
import signal

import psutil
import pytest

from tests.helpers import request, wait_for
from tok.workspace import jobs


def ended(job):
    return wait_for(lambda: (now := jobs.get(job.id)) and not now.is_active and now)


@pytest.fixture
def blocked(tmp_path):
    """A job that waits on a pipe, and its command's process."""
    os.mkfifo(pipe := tmp_path / "pipe")
    job = jobs.run(jobs.new("test", "Waiting", [request("encode", "-t", "bytes", pipe)]))
    wait_for(lambda: job.path("progress", 0).exists())
    [process] = [child for child in psutil.Process().children(recursive=True) if str(pipe) in command_line(child)]
    return job, process


def command_line(process):
    return process.cmdline() if process.status() != psutil.STATUS_ZOMBIE else []


@pytest.mark.slow
def test_a_job_runs_its_commands_and_keeps_their_results():
    encode = ["encode", "-t", "bytes", "--text", "$(a) 'b'"]
    job = ended(jobs.run(jobs.new("test", "Two", [request(*encode), request("decode", "-t", "bytes", "97")])))
    assert (job.state, len(job.result(0)["tokens"]), job.result()["text"]) == ("done", 8, "a")
    assert shlex.split(job.shown.splitlines()[0])[1:] == encode


@pytest.mark.slow
def test_a_failed_job_keeps_its_message_and_can_be_retried(tmp_path):
    job = ended(jobs.run(jobs.new("test", "Late", [request("encode", "-t", "bytes", tmp_path / "late.txt")])))
    assert job.state == "failed"
    assert "late.txt" in job.error
    assert job.error in job.log()
    (tmp_path / "late.txt").write_text("a")
    assert ended(jobs.run(job)).state == "done"


def test_cancel(blocked):
    job, process = blocked
    job.cancel()
    assert ended(job).state == "cancelled"
    assert not process.is_running()


def test_a_crashed_command_ends_its_job(blocked):
    job, process = blocked
    process.send_signal(signal.SIGKILL)
    assert "SIGKILL" in ended(job).error


def test_a_dead_supervisor_reads_as_interrupted_and_leaves_nothing_running(blocked):
    job, process = blocked
    process.parent().kill()
    assert ended(job).state == "interrupted"
    wait_for(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)
