"""Splitting text further than its pattern does, without changing the ids that a BPE gives it.

No merge can cross between two bytes that no token holds side by side. A BPE whose pre-tokens are long is encoded faster
when split there, since the short parts repeat.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from tok.kernels.jit import Bytes, Int64s, item_at, leaf, put
from tok.kernels.packing import END
from tok.pretokens.blocks import Block, blocks


class SafeSplitPoints:
    def __init__(self, tokens: Iterable[bytes]) -> None:
        # The table says, for each two bytes in a row, whether the text may be split between them.
        joined = np.frombuffer(bytes([END]).join(tokens), np.uint8)
        is_safe = np.ones((256, 256), np.uint8)
        is_safe[joined[:-1], joined[1:]] = 0
        is_safe[:, 0x80:0xC0] = 0  # inside a character
        is_safe[END] = is_safe[:, END] = 1
        self._is_safe = is_safe.ravel()

    def scan(self, data: Bytes) -> Iterator[Block]:
        """Split packed text at every safe point."""
        return scan_by_pairs(data, self._is_safe)

    def cut(self, block: Block) -> Block:
        """Split each pre-token of a block further, at every safe point."""
        finer = np.empty(block.bounds[-1] - block.bounds[0] + 2, np.int64)
        found = _cut(block.data, block.bounds, self._is_safe, finer)
        return Block(block.data, finer[: found + 1])


def scan_by_pairs(data: Bytes, is_safe: Bytes) -> Iterator[Block]:
    """Split packed text around each END, and between any two bytes for which a table of 256 by 256 allows it."""
    table = is_safe.reshape(256, 256).copy()
    table[END] = table[:, END] = 1
    return blocks(data, lambda start, stop, bounds: _scan(data, start, stop, table.ravel(), bounds))


@leaf
def _cut(data: Bytes, bounds: Int64s, is_safe: Bytes, finer: Int64s) -> int:
    finer[0] = bounds[0]
    found = 0
    for pretoken in range(len(bounds) - 1):
        for at in range(bounds[pretoken] + 1, bounds[pretoken + 1]):
            put(finer, found + 1, at)
            found += item_at(is_safe, item_at(data, at - 1) << 8 | item_at(data, at))
        found += 1
        finer[found] = bounds[pretoken + 1]
    return found


@leaf
def _scan(data: Bytes, at: int, stop: int, is_safe: Bytes, bounds: Int64s) -> int:
    bounds[0] = at
    found = 0
    while at < stop and found + 1 < len(bounds):
        at += 1
        put(bounds, found + 1, at)
        found += item_at(is_safe, item_at(data, at - 1) << 8 | item_at(data, at))
    return found
