"""Runs a task over parts, on threads or on a Dask cluster, with the same functions and so the same result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, ClassVar, Protocol, TypeVar

from tok.base import progress
from tok.base.paths import permit_remote
from tok.base.threads import ordered_map, thread_count
from tok.corpus.cluster import cluster_map
from tok.corpus.documents import Batch
from tok.corpus.parts import Part
from tok.corpus.plan import Plan
from tok.corpus.sources.streams import OnRead
from tok.corpus.split.rules import NO_SPLIT, Split
from tok.options.groups import WorkerOptions

Partial = TypeVar("Partial")
Result = TypeVar("Result", covariant=True)


class Task(Protocol[Partial, Result]):
    batch_bytes: ClassVar[int]

    def work(self, batch: Batch) -> Partial:
        """Called on any thread."""

    def combine(self, part: Part, partials: Iterator[Partial]) -> Result:
        """Called once a part, with its batches' results in order."""


@dataclass(frozen=True)
class SplitCorpus:
    """A corpus as a job has it: planned, split, and with workers to run tasks over it."""

    plan: Plan
    split: Split = NO_SPLIT
    workers: WorkerOptions = field(default_factory=WorkerOptions)

    @property
    def threads(self) -> int:
        return thread_count(self.workers.threads)

    def run(self, task: Task[Any, Result], phase: str, parts: list[Part] | None = None) -> Iterator[Result]:
        """One result a part, in order."""
        parts = self.plan.parts if parts is None else parts
        meter = _Meter(phase, sum(part.size for part in parts))
        if self.workers.cluster:
            permit_remote(self.workers.cluster)
            results = cluster_map(partial(_run_part, task, self.split), parts, self.workers.cluster)
        else:
            results = self._on_threads(task, parts, meter.read)
        for result, part in zip(results, parts, strict=True):
            meter.finish(part.size)
            yield result
        for file in {file for part in parts for file in part.source.files if not (file.is_remote or file.is_stream)}:
            file.check_unchanged()  # the result would be of text that is no longer there

    def _on_threads(self, task: Task[Any, Result], parts: list[Part], on_read: OnRead) -> Iterator[Result]:
        # Parsing holds the GIL, so one thread reads. Sharing out batches, not parts, keeps all busy on one huge file.
        batches = (each for part in parts for each in part.batches(task.batch_bytes, self.split.held_out_from, on_read))
        partials = ordered_map(lambda batch: (batch.part, task.work(batch)), batches, self.threads)
        for (_, of_part), part in zip(groupby(partials, key=itemgetter(0)), parts, strict=True):
            yield task.combine(part, map(itemgetter(1), of_part))


class _Meter:
    """Finished parts, or within a large one, the bytes read."""

    def __init__(self, phase: str, total: int) -> None:
        self._phase, self._total = phase, total
        self._finished = self._read = 0
        self.finish(0)

    def read(self, size: int) -> None:
        self._read += size
        self.finish(0)

    def finish(self, size: int) -> None:
        self._finished += size
        done = max(self._finished, self._read)
        progress.report(self._phase, min(done, self._total or done), self._total or None)


def _run_part(task: Task[Any, Result], split: Split, part: Part) -> Result:
    return task.combine(part, map(task.work, part.batches(task.batch_bytes, split.held_out_from)))
