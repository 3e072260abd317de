"""A corpus as a job has it: planned, split, and with workers to run tasks over it."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

from tok.base.threads import thread_count
from tok.corpus.parts import Part
from tok.corpus.plan import Plan
from tok.corpus.running import Item, Result, Task, map_on, run_task
from tok.corpus.split.rules import NO_SPLIT, Split
from tok.options.groups import WorkerOptions
from tok.pipeline.documents import Batch


@dataclass(frozen=True)
class SplitCorpus:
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
        splitting = _Splitting(task, self.split)
        return run_task(splitting, phase, parts, self.workers, compiled=self.compiled, most_parts=most_parts)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
        """Any other work for the same workers, in order."""
        return map_on(self.workers, work, items)


@dataclass(frozen=True)
class _Splitting(Generic[Result]):
    """A task whose batches are split before it gets them."""

    task: Task[Any, Result]
    split: Split

    @property
    def batch_bytes(self) -> int:
        return self.task.batch_bytes

    def work(self, batch: Batch) -> Any:
        return self.task.work(self.split.divided(batch))

    def combine(self, part: Part, partials: Iterator[Any]) -> Result:
        return self.task.combine(part, partials)
