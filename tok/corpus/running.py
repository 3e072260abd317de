"""Runs a task over parts, on threads or on a Dask cluster, with the same functions and so the same result."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, Protocol, TypeVar

from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.paths import permit_remote
from tok.base.threads import WorkerPool, ordered_map, thread_count
from tok.corpus.parts import Part
from tok.corpus.sources.streams import OnRead
from tok.options.groups import WorkerOptions
from tok.pipeline.dask_cluster import cluster_map
from tok.pipeline.documents import Batch

Item = TypeVar("Item")
Partial = TypeVar("Partial")
Result = TypeVar("Result", covariant=True)


class Task(Protocol[Partial, Result]):
    @property
    def batch_bytes(self) -> int: ...

    def work(self, batch: Batch) -> Partial:
        """Called on any thread."""

    def combine(self, part: Part, partials: Iterator[Partial]) -> Result:
        """Called once a part, on the thread that reads it, with its batches' results in order."""


def run_task(
    task: Task[Any, Result],
    phase: str,
    parts: list[Part],
    workers: WorkerOptions,
    *,
    compiled: bool,
    most_parts: int = sys.maxsize,
) -> Generator[Result]:
    """One result a part, in order. One machine holds no more than `most_parts` results at a time."""
    meter, threads = _Meter(phase, sum(part.size for part in parts)), thread_count(workers.threads)
    run_part = partial(_run_part, task, compiled)
    if workers.cluster:
        permit_remote(workers.cluster)
        if any(not part.source.files or any(file.is_stream for file in part.source.files) for part in parts):
            raise TokError(f"{opt('cluster')} needs files that every worker can open, not a stream.")
        results = map_on(workers, partial(run_part, map, lambda _: None), parts)
    elif len(parts) == 1:  # read here, since a Python iterable may belong to this thread
        results = (run_part(partial(ordered_map, threads=threads), meter.read, part) for part in parts)
    else:
        crew = WorkerPool(threads, most_parts)
        results = crew.map(partial(run_part, crew.share, meter.read), parts)
    with closing(results):
        for result, part in zip(results, parts, strict=True):
            meter.finish(part.size)
            yield result
    for file in {file for part in parts for file in part.source.files if not (file.is_remote or file.is_stream)}:
        file.check_unchanged()  # the result would be of text that is no longer there


def map_on(workers: WorkerOptions, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    if not workers.cluster:
        return ordered_map(work, items, thread_count(workers.threads))
    permit_remote(workers.cluster)
    return cluster_map(work, items, workers.cluster)


class _Meter:
    """Finished parts, or within a large one, the bytes read."""

    def __init__(self, phase: str, total: int) -> None:
        self._phase, self._total = phase, total
        self._finished = self._read = 0
        self._lock = threading.Lock()
        self.finish(0)

    def read(self, size: int) -> None:
        """Called on any thread."""
        with self._lock:
            self._read += size
            self._report()

    def finish(self, size: int) -> None:
        with self._lock:
            self._finished += size
            self._report()

    def _report(self) -> None:
        done = max(self._finished, self._read)
        progress.report(self._phase, min(done, self._total or done), self._total or None)


def _run_part(
    task: Task[Any, Result],
    compiled: bool,
    share: Callable[..., Iterator[Any]],
    on_read: OnRead,
    part: Part,
) -> Result:
    return task.combine(part, share(task.work, part.batches(task.batch_bytes, on_read, compiled=compiled)))
