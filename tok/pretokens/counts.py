"""How often each distinct pre-token occurs, and how many of those occurrences training may learn from."""

from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int32s, Int64s, item_at, leaf
from tok.kernels.packing import END
from tok.pretokens.blocks import Block, gathered
from tok.pretokens.spans import NO_SPANS, Spans
from tok.pretokens.table import PretokenTable, with_room
from tok.pretokens.use_counter import FEW_DOCUMENTS, UseCounter

# A batch of mixed text needs a table of about this size.
_BYTES_PER_NEW_PRETOKEN = 40
_MAX_FIRST_CAPACITY = 150_000

# Only the most used of the rare pre-tokens are tracked, as the others are unlikely to become tokens.
_MIN_RARE_USES = 5
_MAX_RARE_PER_BATCH = 1000
_MAX_RARE = 20_000


class RarePretokenStats(NamedTuple):
    """The uses of a pre-token in those batches where only a few documents had it."""

    uses: int
    documents: int


class PretokenCounts:
    """A table of distinct pre-tokens, with a count for each.

    `counts` are those of the text as it is, so they give its true number of tokens. Training learns from
    `learnable()`, where a pre-token that overlaps withheld text, such as a secret, is replaced by its other parts.
    """

    def __init__(self, blocks: Iterable[Block] = (), text_bytes: int = 0, withheld: Spans = NO_SPANS) -> None:
        """Count the blocks of one packed text. `withheld` are spans of that same text."""
        capacity = min(1 + text_bytes // _BYTES_PER_NEW_PRETOKEN, _MAX_FIRST_CAPACITY)
        self.table = PretokenTable(capacity)
        # `learnable` subtracts these from the counts. They are negative for the parts that are left.
        self._withheld = np.zeros(0, np.int64)
        counter = UseCounter(capacity)
        cut_pretokens = []
        for block in blocks:
            numbers = self.table.number(*block)
            counter.add_pretokens(block, numbers, len(self))
            if len(withheld.starts):
                overlapping, parts_left = withheld.cut_out_of(block.bounds)
                cut_pretokens.append((numbers[overlapping], gathered(block.data, *parts_left)))
        self._counts = counter.uses[: len(self)].astype(np.int64)
        self._rare = self._rare_in_batch(counter)
        for overlapping_numbers, parts in cut_pretokens:
            self._withhold(overlapping_numbers, 1)
            part_numbers = self.add(*parts, np.zeros(len(parts.bounds) - 1, np.int64))
            self._withhold(part_numbers, -1)

    def __len__(self) -> int:
        return self.table.size

    @property
    def counts(self) -> Int64s:
        """The count of each pre-token, by its number. The END between texts has a count of 0."""
        counts = self._counts[: len(self)]
        first_bytes = self.table.data[self.table.bounds[:-1]]
        counts[first_bytes == END] = 0
        return counts

    def total_bytes(self) -> int:
        """Return the size of the text that was counted."""
        return int(np.diff(self.table.bounds) @ self.counts)

    def add(self, data: Bytes, bounds: Int64s, counts: Int64s) -> Int32s:
        """Add pre-tokens with a count each, and return their numbers."""
        numbers = self.table.number(data, bounds)
        self._counts = with_room(self._counts, len(self))
        _add_at(self._counts, numbers, counts)
        return numbers

    def update(self, other: "PretokenCounts", weight: int = 1) -> None:
        """Add the counts of other documents, each multiplied by `weight`."""
        numbers = self.add(other.table.data, other.table.bounds, other.counts * weight)
        withheld = np.flatnonzero(other._withheld)
        self._withhold(numbers[withheld], other._withheld[withheld] * weight)
        rare_numbers = numbers[list(other._rare)].tolist()
        for number, stats in zip(rare_numbers, other._rare.values(), strict=True):
            uses, documents = self._rare.get(number, (0, 0))
            self._rare[number] = RarePretokenStats(uses + stats.uses * weight, documents + stats.documents)
        if len(self._rare) > 2 * _MAX_RARE:
            self._rare = self.rare_pretoken_stats()

    def learnable(self) -> "PretokenCounts":
        """Return the counts without the withheld text. The result shares this table, so it is only for reading."""
        numbers = np.flatnonzero(self._withheld)
        if not len(numbers):
            return self
        rest = copy(self)
        rest._counts = self.counts.copy()
        rest._counts[numbers] -= self._withheld[numbers]
        rest._withheld = np.zeros(0, np.int64)
        rest._rare = {
            number: stats for number, stats in self._rare.items() if rest._counts[number] == self._counts[number]
        }
        return rest

    def withheld(self) -> "PretokenCounts":
        """Return the difference between these counts and the learnable ones."""
        numbers = np.flatnonzero(self._withheld)
        difference = PretokenCounts()
        difference.add(*self._block_of(numbers), self._withheld[numbers])
        return difference

    def rare_pretoken_stats(self) -> dict[int, RarePretokenStats]:
        """Return the stats that cover nearly all uses of their pre-token, by number and the most used first."""
        rare = [(number, stats) for number, stats in self._rare.items() if stats.uses > 0.9 * self._counts.item(number)]
        rare.sort(key=lambda item: -item[1].uses)
        return dict(rare[:_MAX_RARE])

    def rarest_last(self) -> Int64s:
        """Return the numbers by falling learnable count. Ties go by hash, so that any prefix samples them fairly."""
        return np.lexsort((self.table.hashes(), -self.learnable().counts))

    def only(self, numbers: Int64s) -> "PretokenCounts":
        """Return a new table with just these pre-tokens."""
        kept = PretokenCounts()
        kept_numbers = kept.add(*self._block_of(numbers), self.counts[numbers])
        withheld = np.flatnonzero(np.isin(numbers, np.flatnonzero(self._withheld)))
        kept._withhold(kept_numbers[withheld], self._withheld[numbers[withheld]])
        rare = np.flatnonzero(np.isin(numbers, list(self._rare))).tolist()
        kept._rare = {index: self._rare[numbers[index]] for index in rare}
        return kept

    def _rare_in_batch(self, counter: UseCounter) -> dict[int, RarePretokenStats]:
        """Pick the most used pre-tokens among those that only a few of the batch's documents have."""
        counts = self.counts
        documents = counter.documents[: len(counts)]
        is_several_bytes = np.diff(self.table.bounds) > 1
        numbers = np.flatnonzero((counts >= _MIN_RARE_USES) & is_several_bytes & (documents <= FEW_DOCUMENTS))
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:_MAX_RARE_PER_BATCH]]
        stats = map(RarePretokenStats, counts[numbers].tolist(), documents[numbers].tolist())
        return dict(zip(numbers.tolist(), stats, strict=True))

    def _withhold(self, numbers: Int32s, uses: Int64s | int) -> None:
        self._withheld = with_room(self._withheld, int(numbers.max(initial=-1)) + 1)
        np.add.at(self._withheld, numbers, uses)

    def _block_of(self, numbers: Int64s) -> Block:
        return gathered(self.table.data, self.table.bounds[numbers], self.table.bounds[numbers + 1])


@leaf
def _add_at(totals: Int64s, numbers: Int32s, counts: Int64s) -> None:
    for index in range(len(numbers)):
        totals[np.uint32(numbers[index])] += item_at(counts, index)
