"""A corpus as a job has it: planned, split, and with workers to run pipelines over it."""

import sys
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tok.base.files import digest
from tok.base.threads import thread_count
from tok.corpus.parts import check_files_unchanged
from tok.corpus.plan import Plan
from tok.corpus.split.rules import NO_SPLIT, Split
from tok.options.workers import WorkerOptions
from tok.pipeline.batch import Report
from tok.pipeline.executor import Executor, Readable
from tok.pipeline.stages import USUAL_BATCH_BYTES, PartResult, Pipeline, Reduce, Stage

Value = TypeVar("Value")


@dataclass(frozen=True)
class SplitCorpus:
    plan: Plan
    split: Split = NO_SPLIT
    workers: WorkerOptions = field(default_factory=WorkerOptions)
    compiled: bool = field(default=True, kw_only=True)  # whether readers may load their kernels

    @property
    def threads(self) -> int:
        return thread_count(self.workers.threads)

    @property
    def parts(self) -> Sequence[Readable]:
        return self.plan.parts

    @property
    def can_be_reread(self) -> bool:
        return self.plan.can_be_reread

    @property
    def first_stages(self) -> list[Stage]:
        """The stages that every pipeline starts with."""
        return [self.split]

    @property
    def fingerprint(self) -> str | None:
        """A key for the batches that a pipeline gets, or None for a stream."""
        return self.plan.fingerprint and digest(self.plan.fingerprint, len(self.parts), self.split)

    def executor(self, steps: Sequence[object] = ()) -> Executor:
        return Executor.for_job(self.workers, steps, self.parts)

    def new_report(self) -> Report:
        """Return a report that holds what is known before any part is read."""
        report = Report()
        report.skipped.update(self.plan.skipped)
        if self.plan.sample:
            report.stats.corpus_bytes = self.plan.sample.corpus_bytes
        return report

    def run(
        self,
        pipeline: Pipeline[Value],
        phase: str,
        parts: Sequence[Readable] | None = None,
        most_parts: int = sys.maxsize,
    ) -> Generator[PartResult[Value]]:
        """Yield one result for each of `parts`, in order; by default for every part."""
        executor = self.executor([*pipeline.stages, pipeline.sink])
        pipeline = replace(pipeline, stages=[*self.first_stages, *pipeline.stages])
        parts = self.parts if parts is None else parts
        yield from executor.run(pipeline, parts, phase, compiled=self.compiled, most_parts=most_parts)
        self.check_unchanged()

    def reduce(
        self,
        stages: Sequence[Stage],
        sink: Reduce[Value],
        total: Value,
        phase: str,
        *,
        batch_bytes: int = USUAL_BATCH_BYTES,
        most_parts: int = sys.maxsize,
    ) -> tuple[Value, Report]:
        """Run the stages over the whole corpus, and merge every batch's summary into `total`."""
        report = self.new_report()
        for result in self.run(Pipeline(stages, sink, batch_bytes), phase, most_parts=most_parts):
            total = sink.merge(total, result.value)
            report.update(result.report)
        return total, report

    def check_unchanged(self) -> None:
        """Refuse a result that would be of text that is no longer there."""
        check_files_unchanged(self.plan.parts)
