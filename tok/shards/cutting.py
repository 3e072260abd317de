"""Which tokens go into which shard."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tok.pipeline.columns import Array
from tok.pipeline.tokens import PER_TOKEN, Tokens
from tok.shards.runs import CHUNK_TOKENS, LENGTH, Run, in_chunks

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
        return self.column("ids", start, end)

    def column(self, name: str, start: int = 0, end: int | None = None) -> Iterator[Array]:
        """Yield a range of a column that has a row for each token, a chunk at a time."""
        end = self.tokens if end is None else end
        for run, first, last in _overlaps(self.runs, "tokens", self.start[0] + start, self.start[0] + end):
            for at in range(first, last, CHUNK_TOKENS):
                yield run.read(name, at, min(at + CHUNK_TOKENS, last))

    def lengths(self) -> Array:
        """Return the documents' lengths, for a shard of whole documents."""
        ranges = _overlaps(self.runs, "documents", self.start[1], self.end[1])
        return np.concatenate([np.zeros(0, LENGTH), *(run.read("lengths", first, last) for run, first, last in ranges)])

    def documents(self) -> Iterator[Tokens]:
        """Yield whole documents, a bounded number of tokens at a time."""
        names, start = [name for name in self.runs[0].columns if name in PER_TOKEN], 0
        for lengths in in_chunks(self.lengths()):
            end = start + int(lengths.sum())
            yield Tokens(lengths=lengths, **{name: np.concatenate([*self.column(name, start, end)]) for name in names})
            start = end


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
