"""A block is many pre-tokens in two arrays, which is how kernels pass them to each other."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int64s, leaf
from tok.kernels.packing import PADDING

BLOCK_PRETOKENS = 1 << 18
_SLICE_BYTES = 1 << 20


class Block(NamedTuple):
    """Pre-token `i` is `data[bounds[i]:bounds[i + 1]]`. The END after a text is a pre-token of its own."""

    data: Bytes
    bounds: Int64s


def blocks(data: Bytes, fill_bounds: Callable[[int, int, Int64s], int]) -> Iterator[Block]:
    """Split packed text into blocks of bounded size.

    `fill_bounds(start, stop, bounds)` scans until the text ends or `bounds` is full, and returns how many it found.
    """
    start = 0
    stop = len(data) - PADDING
    while start < stop:
        bounds = np.empty(min(BLOCK_PRETOKENS, stop - start) + 1, np.int64)
        found = fill_bounds(start, stop, bounds)
        yield Block(data, bounds[: found + 1])
        start = int(bounds[found])


def slices(block: Block) -> list[Block]:
    """Divide a block into blocks of about a megabyte each, however long its pre-tokens are."""
    data, bounds = block
    firsts = np.searchsorted(bounds, range(bounds[0], bounds[-1], _SLICE_BYTES))
    cuts = np.unique([*firsts, len(bounds) - 1])
    return [Block(data, bounds[first : last + 1]) for first, last in pairwise(cuts)]


def gathered(data: Bytes, starts: Int64s, ends: Int64s) -> Block:
    """Copy spans of `data` into a new block, which ends in the padding that kernels need."""
    bounds = np.append(0, np.cumsum(ends - starts))
    copies = np.zeros(bounds[-1] + PADDING, np.uint8)
    _copy_spans(data, starts, ends, copies)
    return Block(copies, bounds)


@leaf
def _copy_spans(data: Bytes, starts: Int64s, ends: Int64s, out: Bytes) -> None:
    written = 0
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            out[written] = data[at]
            written += 1
