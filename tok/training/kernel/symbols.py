"""Laying distinct pre-tokens out in one array of symbols, which the merge loop rewrites in place."""

from typing import NamedTuple

import numpy as np

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf, prefetch, put

GAP = -1  # between pre-tokens, and inside a token
_LOOK_AHEAD = 8
_MAX_SLOTS = 2**31 - 1


class SymbolArray(NamedTuple):
    """The pre-tokens, with a GAP around each.

    They are sorted by count, and those of one count form a run. So the weight of a position is that of its run, and
    needs no array of its own.
    """

    symbols: Int32s
    run_ends: Int64s
    run_weights: Int64s


def longer_than(max_bytes: int, bounds: Int64s) -> Int64s:
    """Return the numbers of the pre-tokens that are longer than `max_bytes`. A limit of 0 means none."""
    return np.flatnonzero(np.diff(bounds) > (max_bytes or bounds[-1]))


def split_long(bounds: Int64s, counts: Int64s, max_bytes: int) -> tuple[Int64s, Int64s]:
    """Split the pre-tokens that are longer than `max_bytes`, and return the new bounds and counts."""
    long = longer_than(max_bytes, bounds)
    if not len(long):
        return bounds, counts
    cuts_of_each = (bounds[long + 1] - bounds[long] - 1) // max_bytes
    owners = np.repeat(long, cuts_of_each)  # the pre-token that each cut falls in
    earlier_cuts = np.arange(len(owners)) - np.searchsorted(owners, owners)
    cuts = bounds[owners] + max_bytes * (1 + earlier_cuts)
    return np.insert(bounds, owners + 1, cuts), np.insert(counts, owners, counts[owners])


def lay_out(ids: Int32s, bounds: Int64s, counts: Int64s) -> SymbolArray:
    """Lay out encoded pre-tokens. Pre-token `n` is `ids[bounds[n]:bounds[n + 1]]`."""
    text, order = _empty_layout(bounds, counts)
    _copy_ids(ids, bounds, order, text.symbols)
    return text


def lay_out_bytes(data: Bytes, bounds: Int64s, counts: Int64s, byte_ids: Int32s) -> SymbolArray:
    """Lay out pre-tokens byte by byte. Passing `byte_ids[data]` to `lay_out` would take four times the memory."""
    text, order = _empty_layout(bounds, counts)
    _copy_bytes(data, bounds, order, text.symbols, byte_ids)
    return text


def _empty_layout(bounds: Int64s, counts: Int64s) -> tuple[SymbolArray, Int64s]:
    """Return an unfilled array, and the numbers of the pre-tokens in the order in which they are to fill it."""
    lengths = np.diff(bounds)
    order = np.flatnonzero((lengths > 1) & (counts > 0))
    order = order[np.argsort(counts[order], kind="stable")]
    ends = 1 + np.cumsum(lengths[order] + 1)
    slots = int(ends[-1]) if len(ends) else 1
    if slots > _MAX_SLOTS:
        raise TokError(
            "The corpus has over 2 GB of distinct pre-tokens. "
            f"Train on a sample ({opt('max_bytes')}), or set {opt('max_memory')}."
        )
    last_of_run = np.flatnonzero(np.diff(counts[order], append=-1))
    return SymbolArray(np.empty(slots, np.int32), ends[last_of_run], counts[order[last_of_run]]), order


@inlined
def _copy(ids: Int32s | Bytes, bounds: Int64s, order: Int64s, symbols: Int32s) -> None:
    symbols[0] = GAP
    written = 1
    for index, pretoken in enumerate(order):
        prefetch(bounds, order[min(index + 2 * _LOOK_AHEAD, len(order) - 1)])
        prefetch(ids, bounds[order[min(index + _LOOK_AHEAD, len(order) - 1)]])
        for at in range(bounds[pretoken], bounds[pretoken + 1]):
            put(symbols, written, item_at(ids, at))
            written += 1
        symbols[written] = GAP
        written += 1


@leaf
def _copy_ids(ids: Int32s, bounds: Int64s, order: Int64s, symbols: Int32s) -> None:
    _copy(ids, bounds, order, symbols)


@leaf
def _copy_bytes(data: Bytes, bounds: Int64s, order: Int64s, symbols: Int32s, byte_ids: Int32s) -> None:
    _copy(data, bounds, order, symbols)
    for at in range(len(symbols)):
        byte = item_at(symbols, at)
        put(symbols, at, item_at(byte_ids, byte & 0xFF) | byte >> 8)  # a GAP has every bit set, and so stays
