"""Distinct pieces laid out in one array for the merge loop."""

from typing import NamedTuple

import numpy as np

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf, prefetch, put

GAP = -1  # between pieces, and inside a token
_LOOK_AHEAD = 8
_MOST_SLOTS = 2**31 - 1


class Text(NamedTuple):
    """Pieces are sorted by count, so a position's weight is that of its run, and needs no array of its own."""

    symbols: Int32s
    run_ends: Int64s
    run_weights: Int64s


def longer_than(cap: int, bounds: Int64s) -> Int64s:
    """The numbers of those pieces. A cap of 0 is none."""
    return np.flatnonzero(np.diff(bounds) > (cap or bounds[-1]))


def capped(bounds: Int64s, counts: Int64s, cap: int) -> tuple[Int64s, Int64s]:
    """The bounds and counts of pieces, with those longer than `cap` cut."""
    if not len(long := longer_than(cap, bounds)):
        return bounds, counts
    owners = np.repeat(long, (bounds[long + 1] - bounds[long] - 1) // cap)
    cuts = bounds[owners] + cap * (1 + np.arange(len(owners)) - np.searchsorted(owners, owners))
    return np.insert(bounds, owners + 1, cuts), np.insert(counts, owners, counts[owners])


def lay_out(ids: Int32s, bounds: Int64s, counts: Int64s) -> Text:
    """Piece `n` is `ids[bounds[n]:bounds[n + 1]]`."""
    text, order = _blank(bounds, counts)
    _copy_ids(ids, bounds, order, text.symbols)
    return text


def lay_out_bytes(data: Bytes, bounds: Int64s, counts: Int64s, byte_ids: Int32s) -> Text:
    """As `lay_out` of `byte_ids[data]`, which would take four times the memory."""
    text, order = _blank(bounds, counts)
    _copy_bytes(data, bounds, order, text.symbols, byte_ids)
    return text


def _blank(bounds: Int64s, counts: Int64s) -> tuple[Text, Int64s]:
    """And the pieces in the order in which they are to fill it."""
    lengths = np.diff(bounds)
    order = np.flatnonzero((lengths > 1) & (counts > 0))
    order = order[np.argsort(counts[order], kind="stable")]
    ends = 1 + np.cumsum(lengths[order] + 1)
    slots = int(ends[-1]) if len(ends) else 1
    if slots > _MOST_SLOTS:
        raise TokError(
            "The corpus has over 2 GB of distinct pre-tokens. "
            f"Train on a sample ({opt('max_bytes')}), or set {opt('max_memory')}."
        )
    last_of_run = np.flatnonzero(np.diff(counts[order], append=-1))
    return Text(np.empty(slots, np.int32), ends[last_of_run], counts[order[last_of_run]]), order


@inlined
def _copy(ids: Int32s | Bytes, bounds: Int64s, order: Int64s, symbols: Int32s) -> None:
    symbols[0], free = GAP, 1
    for index, piece in enumerate(order):
        prefetch(bounds, order[min(index + 2 * _LOOK_AHEAD, len(order) - 1)])
        prefetch(ids, bounds[order[min(index + _LOOK_AHEAD, len(order) - 1)]])
        for at in range(bounds[piece], bounds[piece + 1]):
            put(symbols, free, item_at(ids, at))
            free += 1
        symbols[free] = GAP
        free += 1


@leaf
def _copy_ids(ids: Int32s, bounds: Int64s, order: Int64s, symbols: Int32s) -> None:
    _copy(ids, bounds, order, symbols)


@leaf
def _copy_bytes(data: Bytes, bounds: Int64s, order: Int64s, symbols: Int32s, byte_ids: Int32s) -> None:
    _copy(data, bounds, order, symbols)
    for at in range(len(symbols)):
        byte = item_at(symbols, at)
        put(symbols, at, item_at(byte_ids, byte & 0xFF) | byte >> 8)  # a GAP has every bit set, and so stays
