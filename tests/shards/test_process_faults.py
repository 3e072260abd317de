"""Exports on worker processes that are killed, lose a worker or run out of disk; from a script and from a notebook."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import tok
from tests import helpers
from tests.chats import chatty, row
from tests.helpers import DOCUMENTS, shard_bytes, wait_for

pytestmark = pytest.mark.slow

# It has no `__main__` guard, and makes a small corpus take the path of a large one.
PROGRAM = """
import os, resource, sys
import psutil, tok
from tok.corpus import plan
from tok.pipeline import executor
from tok.shards.export.run_store import PartRuns

corpus, tokenizer, out, fault = sys.argv[1:]
plan.PART_BYTES, executor.LEAST_BYTES_FOR_PROCESSES = 20_000, 0
commit = PartRuns.commit

def commit_with_fault(store, part):
    if part.index == 3:
        workers = [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]
        print("workers:", len(workers), flush=True)
        if fault == "lost worker":
            workers[0].kill()
        if fault == "kill":
            psutil.Process().kill()
    commit(store, part)

PartRuns.commit = commit_with_fault
if fault == "full disk":
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
print("started", flush=True)
tok.export(corpus, tokenizer, out, chat=True, format="olmo", val_frac=0, threads=2)
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A corpus of chats, a tokenizer's folder, and the shards of an undisturbed export on one thread."""
    folder = tmp_path_factory.mktemp("chats")
    corpus, tokenizer = folder / "chats.jsonl", chatty().save(folder / "tokenizer")
    rows = [row(f"Question {number}", answer) for number, answer in enumerate(DOCUMENTS * 8)]
    corpus.write_text("".join(f"{json.dumps(each)}\n" for each in rows))
    tok.export(corpus, tokenizer, folder / "clean", chat=True, format="olmo", val_frac=0, threads=1)
    return corpus, tokenizer, shard_bytes(folder / "clean")


def is_any_alive_in(session):
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def export(inputs, folder, fault="none", *, as_notebook=False):
    """Run the program, and wait until all the processes that it started have ended. A notebook's code has no file."""
    script, log = folder / "script.py", subprocess.PIPE
    script.write_text(PROGRAM)
    command = [sys.executable, *(["-c", PROGRAM] if as_notebook else [script]), *inputs[:2], folder / "out", fault]
    with subprocess.Popen(
        command, stdout=log, stderr=subprocess.STDOUT, text=True, env=helpers.environment(), start_new_session=True
    ) as process:
        output, _ = process.communicate(timeout=300)
    wait_for(lambda: not is_any_alive_in(process.pid), 30)
    assert output.count("started") == 1
    return process.returncode, output


def test_a_lost_worker_changes_nothing(inputs, tmp_path):
    status, output = export(inputs, tmp_path, "lost worker")
    assert (status, output) == (0, "started\nworkers: 2\n")
    assert shard_bytes(tmp_path / "out") == inputs[2]


def test_a_killed_export_resumes_in_a_notebook(inputs, tmp_path):
    assert export(inputs, tmp_path, "kill")[0] == -signal.SIGKILL
    assert len(list(tmp_path.glob("out/.tok-work/parts-*/[0-9]*.json"))) >= 3
    assert not (tmp_path / "out" / "manifest.json").exists()
    assert export(inputs, tmp_path, as_notebook=True)[0] == 0
    assert shard_bytes(tmp_path / "out") == inputs[2]


def test_a_disk_that_fills_under_a_worker_is_named_and_the_export_can_be_run_again(inputs, tmp_path):
    status, output = export(inputs, tmp_path, "full disk")
    assert status == 1
    assert "The disk is full" in output.splitlines()[-1]
    tok.export(*inputs[:2], tmp_path / "out", chat=True, format="olmo", val_frac=0)
    assert shard_bytes(tmp_path / "out") == inputs[2]
