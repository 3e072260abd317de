"""A batch: the unit that stages work on. It also carries the account of what they left out or found."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.base.messages import opt, quoted
from tok.pipeline.columns import Array, Rows
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import UNREADABLE_ROW, Diagnostics, Skip
from tok.pipeline.documents import Document, Documents
from tok.pipeline.tally import Tally
from tok.pipeline.tokens import Tokens

Result = TypeVar("Result")

SPLITS = ("train", "val")
MATCHES_KEPT = 10_000


@dataclass
class Match:
    """The places of a document and of a benchmark's item that share text."""

    document: str
    item: str


@dataclass
class Report:
    """What the stages have to say of some batches, beside a job's own result."""

    skipped: Diagnostics = field(default_factory=Diagnostics)
    flaws: Diagnostics = field(default_factory=Diagnostics)  # of documents that were kept all the same
    stats: CorpusStats = field(default_factory=CorpusStats)  # filled by the stage `CollectStats`
    tally: Tally = field(default_factory=Tally)
    matches: list[Match] = field(default_factory=list)  # the first that the stage `DropContaminated` found

    def update(self, other: "Report") -> None:
        self.skipped.update(other.skipped)
        self.flaws.update(other.flaws)
        self.stats.update(other.stats)
        self.tally.update(other.tally)
        self.matches += other.matches[: MATCHES_KEPT - len(self.matches)]


class _Flaw(NamedTuple):
    position: int
    description: Skip


@dataclass(frozen=True)
class Batch:
    """Consecutive documents of one part of a corpus. Every column has a row for each document that is still in it."""

    part: int
    first: int  # how many documents of the part were read before this batch
    documents: Documents
    positions: NDArray[np.int64]  # of each document in its part, which never change
    cuts: NDArray[np.int64]  # the byte at which each document's held-out text starts; its size if it has none
    skips_errors: bool = False  # --on-error skip
    encoded: Tokens | None = None
    hashes: Array | None = None  # of the documents as they were read, with those that have since been left out
    report: Report = field(default_factory=Report)
    _flaws: list[_Flaw] = field(default_factory=list)

    @staticmethod
    def of(documents: Documents, part: int = 0, first: int = 0, *, skips_errors: bool = False) -> "Batch":
        """Make a batch of documents that were just read, and so are not yet split."""
        positions = np.arange(first, first + len(documents))
        return Batch(part, first, documents, positions, documents.sizes, skips_errors)

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def tokens(self) -> Tokens:
        if self.encoded is None:
            raise ValueError("No earlier stage has encoded the batch.")
        return self.encoded

    def with_tokens(self, tokens: Tokens) -> "Batch":
        return replace(self, encoded=tokens)

    def take(self, rows: Rows) -> "Batch":
        """Keep some rows, and say nothing of the others. A filter uses `without`, which counts them."""
        return replace(
            self,
            documents=self.documents.take(rows),
            positions=self.positions[rows],
            cuts=self.cuts[rows],
            encoded=None if self.encoded is None else self.encoded.take(rows),
        )

    def without(self, is_dropped: Array, reason: str, detail: Callable[[int], str] = lambda row: "") -> "Batch":
        """Leave out the rows of a mask, and count them under `reason`. `detail` describes a row for an example."""
        rows = np.flatnonzero(is_dropped)
        if not len(rows):
            return self
        examples = (Skip(reason, self.documents.place(row), detail(row)) for row in map(int, rows))
        self.report.skipped.add_many(reason, len(rows), examples)
        return self._removed(is_dropped, reason)

    def _removed(self, is_dropped: Array, reason: str) -> "Batch":
        groups = self.documents.groups.take(is_dropped)
        self.report.tally.remove_from_groups(reason, groups.sums(np.ones(len(groups.codes))))
        return self.take(~is_dropped)

    def without_faults(self, is_faulty: Array, reason: str, explanation: str) -> "Batch":
        """Stop the job at the first row of a mask; or under --on-error skip, leave the rows out and count them."""
        if is_faulty.any() and not self.skips_errors:
            raise TokError(f"{self.documents.place(int(is_faulty.argmax()))}: {quoted(explanation)}")
        return self.without(is_faulty, reason)

    def map(self, work: Callable[[Document], Result]) -> tuple["Batch", list[Result]]:
        """Call a function on each document. Where it raises a TokError, --on-error decides what happens.

        Return the rows that it did not fail on, and its result for each.
        """
        results, is_kept = [], np.ones(len(self), bool)
        for row, document in enumerate(self.documents):
            try:
                results.append(work(document))
            except TokError as error:
                if not self.skips_errors:
                    raise TokError(
                        f"{document.place}: {quoted(error).removesuffix('.')}. "
                        f"To pass over such rows and count them, use {opt('on_error', 'skip')}."
                    ) from None
                self.report.skipped.add(Skip(UNREADABLE_ROW, document.place, error.message))
                is_kept[row] = False
        return self._removed(~is_kept, UNREADABLE_ROW), results

    def attempt(self, work: Callable[["Batch"], Result], check: Callable[[Document], object]) -> tuple["Batch", Result]:
        """Call a function on all rows at once. If that fails, `check` finds the documents at fault, as in `map`.

        Return the other rows, and the function's result for them.
        """
        with suppress(TokError):
            return self, work(self)
        batch, _ = self.map(check)
        return batch, work(batch)

    def flag(self, row: int, flaw: str, detail: str = "") -> None:
        """Record a flaw of a document. It is counted only if no later stage leaves the document out."""
        self._flaws.append(_Flaw(int(self.positions[row]), Skip(flaw, self.documents.place(row), detail)))

    def final_report(self) -> Report:
        """Return the report once the last stage has run."""
        flaws = Diagnostics()
        if self._flaws:
            is_kept = np.isin([flaw.position for flaw in self._flaws], self.positions)
            for index in np.flatnonzero(is_kept).tolist():
                flaws.add(self._flaws[index].description)
        return replace(self.report, flaws=flaws)

    def split(self, name: str) -> "Batch":
        """Return the text of one split, before it is encoded: `train`, `val`, or `all` for the whole documents."""
        if name == "all":
            return self
        if name == "train":
            return self.stretches(np.arange(len(self)), np.zeros_like(self.cuts), self.cuts)
        return self.stretches(np.arange(len(self)), self.cuts, self.documents.sizes)

    def stretches(self, rows: Array, starts: Array, ends: Array) -> "Batch":
        """Return a row for each stretch of a document's bytes that is not empty, before the batch is encoded."""
        has_text = ends > starts
        batch, starts, ends = self.take(rows[has_text]), starts[has_text], ends[has_text]
        cuts = np.clip(batch.cuts, starts, ends) - starts
        return replace(batch, documents=batch.documents.trimmed(starts, ends), cuts=cuts)
