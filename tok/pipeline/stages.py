"""A pipeline is a list of stages, each a function from a batch to a batch, and a sink that makes a result of them.

To add a stage, write a frozen dataclass whose fields are its settings, with a `__call__`. It then runs on every
executor, its settings become part of the job's fingerprint, and what it leaves out through the batch is reported.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import reduce
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from tok.base.files import digest
from tok.pipeline.batch import Batch, Report
from tok.pipeline.corpus_stats import CorpusStats

Stage = Callable[[Batch], Batch]
Summary = TypeVar("Summary")
Value = TypeVar("Value")
Combined = TypeVar("Combined", covariant=True)

USUAL_BATCH_BYTES = 5_000_000  # a whole part of the usual size, since most summaries are costly to merge
HELD_OUT_END = "held-out end of a document"


class Sink(Protocol[Summary, Combined]):
    """The end of a pipeline."""

    def summarize(self, batch: Batch) -> Summary:
        """Called for each batch, by any worker and in any order."""

    def combine(self, part: int, summaries: Iterator[Summary]) -> Combined:
        """Called once for each part, by the worker that reads it, with its batches' summaries in order."""


@dataclass(frozen=True)
class Reduce(Generic[Summary]):
    """The usual sink: it merges the summaries of batches, in order."""

    summary_of: Callable[[Batch], Summary]
    merge: Callable[[Summary, Summary], Summary]
    encodes: bool = False  # whether `summary_of` encodes the text; see `Executor.for_job`

    def summarize(self, batch: Batch) -> Summary:
        return self.summary_of(batch)

    def combine(self, part: int, summaries: Iterator[Summary]) -> Summary:
        return reduce(self.merge, summaries)


@dataclass
class PartResult(Generic[Value]):
    index: int
    value: Value
    report: Report


@dataclass(frozen=True)
class Pipeline(Generic[Value]):
    stages: Sequence[Stage]
    sink: Sink[Any, Value]
    batch_bytes: int = USUAL_BATCH_BYTES

    def run_batch(self, batch: Batch) -> tuple[Any, Report]:
        for stage in self.stages:
            batch = stage(batch)
        return self.sink.summarize(batch), batch.final_report()

    def finish_part(self, part: int, outcomes: Iterable[tuple[Any, Report]]) -> PartResult[Value]:
        """Combine what `run_batch` gave for each batch of a part."""
        report = Report()

        def summaries() -> Iterator[Any]:
            for summary, batch_report in outcomes:
                report.update(batch_report)
                yield summary

        return PartResult(part, self.sink.combine(part, summaries()), report)


def holds_gil(stages: Iterable[object]) -> bool:
    """Whether any stage runs Python for each document, which it says with `holds_gil = True`."""
    return any(getattr(stage, "holds_gil", False) for stage in stages)


def fingerprint(stages: Iterable[Stage]) -> str:
    """Return a key that changes with the stages and their settings.

    A setting counts by its own `fingerprint` if it has one, and otherwise by its repr.
    """
    described: list[object] = []
    for stage in stages:
        if is_dataclass(stage):
            settings = [getattr(stage, field.name) for field in fields(stage)]
            described += [type(stage).__name__, *(getattr(each, "fingerprint", each) for each in settings)]
        else:
            described.append(stage.__name__)
    return digest(described)


@dataclass(frozen=True)
class CollectStats:
    """Adds the size of each group in each split to the report."""

    with_signature: bool = True  # the hashes by which the corpus can be recognised later

    def __call__(self, batch: Batch) -> Batch:
        stats = CorpusStats.of(batch.documents, batch.cuts, with_signature=self.with_signature)
        return replace(batch, report=replace(batch.report, stats=stats))


def separate_splits(batch: Batch) -> Batch:
    """Put the training text first and the held-out text after it. A document that has both becomes two rows."""
    rows, cuts = np.arange(len(batch)), batch.cuts
    starts = np.concatenate([np.zeros_like(cuts), cuts])
    ends = np.concatenate([cuts, batch.documents.sizes])
    separated = batch.stretches(np.concatenate([rows, rows]), starts, ends)
    batch.report.tally.add(HELD_OUT_END, len(separated) - len(batch))
    return replace(separated, documents=separated.documents.compacted())
