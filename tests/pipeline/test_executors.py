"""A new stage needs nothing but its own code to run on every executor, to resume and to be counted."""

import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import psutil
import pytest

import tok
from tests import helpers
from tests.chats import ROWS, chatty
from tests.helpers import DOCUMENTS, shard_bytes, wait_for
from tok.base import progress
from tok.base.errors import utf8
from tok.options.workers import WorkerOptions
from tok.pipeline import executor
from tok.pipeline.dask_cluster import cluster_map
from tok.pipeline.processes import process_map
from tok.pipeline.stages import Reduce
from tok.shards.export import encoding
from tok.shards.export.run_store import PartRuns


@dataclass(frozen=True)
class DropOddSizes:
    remainder: int = 1
    holds_gil: bool = False

    def __call__(self, batch):
        return batch.without(batch.documents.sizes % 2 == self.remainder, "odd size")


def text_of(row):
    return row.get("text") or "\n\n".join(message["content"] for message in row["messages"])


TEXT_ROWS = [{"text": text, "group": "ab"[number % 2]} for number, text in enumerate(DOCUMENTS)]
KINDS = {
    "text": (TEXT_ROWS, {"shuffle": True}),
    "mix": (TEXT_ROWS, {"mix": {"a": 1, "b": 3}}),
    "chat": (ROWS[:40], {"chat": True, "format": "olmo"}),
}


@pytest.fixture(params=KINDS)
def job(request, tmp_path, monkeypatch, small_parts):
    """A function that exports with stages in front; and the shards of the even rows, with the number of the others."""
    (rows, options), usual_stages = KINDS[request.param], encoding.export_stages
    monkeypatch.setattr(executor, "LEAST_BYTES_FOR_PROCESSES", 10**9)

    def export(name, stages, rows=rows, **more):
        path = tmp_path / f"{len(rows)}.jsonl"
        if not path.exists():
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        monkeypatch.setattr(encoding, "export_stages", lambda *given: [*stages, *usual_stages(*given)])
        corpus = tok.Corpus(path, group_column="group" if "group" in rows[0] else None)
        manifest = tok.export(corpus, chatty(), tmp_path / name, val_frac=0, force=True, **options, **more)
        return shard_bytes(tmp_path / name), manifest.skipped.counts.get("odd size")

    kept = [row for row in rows if len(text_of(row).encode()) % 2 == 0]
    return export, (export("filtered beforehand", [], kept)[0], len(rows) - len(kept))


@pytest.mark.slow
def test_a_new_stage_gives_what_filtering_beforehand_does_on_threads_and_dask(job, cluster):
    export, expected = job
    assert export("threads", [DropOddSizes()], threads=3) == expected
    assert export("dask", [DropOddSizes()], cluster=cluster.scheduler_address) == expected


@pytest.mark.slow
def test_a_new_stage_runs_on_processes(job, monkeypatch):
    (export, expected), pools = job, []
    monkeypatch.setattr(executor, "LEAST_BYTES_FOR_PROCESSES", 0)
    monkeypatch.setattr(executor, "process_map", lambda *given: pools.append(given) or process_map(*given))
    assert export("processes", [DropOddSizes(holds_gil=True)], threads=2) == expected
    assert len(pools) == 1


@pytest.mark.parametrize(
    ("size", "cores", "gigabytes", "encodes", "expected"),
    [
        (10**10, 64, 256, True, True),
        (10**9, 64, 256, True, False),
        (10**10, 8, 256, True, False),  # a container's quota, on a machine of 64
        (10**10, 64, 32, True, False),
        (10**10, 64, 256, False, False),
    ],
)
def test_encoding_takes_processes_only_for_a_large_corpus_on_a_large_machine(
    size, cores, gigabytes, encodes, expected, monkeypatch
):
    monkeypatch.setattr(executor, "thread_count", lambda threads: 64)
    monkeypatch.setattr("loky.cpu_count", lambda: cores)
    monkeypatch.setattr(executor, "usable_memory", lambda: gigabytes * 10**9)
    chosen = executor.Executor.for_job(WorkerOptions(), [Reduce(len, max, encodes)], [SimpleNamespace(size=size)])
    assert chosen.uses_processes == expected


@pytest.mark.slow
def test_export_and_compare_give_the_same_on_a_large_machine(tiny, tmp_path, monkeypatch, small_parts):
    corpus, pools = helpers.write_jsonl(tmp_path / "docs.jsonl", DOCUMENTS), []
    monkeypatch.setattr("tok.analysis.measure.evaluator.stored", lambda key: None)

    def results():
        tok.export(corpus, tiny, tmp_path / "out", shard_tokens=1000, threads=2, force=True)
        return (tmp_path / "out" / "manifest.json").read_bytes(), tok.compare(corpus, tiny, threads=2).results

    on_threads = results()
    monkeypatch.setattr(executor, "_outgrows_threads", lambda size, workers: True)
    monkeypatch.setattr(executor, "process_map", lambda *given: pools.append(given) or process_map(*given))
    assert results() == on_threads
    assert len(pools) == 2


