"""Pieces for a BPE whose own are long. No merge can cross between two bytes that no token holds side by side."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from tok.kernels.jit import Bytes, Int64s, item_at, leaf, put
from tok.kernels.packing import END
from tok.pretokens.scanner import Block, blocks

_BYTES_AT_ONCE = 1 << 20


class SafeSplitPoints:
    def __init__(self, tokens: Iterable[bytes]) -> None:
        joined, is_seam = np.frombuffer(bytes([END]).join(tokens), np.uint8), np.ones((256, 256), np.uint8)
        is_seam[joined[:-1], joined[1:]] = 0
        is_seam[:, 0x80:0xC0] = 0  # inside a character
        is_seam[END] = is_seam[:, END] = 1
        self._is_seam = is_seam.ravel()

    def scan(self, data: Bytes) -> Iterator[Block]:
        return blocks(data, lambda start, stop, bounds: _scan(data, start, stop, self._is_seam, bounds))

    def cut(self, block: Block) -> Block:
        """Its pieces, cut further."""
        finer = np.empty(block.bounds[-1] - block.bounds[0] + 2, np.int64)
        return Block(block.data, finer[: _cut(block.data, block.bounds, self._is_seam, finer) + 1])


def slices(block: Block) -> list[Block]:
    """Of about a megabyte each, however long the pieces are."""
    data, bounds = block
    cuts = np.unique([*np.searchsorted(bounds, range(bounds[0], bounds[-1], _BYTES_AT_ONCE)), len(bounds) - 1])
    return [Block(data, bounds[first : last + 1]) for first, last in pairwise(cuts)]


@leaf
def _cut(data: Bytes, bounds: Int64s, is_seam: Bytes, finer: Int64s) -> int:
    finer[0], pieces = bounds[0], 0
    for piece in range(len(bounds) - 1):
        for at in range(bounds[piece] + 1, bounds[piece + 1]):
            put(finer, pieces + 1, at)
            pieces += item_at(is_seam, item_at(data, at - 1) << 8 | item_at(data, at))
        pieces += 1
        finer[pieces] = bounds[piece + 1]
    return pieces


@leaf
def _scan(data: Bytes, at: int, stop: int, is_seam: Bytes, bounds: Int64s) -> int:
    bounds[0], pieces = at, 0
    while at < stop and pieces + 1 < len(bounds):
        at += 1
        put(bounds, pieces + 1, at)
        pieces += item_at(is_seam, item_at(data, at - 1) << 8 | item_at(data, at))
    return pieces
