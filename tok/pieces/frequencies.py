"""How often each distinct piece occurs."""

from collections.abc import Iterable

import numpy as np

from tok.pieces.bursts import Burst, Tracer
from tok.pieces.characters import END
from tok.pieces.jit import WORD, Bytes, Int32s, Int64s, item_at, leaf
from tok.pieces.piece_table import PieceTable, with_room
from tok.pieces.scanner import Block

_MOST_BURSTS = 20_000
_BYTES_A_NEW_PIECE, _MOST_ROOM = 40, 150_000  # about what a batch of mixed text needs


class PieceCounts:
    def __init__(self, blocks: Iterable[Block] = (), text_bytes: int = 0) -> None:
        """The blocks are of one array."""
        room = min(1 + text_bytes // _BYTES_A_NEW_PIECE, _MOST_ROOM)
        self.table, tracer = PieceTable(room), Tracer(room)
        for block in blocks:
            tracer.follow(block, self.table.number(*block), len(self))
        self._counts = tracer.uses(len(self))
        self._bursts = tracer.bursts(self.counts, np.diff(self.table.bounds))

    def __len__(self) -> int:
        return self.table.size

    @property
    def counts(self) -> Int64s:
        """By piece number. The mark between texts is no piece, and counts for nothing."""
        counts = self._counts[: len(self)]
        counts[self.table.data[self.table.bounds[:-1]] == END] = 0
        return counts

    def add(self, data: Bytes, bounds: Int64s, counts: Int64s) -> Int32s:
        """Add pieces with a count each, and give their numbers."""
        numbers = self.table.number(data, bounds)
        self._counts = with_room(self._counts, len(self))
        _add_at(self._counts, numbers, counts)
        return numbers

    def update(self, other: "PieceCounts", weight: int = 1) -> None:
        numbers = self.add(other.table.data, other.table.bounds, other.counts * weight)
        for number, burst in zip(numbers[list(other._bursts)].tolist(), other._bursts.values(), strict=True):
            later = burst if weight == 1 else burst._replace(uses=burst.uses * weight)
            self._bursts[number] = self._bursts[number].then(later) if number in self._bursts else later
        if len(self._bursts) > 2 * _MOST_BURSTS:
            self._bursts = self.lasting_bursts()

    def lasting_bursts(self) -> dict[int, Burst]:
        """Those that hold nearly all of their piece's uses, the largest first."""
        lasting = [(n, burst) for n, burst in self._bursts.items() if burst.uses > 0.9 * self._counts.item(n)]
        return dict(sorted(lasting, key=lambda item: -item[1].uses)[:_MOST_BURSTS])

    def rarest_last(self) -> Int64s:
        """Piece numbers by falling count. Ties go by hash, so that any prefix is a fair sample of them."""
        return np.lexsort((self.table.hashes(), -self.counts))

    def only(self, numbers: Int64s) -> "PieceCounts":
        bounds = np.concatenate([[0], np.cumsum(np.diff(self.table.bounds)[numbers])])
        data = np.zeros(bounds[-1] + WORD, np.uint8)
        _copy_pieces(self.table.data, self.table.bounds, numbers, data)
        kept = PieceCounts()
        kept.add(data, bounds, self.counts[numbers])
        places = np.flatnonzero(np.isin(numbers, list(self._bursts))).tolist()
        kept._bursts = {place: self._bursts[numbers[place]] for place in places}
        return kept


@leaf
def _add_at(totals: Int64s, numbers: Int32s, counts: Int64s) -> None:
    for index in range(len(numbers)):
        totals[np.uint32(numbers[index])] += item_at(counts, index)


@leaf
def _copy_pieces(data: Bytes, bounds: Int64s, numbers: Int64s, out: Bytes) -> None:
    free = 0
    for number in numbers:
        for at in range(bounds[number], bounds[number + 1]):
            out[free] = data[at]
            free += 1
