"""Which tokens go into which shard."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tok.shards.runs import CHUNK_TOKENS, LENGTH, Array, EncodedDocuments, Run, in_chunks

Position = tuple[int, int]  # tokens and documents before it, over all runs

MOST_SHARDS = 100_000


@dataclass(frozen=True)
class Shard:
    split: str
    index: int
    count: int  # of shards in the split
    runs: list[Run]
    start: Position
    end: Position
    group: str | None = None  # where each group has shards of its own

    @property
    def tokens(self) -> int:
        return self.end[0] - self.start[0]

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.runs[0].dtype)

    @property
    def ready_run(self) -> Run | None:
        """The run whose file is this very shard, if there is one."""
        run, first, last = next(_overlaps(self.runs, "tokens", self.start[0], self.end[0]))
        return run if run.sha256 and last - first == run.tokens == self.tokens else None

    def ids(self, start: int = 0, end: int | None = None) -> Iterator[Array]:
        end = self.tokens if end is None else end
        for run, first, last in _overlaps(self.runs, "tokens", self.start[0] + start, self.start[0] + end):
            for at in range(first, last, CHUNK_TOKENS):
                yield run.ids(at, min(at + CHUNK_TOKENS, last))

    def lengths(self) -> Array:
        """For a shard of whole documents."""
        slices = _overlaps(self.runs, "documents", self.start[1], self.end[1])
        return np.concatenate([np.zeros(0, LENGTH), *(run.lengths(first, last) for run, first, last in slices)])

    def documents(self) -> Iterator[EncodedDocuments]:
        at = 0
        for lengths in in_chunks(self.lengths()):
            yield EncodedDocuments(np.concatenate(list(self.ids(at, at + int(lengths.sum())))), lengths)
            at += int(lengths.sum())


def cut(split: str, runs: list[Run], targets: list[int], *, whole_documents: bool) -> list[Shard]:
    """Shards that end at each target, or at the first document's end from there, and one for the rest."""
    runs = [run for run in runs if run.tokens]
    end = sum(run.tokens for run in runs), sum(run.documents for run in runs)
    inner = _document_ends(runs, np.array(targets, np.int64)) if whole_documents else [(at, 0) for at in targets]
    bounds = list(pairwise(sorted({(0, 0), *inner, end})))
    return [Shard(split, index, len(bounds), runs, start, stop) for index, (start, stop) in enumerate(bounds)]


def _document_ends(runs: list[Run], targets: Array) -> list[Position]:
    found, tokens, documents = [], 0, 0
    for run in runs:
        for lengths in run.length_chunks():
            ends = tokens + np.cumsum(lengths)
            for index in np.searchsorted(ends, targets[(targets > tokens) & (targets <= ends[-1])]).tolist():
                found.append((int(ends[index]), documents + index + 1))
            tokens, documents = int(ends[-1]), documents + len(lengths)
    return found


def _overlaps(runs: list[Run], unit: str, start: int, end: int) -> Iterator[tuple[Run, int, int]]:
    for run in runs:
        size = getattr(run, unit)
        if start < size and end > 0:
            yield run, max(start, 0), min(end, size)
        start, end = start - size, end - size
