"""A corpus that is read and split once, for a job that runs many tasks over a sample of it."""

import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, ClassVar

from tok.base import progress
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.corpus.running import Result, Task
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.documents import Batch, Document


class _Holding:
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> Batch:
        return batch

    def combine(self, part: Part, partials: Iterator[Batch]) -> list[Batch]:
        return list(partials)


@dataclass(frozen=True)
class InMemoryCorpus(SplitCorpus):
    batches: list[list[Batch]] = field(default_factory=list)  # by part

    @classmethod
    def of(cls, corpus: SplitCorpus) -> "InMemoryCorpus":
        return cls(corpus.plan, corpus.split, corpus.workers, list(corpus.run(_Holding(), "Reading")))

    def census(self) -> CorpusStats:
        census = CorpusStats()
        for batch in chain.from_iterable(self.batches):
            census.update(CorpusStats.of(batch))
        return census

    def documents(self, side: str) -> Iterator[Document]:
        for batch in chain.from_iterable(self.batches):
            yield from batch.side(side).values()

    def run(
        self, task: Task[Any, Result], phase: str, parts: list[Part] | None = None, most_parts: int = sys.maxsize
    ) -> Generator[Result]:
        parts = self.plan.parts if parts is None else parts
        with closing(self.map(task.work, (batch for part in parts for batch in self.batches[part.index]))) as partials:
            for done, part in enumerate(parts):
                progress.report(phase, done, len(parts))
                yield task.combine(part, islice(partials, len(self.batches[part.index])))
