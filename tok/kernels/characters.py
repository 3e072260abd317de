"""Kernels read UTF-8 with these helpers: one character at a time, a run of some classes, or 64 bytes at once."""

import numpy as np

from tok.kernels.character_classes import UNSTABLE, UPPER, Classes
from tok.kernels.jit import LANES, WORD, Bytes, Int32s, bits_between, inlined, item_at, lowest_bit, word_at
from tok.kernels.packing import END

_EACH_BYTE = np.uint64(0x0101010101010101)
HIGH_BITS = np.uint64(0x8080808080808080)
_A, _Z = b"az"
_FIRST_COMBINING_LEAD = 0xCC  # the first byte of U+0300. NFC leaves all earlier characters alone


@inlined
def character_at(data: Bytes, at: int, table: Classes | Int32s) -> tuple[int, int]:
    """Return the table's value for the character at `at`, and the position of the next character."""
    lead = item_at(data, at)
    if lead < 0x80:
        return item_at(table, lead), at + 1
    if lead == END:
        return 0, at + 1
    code = lead << 6 | item_at(data, at + 1) & 0x3F
    if lead < 0xE0:
        return item_at(table, code & 0x7FF), at + 2
    code = code << 6 | item_at(data, at + 2) & 0x3F
    if lead < 0xF0:
        return item_at(table, code & 0xFFFF), at + 3
    return item_at(table, (code << 6 | item_at(data, at + 3) & 0x3F) & 0x1FFFFF), at + 4


@inlined
def _bytes_between(word: np.uint64, first: int, last: int) -> np.uint64:
    """Set the high bit of each of a word's eight bytes that is ASCII and lies in the range."""
    low = word & ~HIGH_BITS
    from_first = low + _EACH_BYTE * np.uint64(0x80 - first)
    past_last = low + _EACH_BYTE * np.uint64(0x7F - last)
    return from_first & ~past_last & ~word & HIGH_BITS


@inlined
def letters_end(data: Bytes, at: int, table: Classes, mask: int) -> int:
    """Return what `run_end` does, for a mask that includes the lower-case letters.

    ASCII is read eight bytes at a time, since a branch on each byte is often mispredicted.
    """
    to_lower = _EACH_BYTE * np.uint64(0x20 if mask & UPPER else 0)
    while True:
        others = ~_bytes_between(word_at(data, at) | to_lower, _A, _Z) & HIGH_BITS
        if others:
            end = at + (lowest_bit(others) >> 3)
            return end if item_at(data, end) < 0x80 else run_end(data, end, table, mask)
        at += WORD


@inlined
def run_end(data: Bytes, at: int, table: Classes, mask: int) -> int:
    """Return the end of the run of characters, from `at` on, whose classes are in the mask."""
    while True:
        kind, after = character_at(data, at, table)
        if not kind & mask:
            return at
        at = after


@inlined
def bits_equal(data: Bytes, at: int, byte: int) -> np.uint64:
    """Return a mask for 64 bytes, whose bit i says whether `data[at + i]` is this byte."""
    return bits_between(data, at, byte, byte)


@inlined
def is_surely_composed(data: Bytes, at: int, end: int, combining: Classes) -> bool:
    """Run Unicode's quick check for NFC on packed text. It is False also where only normalising would tell."""
    while at < end:
        leads = bits_between(data, at, _FIRST_COMBINING_LEAD, 0xFF)
        at += lowest_bit(leads) if leads else LANES
        previous = 0
        while at < end and item_at(data, at) >= _FIRST_COMBINING_LEAD:
            current, at = character_at(data, at, combining)
            if current == UNSTABLE or 0 < current < previous:
                return False
            previous = current
    return True
