"""Cutting the encoded runs of a split into shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tok.pipeline.columns import Array
from tok.pipeline.tokens import PER_TOKEN, Tokens
from tok.shards.runs import CHUNK_TOKENS, LENGTH, Run, in_chunks

MOST_SHARDS = 100_000


class Position(NamedTuple):
    """A place in a sequence of runs, given by how much lies before it."""

    tokens: int
    documents: int


@dataclass(frozen=True)
class Shard:
    """The range of a split's runs that becomes one shard."""

    split: str
    index: int
    count: int  # how many shards the split has
    runs: list[Run]
    start: Position
    end: Position
    group: str | None = None  # where each group has shards of its own

    @property
    def tokens(self) -> int:
        return self.end.tokens - self.start.tokens

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.runs[0].dtype)

    @property
    def ready_run(self) -> Run | None:
        """The run whose file already holds exactly this shard, and so needs no copying, if there is one."""
        run, first, last = next(_overlaps(self.runs, "tokens", self.start.tokens, self.end.tokens))
        is_whole_run = last - first == run.tokens == self.tokens
        return run if run.sha256 and is_whole_run else None

    def ids(self, start: int = 0, end: int | None = None) -> Iterator[Array]:
        return self.column("ids", start, end)

    def column(self, name: str, start: int = 0, end: int | None = None) -> Iterator[Array]:
        """Yield a range of a column that has a row for each token, a chunk at a time."""
        end = self.tokens if end is None else end
        offset = self.start.tokens
        for run, first, last in _overlaps(self.runs, "tokens", offset + start, offset + end):
            for at in range(first, last, CHUNK_TOKENS):
                yield run.read(name, at, min(at + CHUNK_TOKENS, last))

    def lengths(self) -> Array:
        """Return the documents' lengths, for a shard of whole documents."""
        ranges = _overlaps(self.runs, "documents", self.start.documents, self.end.documents)
        return np.concatenate([np.zeros(0, LENGTH), *(run.read("lengths", first, last) for run, first, last in ranges)])

    def documents(self) -> Iterator[Tokens]:
        """Yield whole documents, a bounded number of tokens at a time."""
        names = [name for name in self.runs[0].columns if name in PER_TOKEN]
        start = 0
        for lengths in in_chunks(self.lengths()):
            end = start + int(lengths.sum())
            columns = {name: np.concatenate([*self.column(name, start, end)]) for name in names}
            yield Tokens(lengths=lengths, **columns)
            start = end


def cut(split: str, runs: list[Run], targets: list[int], *, whole_documents: bool) -> list[Shard]:
    """Cut the runs at each target, a number of tokens. With `whole_documents`, a cut moves on to a document's end."""
    runs = [run for run in runs if run.tokens]
    if whole_documents:
        cuts = _document_ends(runs, np.array(targets, np.int64))
    else:
        cuts = [Position(target, 0) for target in targets]
    end = Position(sum(run.tokens for run in runs), sum(run.documents for run in runs))
    bounds = list(pairwise(sorted({Position(0, 0), *cuts, end})))
    return [Shard(split, index, len(bounds), runs, start, stop) for index, (start, stop) in enumerate(bounds)]


def _document_ends(runs: list[Run], targets: Array) -> list[Position]:
    """Return the first end of a document at or after each target."""
    found = []
    tokens = documents = 0
    for run in runs:
        for lengths in run.length_chunks():
            ends = tokens + np.cumsum(lengths)
            targets_in_chunk = targets[(targets > tokens) & (targets <= ends[-1])]
            for index in np.searchsorted(ends, targets_in_chunk).tolist():
                found.append(Position(int(ends[index]), documents + index + 1))
            tokens = int(ends[-1])
            documents += len(lengths)
    return found


def _overlaps(runs: list[Run], unit: str, start: int, end: int) -> Iterator[tuple[Run, int, int]]:
    """Yield each run that a range of tokens or documents touches, with the range's bounds within that run."""
    for run in runs:
        size = getattr(run, unit)
        if start < size and end > 0:
            yield run, max(start, 0), min(end, size)
        start, end = start - size, end - size
