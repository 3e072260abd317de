"""Stretches of a packed text that training must not learn from, and what they leave of its pre-tokens."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Spans(NamedTuple):
    """Stretches of bytes. They are in order, and none is empty or overlaps another."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def union(self, other: "Spans") -> "Spans":
        """Return the bytes that either has. Spans that overlap or touch become one."""
        starts = np.sort(np.append(self.starts, other.starts))
        ends = np.sort(np.append(self.ends, other.ends))
        is_first = starts > np.append(-1, ends)[:-1]
        return Spans(starts[is_first], ends[np.roll(is_first, -1)])

    def cut_out_of(self, bounds: NDArray[np.int64]) -> tuple[NDArray[np.int64], "Spans"]:
        """Return the indexes of the pre-tokens that overlap a span, and their parts outside the spans."""
        is_within = (self.ends > bounds[0]) & (self.starts < bounds[-1])
        starts = np.maximum(self.starts[is_within], bounds[0])
        ends = np.minimum(self.ends[is_within], bounds[-1])
        first = np.searchsorted(bounds, starts, "right") - 1
        after_last = np.searchsorted(bounds, ends)

        # Where spans share a pre-token, it is listed for the earliest, and the text between them is one part.
        first_unlisted = np.maximum(first, np.append(0, after_last)[:-1])
        counts = after_last - first_unlisted
        overlapping = np.arange(counts.sum()) + np.repeat(after_last - np.cumsum(counts), counts)
        has_own_start = first == first_unlisted
        next_starts = np.append(starts, bounds[-1])[1:]
        part_starts = np.sort(np.append(bounds[first[has_own_start]], ends))
        part_ends = np.sort(np.append(starts[has_own_start], np.minimum(bounds[after_last], next_starts)))
        is_left = part_starts < part_ends
        return overlapping, Spans(part_starts[is_left], part_ends[is_left])


NO_SPANS = Spans(np.zeros(0, np.int64), np.zeros(0, np.int64))
