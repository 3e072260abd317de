"""A corpus that is read and split once, for a job that runs many pipelines over a sample of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.batch import Batch, Report
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Document
from tok.pipeline.executor import OnRead, Readable
from tok.pipeline.stages import CollectStats, Pipeline, Reduce, Stage


@dataclass(frozen=True)
class _PartInMemory:
    index: int
    size: int
    kept: list[Batch]
    is_portable = True

    def batches(self, batch_bytes: int, on_read: OnRead, *, compiled: bool) -> Iterator[Batch]:
        for batch in self.kept:
            report = Report()  # each pass adds to a copy of its own
            report.update(batch.report)
            yield replace(batch, report=report)


@dataclass(frozen=True)
class InMemoryCorpus(SplitCorpus):
    kept: list[_PartInMemory] = field(default_factory=list)

    @classmethod
    def of(cls, corpus: SplitCorpus) -> "InMemoryCorpus":
        results = corpus.run(Pipeline([], Reduce(_as_list, list.__add__)), "Reading")
        kept = [
            _PartInMemory(part.index, part.size, result.value)
            for result, part in zip(results, corpus.parts, strict=True)
        ]
        return cls(corpus.plan, corpus.split, corpus.workers, kept)

    def with_batches(self, batches: Iterable[Batch]) -> "InMemoryCorpus":
        """Return a corpus of other batches, which are split already."""
        kept = [_PartInMemory(index, batch.documents.total_bytes, [batch]) for index, batch in enumerate(batches)]
        return replace(self, kept=kept)

    @property
    def parts(self) -> Sequence[Readable]:
        return self.kept

    @property
    def can_be_reread(self) -> bool:
        return True

    @property
    def first_stages(self) -> list[Stage]:
        return []

    def check_unchanged(self) -> None:
        pass

    def stats(self) -> CorpusStats:
        stats = self.new_report().stats
        for batch in self.batches():
            stats.update(CollectStats()(batch).report.stats)
        return stats

    def skipped(self) -> Diagnostics:
        """Return what reading the corpus left out."""
        report = self.new_report()
        for batch in self.batches():
            report.update(batch.report)
        return report.skipped

    def documents(self, split: str) -> Iterator[Document]:
        for batch in self.batches():
            yield from batch.split(split).documents

    def batches(self) -> Iterator[Batch]:
        return (batch for part in self.kept for batch in part.kept)


def _as_list(batch: Batch) -> list[Batch]:
    return [batch]
