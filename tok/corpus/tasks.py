"""Runs a task over parts, on threads or on a Dask cluster, with the same functions and so the same result."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

from tok.base import progress
from tok.base.errors import TokError
from tok.base.paths import permit_remote
from tok.base.threads import Crew, ordered_map, thread_count
from tok.corpus.cluster import cluster_map
from tok.corpus.documents import Batch
from tok.corpus.parts import Part
from tok.corpus.plan import Plan
from tok.corpus.sources.streams import OnRead
from tok.corpus.split.rules import NO_SPLIT, Split
from tok.options.groups import WorkerOptions

Item = TypeVar("Item")
Partial = TypeVar("Partial")
Result = TypeVar("Result", covariant=True)


class Task(Protocol[Partial, Result]):
    batch_bytes: ClassVar[int]

    def work(self, batch: Batch) -> Partial:
        """Called on any thread."""

    def combine(self, part: Part, partials: Iterator[Partial]) -> Result:
        """Called once a part, on the thread that reads it, with its batches' results in order."""


@dataclass(frozen=True)
class SplitCorpus:
    """A corpus as a job has it: planned, split, and with workers to run tasks over it."""

    plan: Plan
    split: Split = NO_SPLIT
    workers: WorkerOptions = field(default_factory=WorkerOptions)
    compiled: bool = field(default=True, kw_only=True)  # whether readers may load their kernels

    @property
    def threads(self) -> int:
        return thread_count(self.workers.threads)

    def run(
        self, task: Task[Any, Result], phase: str, parts: list[Part] | None = None, most_parts: int = sys.maxsize
    ) -> Generator[Result]:
        """One result a part, in order. One machine holds no more than `most_parts` results at a time."""
        parts = self.plan.parts if parts is None else parts
        meter = _Meter(phase, sum(part.size for part in parts))
        if self.workers.cluster:
            permit_remote(self.workers.cluster)
            if self.plan.is_stream:
                raise TokError("--cluster needs files that every worker can open, not a stream.")
            results = self.map(partial(_run_part, task, self.split, self.compiled, map, lambda _: None), parts)
        elif len(parts) == 1:  # read here, since a Python iterable may belong to this thread
            share = partial(ordered_map, threads=self.threads)
            results = (_run_part(task, self.split, self.compiled, share, meter.read, part) for part in parts)
        else:
            crew = Crew(self.threads, most_parts)
            results = crew.map(partial(_run_part, task, self.split, self.compiled, crew.share, meter.read), parts)
        with closing(results):
            for result, part in zip(results, parts, strict=True):
                meter.finish(part.size)
                yield result
        for file in {file for part in parts for file in part.source.files if not (file.is_remote or file.is_stream)}:
            file.check_unchanged()  # the result would be of text that is no longer there

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
        """Any other work for the same workers, in order."""
        if not self.workers.cluster:
            return ordered_map(work, items, self.threads)
        permit_remote(self.workers.cluster)
        return cluster_map(work, items, self.workers.cluster)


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
    split: Split,
    compiled: bool,
    share: Callable[..., Iterator[Any]],
    on_read: OnRead,
    part: Part,
) -> Result:
    def work(batch: Batch) -> Any:
        return task.work(split.divided(batch))

    return task.combine(part, share(work, part.batches(task.batch_bytes, on_read, compiled=compiled)))