@pytest.mark.slow
def test_a_new_stage_resumes_unless_its_settings_changed(job, monkeypatch):
    (export, expected), notes = job, []

    def interrupt(store, part):
        if part.index == 3:
            raise KeyboardInterrupt

    for name, stage in (("same", DropOddSizes()), ("changed", DropOddSizes(remainder=0))):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(PartRuns, "commit", interrupt)
            export(name, [stage])
    monkeypatch.setattr(progress.Listener, "note", lambda self, message: notes.append(message))
    assert export("same", [DropOddSizes()]) == export("changed", [DropOddSizes()]) == expected
    assert [note[:13] for note in notes if "Resuming" in note or "afresh" in note] == ["Resuming: 3 o", "An unfinished"]


def square_unless_first_to_come(item):
    number, token = item
    if number == 3 and token.exists():
        token.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2


@pytest.mark.slow
def test_the_items_of_a_worker_that_dies_are_done_again(tmp_path):
    (token := tmp_path / "token").touch()
    items = ((number, token) for number in range(9))
    assert list(process_map(square_unless_first_to_come, items, 2)) == [number**2 for number in range(9)]
    assert not token.exists()


@pytest.mark.slow
def test_workers_that_keep_dying_end_the_job():
    with pytest.raises(tok.TokError, match="died 3 times"):
        list(process_map(os._exit, [1], 1))


@pytest.mark.slow
def test_a_workers_warnings_and_errors_reach_the_user():
    on_processes = executor.Executor(uses_processes=True)
    with pytest.warns(tok.TokWarning, match="from afar"):
        list(on_processes.map(progress.warn, ["from afar"]))
    with pytest.raises(tok.TokError, match="lone surrogate"):
        list(on_processes.map(utf8, ["\ud800"]))


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_its_kill_leaves_no_process(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import time\n"
        "from tok.pipeline.processes import process_map\n"
        "print('started', flush=True)\n"
        "for result in process_map(time.sleep, [0, 0, 600, 600], 2):\n"
        "    print('done', flush=True)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, env=helpers.environment()) as parent:
        lines = [parent.stdout.readline() for _ in range(3)]
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert lines == [b"started\n", b"done\n", b"done\n"]
    assert len(children) >= 2
    wait_for(lambda: not any(map(is_alive, children)), 30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_workers_notes_reach_the_user(cluster):
    notes = []
    caller = SimpleNamespace(note=notes.append, warn=notes.append)
    with progress.listening(caller):
        list(executor.Executor(WorkerOptions(cluster=cluster.scheduler_address)).map(progress.note, ["from afar"]))
    assert notes == ["from afar"]


@pytest.mark.slow
def test_a_scheduler_that_goes_away_is_named(cluster, monkeypatch):
    monkeypatch.setattr("tok.pipeline.dask_cluster._CONNECT_SECONDS", 1)
    address = cluster.scheduler_address
    results = cluster_map(abs, range(20), address)
    next(results)
    cluster.close()
    with pytest.raises(tok.TokError, match=address):
        list(results)


class OfAMissingModule:
    def __reduce__(self):
        return import_on_the_cluster, ()


def import_on_the_cluster():
    if threading.current_thread() is not threading.main_thread():
        raise ModuleNotFoundError("No module named 'tok'")


def test_a_cluster_without_tok_is_told_to_install_it(cluster):
    with pytest.raises(tok.TokError, match="same version of Tok"):
        list(cluster_map(OfAMissingModule(), [1], cluster.scheduler_address))


def test_a_worker_with_another_version_is_refused_before_any_work(cluster, monkeypatch, tmp_path):
    ours = tok.__version__
    monkeypatch.setattr(tok, "__version__", "0.0.1")  # which the worker finds when it is asked
    with pytest.raises(tok.TokError, match=f"worker tcp://.* has Tok 0.0.1, and this machine has {ours}"):
        list(cluster_map(os.mkdir, [tmp_path / "written"], cluster.scheduler_address))
    assert not (tmp_path / "written").exists()


def test_a_worker_with_another_version_that_joins_later_is_refused(cluster, monkeypatch):
    results = cluster_map(abs, range(20), cluster.scheduler_address)
    next(results)
    monkeypatch.setattr(tok, "__version__", "0.0.1")
    cluster.scale(2)
    cluster.wait_for_workers(2)
    with pytest.raises(tok.TokError, match=r"has Tok 0\.0\.1"):
        list(results)


def test_an_error_of_a_workers_own_stays_what_it_is(cluster, tmp_path):
    with pytest.raises(FileNotFoundError):
        list(cluster_map(os.stat, [tmp_path / "missing"], cluster.scheduler_address))
