"""How often each distinct piece occurs."""

from collections.abc import Iterable

import numpy as np

from tok.pieces.characters import END
from tok.pieces.jit import WORD, Bytes, Int32s, Int64s, item_at, leaf
from tok.pieces.piece_table import PieceTable, with_room
from tok.pieces.scanner import Block


class PieceCounts:
    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.table = PieceTable()
        self._counts = np.zeros(0, np.int64)
        for block in blocks:
            self.add(block.data, block.bounds, np.ones(1, np.int64))

    def __len__(self) -> int:
        return self.table.size

    @property
    def counts(self) -> Int64s:
        """By piece number. The mark between texts is no piece, and counts for nothing."""
        counts = self._counts[: len(self)]
        counts[self.table.data[self.table.bounds[:-1]] == END] = 0
        return counts

    def add(self, data: Bytes, bounds: Int64s, counts: Int64s) -> None:
        """Add pieces with a count each, or one count for all."""
        numbers = self.table.number(data, bounds)
        self._counts = with_room(self._counts, len(self))
        _add_at(self._counts, numbers, counts)

    def update(self, other: "PieceCounts", weight: int = 1) -> None:
        self.add(other.table.data, other.table.bounds, other.counts * weight)

    def rarest_last(self) -> Int64s:
        """Piece numbers by falling count. Ties go by hash, so that any prefix is a fair sample of them."""
        return np.lexsort((self.table.hashes(), -self.counts))

    def only(self, numbers: Int64s) -> "PieceCounts":
        bounds = np.concatenate([[0], np.cumsum(np.diff(self.table.bounds)[numbers])])
        data = np.zeros(bounds[-1] + WORD, np.uint8)
        _copy_pieces(self.table.data, self.table.bounds, numbers, data)
        kept = PieceCounts()
        kept.add(data, bounds, self.counts[numbers])
        return kept


@leaf
def _add_at(totals: Int64s, numbers: Int32s, counts: Int64s) -> None:
    step = int(len(counts) > 1)
    for index in range(len(numbers)):
        totals[np.uint32(numbers[index])] += item_at(counts, index * step)


@leaf
def _copy_pieces(data: Bytes, bounds: Int64s, numbers: Int64s, out: Bytes) -> None:
    free = 0
    for number in numbers:
        for at in range(bounds[number], bounds[number + 1]):
            out[free] = data[at]
            free += 1
