"""Counting the characters and the words of each document, 64 bytes at a time."""

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import SPACE, Classes
from tok.kernels.characters import bits_equal, character_at
from tok.kernels.jit import LANES, Bytes, Int64s, bits_between, inlined, leaf, lowest_bit
from tok.pipeline.documents import Documents

_SPACE_BYTE, _TAB, _CR = b" \t\r"
_ONE, _ALL = np.uint64(1), ~np.uint64(0)


def characters_and_words(documents: Documents) -> tuple[Int64s, Int64s]:
    """Return each document's number of code points, and of words. A word is a run of anything but whitespace."""
    characters, words = np.zeros((2, len(documents)), np.int64)
    _count(documents.packed(), np.cumsum(documents.sizes + 1) - 1, character_classes.table(), characters, words)
    return characters, words


@inlined
def _bit_count(bits: np.uint64) -> int:
    count = 0
    while bits:  # The compiler makes one instruction of this loop.
        bits &= bits - _ONE
        count += 1
    return count


@inlined
def _spaces(data: Bytes, at: int, table: Classes) -> tuple[np.uint64, np.uint64]:
    """Return a bit for each byte of the whitespace that starts in 64 bytes: for those bytes, and for the next ones."""
    spaces = bits_equal(data, at, _SPACE_BYTE) | bits_between(data, at, _TAB, _CR)
    overhang = np.uint64(0)
    leads = bits_equal(data, at, 0xC2) | bits_between(data, at, 0xE1, 0xE3)  # All other whitespace starts with these.
    while leads:
        lane = lowest_bit(leads)
        leads &= leads - _ONE
        kind, after = character_at(data, at + lane, table)
        if kind & SPACE:
            own = _ALL >> np.uint64(LANES - (after - at - lane))
            spaces |= own << np.uint64(lane)
            overhang = own >> _ONE >> np.uint64(LANES - 1 - lane)
    return spaces, overhang


@leaf
def _count(data: Bytes, ends: Int64s, table: Classes, characters: Int64s, words: Int64s) -> None:
    start = 0
    for row, end in enumerate(ends):
        after_space, overhang = _ONE, np.uint64(0)
        for at in range(start, end, LANES):
            inside = _ALL >> np.uint64(max(0, at + LANES - end))
            spaces, next_overhang = _spaces(data, at, table)
            spaces |= overhang
            characters[row] += _bit_count(inside & ~bits_between(data, at, 0x80, 0xBF))
            words[row] += _bit_count(inside & ~spaces & (spaces << _ONE | after_space))
            after_space, overhang = spaces >> np.uint64(LANES - 1), next_overhang
        start = end + 1
