"""Distinct pieces laid out in one array for the merge loop."""

from typing import NamedTuple

import numpy as np

from tok.base.errors import TokError
from tok.pieces.compiled import Int32s, Int64s, leaf

GAP = -1  # between pieces, and inside a token
_MOST_SLOTS = 2**31 - 1


class Text(NamedTuple):
    """Pieces are sorted by count, so a position's weight is that of its run, and needs no array of its own."""

    symbols: Int32s
    run_ends: Int64s
    run_weights: Int64s


def lay_out(ids: Int32s, bounds: Int64s, counts: Int64s, cap: int) -> Text:
    """Piece `n` is `ids[bounds[n]:bounds[n + 1]]`. One longer than `cap` is cut; a cap of 0 is none."""
    lengths, cap = np.diff(bounds), cap or _MOST_SLOTS
    order = np.flatnonzero((lengths > 1) & (counts > 0))
    order = order[np.argsort(counts[order], kind="stable")]
    ends = 1 + np.cumsum(lengths[order] + -(-lengths[order] // cap))
    slots = int(ends[-1]) if len(ends) else 1
    if slots > _MOST_SLOTS:
        raise TokError(
            "The corpus has over 2 GB of distinct pieces. Train on a sample (--max-bytes), or set --max-memory."
        )
    symbols = np.empty(slots, np.int32)
    _copy(ids, bounds, order, min(cap, _MOST_SLOTS), symbols)
    last_of_run = np.flatnonzero(np.diff(counts[order], append=-1))
    return Text(symbols, ends[last_of_run], counts[order][last_of_run])


@leaf
def _copy(ids: Int32s, bounds: Int64s, order: Int64s, cap: int, symbols: Int32s) -> None:
    symbols[0], free = GAP, 1
    for piece in order:
        for start in range(bounds[piece], bounds[piece + 1], cap):
            for at in range(start, min(start + cap, bounds[piece + 1])):
                symbols[free] = ids[at]
                free += 1
            symbols[free] = GAP
            free += 1
