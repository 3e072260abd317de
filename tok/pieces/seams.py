"""Pieces for a BPE that has no pattern. No merge can cross between two bytes that no token holds side by side."""

from collections.abc import Iterable, Iterator

import numpy as np

from tok.pieces.jit import Bytes, Int64s, item_at, leaf, put
from tok.pieces.scanner import END, Block, blocks


class Seams:
    def __init__(self, tokens: Iterable[bytes]) -> None:
        joined, is_seam = np.frombuffer(bytes([END]).join(tokens), np.uint8), np.ones((256, 256), np.uint8)
        is_seam[joined[:-1], joined[1:]] = 0
        is_seam[:, 0x80:0xC0] = 0  # inside a character
        is_seam[END] = is_seam[:, END] = 1
        self._is_seam = is_seam.ravel()

    def scan(self, data: Bytes) -> Iterator[Block]:
        return blocks(data, lambda start, stop, bounds: _scan(data, start, stop, self._is_seam, bounds))


@leaf
def _scan(data: Bytes, at: int, stop: int, is_seam: Bytes, bounds: Int64s) -> int:
    bounds[0], pieces = at, 0
    while at < stop and pieces + 1 < len(bounds):
        at += 1
        put(bounds, pieces + 1, at)
        pieces += item_at(is_seam, item_at(data, at - 1) << 8 | item_at(data, at))
    return pieces
