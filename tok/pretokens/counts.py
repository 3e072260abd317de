"""How often each distinct piece occurs, and how often it may count towards merges."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from tok.kernels.jit import Bytes, Int32s, Int64s, item_at, leaf
from tok.kernels.packing import END, PADDING
from tok.pretokens.rare_pretoken_stats import Burst, Tracer
from tok.pretokens.scanner import Block
from tok.pretokens.table import PretokenTable, with_room
from tok.secrets.scan import Secrets

_MOST_BURSTS = 20_000
_BYTES_A_NEW_PIECE, _MOST_ROOM = 40, 150_000  # about what a batch of mixed text needs


class PretokenCounts:
    """`counts` are those of the text as it is, so they give its true number of tokens.

    Merges are learned from `learnable()`, where a piece that overlaps a secret gives way to its parts outside it.
    """

    def __init__(self, blocks: Iterable[Block] = (), text_bytes: int = 0, secrets: Secrets | None = None) -> None:
        """The blocks are of one array, in which the secrets lie."""
        room = min(1 + text_bytes // _BYTES_A_NEW_PIECE, _MOST_ROOM)
        self.table, tracer = PretokenTable(room), Tracer(room)
        self._withheld = np.zeros(0, np.int64)  # what `learnable` takes off each count. Those parts have less than 0
        secret_blocks = []
        for block in blocks:
            numbers = self.table.number(*block)
            tracer.follow(block, numbers, len(self))
            if secrets is not None:
                overlapping, starts, ends = secrets.cut_out_of(block.bounds)
                secret_blocks.append((numbers[overlapping], gathered(block.data, starts, ends)))
        self._counts = tracer.uses(len(self))
        self._bursts = tracer.bursts(self.counts, np.diff(self.table.bounds))
        for overlapping_numbers, parts in secret_blocks:
            self._withhold(overlapping_numbers, 1)
            self._withhold(self.add(*parts, np.zeros(len(parts.bounds) - 1, np.int64)), -1)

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

    def _withhold(self, numbers: Int32s, uses: Int64s | int) -> None:
        self._withheld = with_room(self._withheld, int(numbers.max(initial=-1)) + 1)
        np.add.at(self._withheld, numbers, uses)

    def learnable(self) -> "PretokenCounts":
        """The counts with the secrets left out. The result shares this table, so it is only for reading."""
        numbers = np.flatnonzero(self._withheld)
        if not len(numbers):
            return self
        rest = copy(self)
        rest._counts, rest._withheld = self.counts.copy(), np.zeros(0, np.int64)
        rest._counts[numbers] -= self._withheld[numbers]
        left_out = set(numbers.tolist())
        rest._bursts = {number: burst for number, burst in self._bursts.items() if number not in left_out}
        return rest

    def withheld(self) -> "PretokenCounts":
        """The difference between these counts and the learnable ones."""
        numbers, difference = np.flatnonzero(self._withheld), PretokenCounts()
        difference.add(*self._pieces(numbers), self._withheld[numbers])
        return difference

    def update(self, other: "PretokenCounts", weight: int = 1) -> None:
        numbers = self.add(other.table.data, other.table.bounds, other.counts * weight)
        withheld = np.flatnonzero(other._withheld)
        self._withhold(numbers[withheld], other._withheld[withheld] * weight)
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
        """Piece numbers by falling learnable count. Ties go by hash, so that any prefix is a fair sample of them."""
        return np.lexsort((self.table.hashes(), -self.learnable().counts))

    def only(self, numbers: Int64s) -> "PretokenCounts":
        kept = PretokenCounts()
        kept_numbers = kept.add(*self._pieces(numbers), self.counts[numbers])
        withheld = np.flatnonzero(np.isin(numbers, np.flatnonzero(self._withheld)))
        kept._withhold(kept_numbers[withheld], self._withheld[numbers[withheld]])
        places = np.flatnonzero(np.isin(numbers, list(self._bursts))).tolist()
        kept._bursts = {place: self._bursts[numbers[place]] for place in places}
        return kept

    def _pieces(self, numbers: Int64s) -> Block:
        return gathered(self.table.data, self.table.bounds[numbers], self.table.bounds[numbers + 1])


def gathered(data: Bytes, starts: Int64s, ends: Int64s) -> Block:
    """Copies of those spans, one after another, and then the padding that kernels need."""
    bounds = np.append(0, np.cumsum(ends - starts))
    copies = np.zeros(bounds[-1] + PADDING, np.uint8)
    _copy_spans(data, starts, ends, copies)
    return Block(copies, bounds)


@leaf
def _add_at(totals: Int64s, numbers: Int32s, counts: Int64s) -> None:
    for index in range(len(numbers)):
        totals[np.uint32(numbers[index])] += item_at(counts, index)


@leaf
def _copy_spans(data: Bytes, starts: Int64s, ends: Int64s, out: Bytes) -> None:
    free = 0
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            out[free] = data[at]
            free += 1
