"""Finding and hashing the long lines of documents. Short lines repeat by chance, and long ones because of copying."""

from typing import NamedTuple

import numpy as np

from tok.kernels.characters import bits_equal
from tok.kernels.jit import LANES, WORD, Bytes, Int64s, Words, inlined, item_at, leaf, lowest_bit, word_at
from tok.kernels.packing import END, PADDING
from tok.pipeline.columns import starts_of
from tok.pipeline.documents import Documents

LONG_LINE_BYTES = 40  # without the line end
MIX = np.uint64(0x9E3779B97F4A7C15)
_LF, _CR = b"\n\r"


class LongLines(NamedTuple):
    """The long lines of some documents, in order."""

    hashes: Words  # of the text without its line end, so that LF and CR LF make no difference
    rows: Int64s  # of each line's document
    starts: Int64s  # in bytes from the document's start
    ends: Int64s  # likewise, after the line end if there is one

    @classmethod
    def of(cls, documents: Documents) -> "LongLines":
        data = documents.packed()
        most = len(data) // LONG_LINE_BYTES
        hashes = np.empty(most, np.uint64)
        starts, ends = np.empty((2, most), np.int64)
        found = _find_long_lines(data, hashes, starts, ends)
        document_starts = starts_of(documents.sizes + 1)
        rows = np.searchsorted(document_starts, starts[:found], "right") - 1
        offsets = document_starts[rows]
        return cls(hashes[:found], rows, starts[:found] - offsets, ends[:found] - offsets)


@inlined
def _mixed_in(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * MIX
    return state ^ state >> np.uint64(29)


@inlined
def _hash(data: Bytes, start: int, end: int) -> np.uint64:
    state = np.uint64(end - start) * MIX
    for at in range(start, end - WORD, WORD):
        state = _mixed_in(state, word_at(data, at))
    return _mixed_in(state, word_at(data, end - WORD)) * MIX


@leaf
def _find_long_lines(data: Bytes, hashes: Words, starts: Int64s, ends: Int64s) -> int:
    """Fill the three arrays from packed text, and return how many lines were found."""
    found = start = 0
    for block in range(0, len(data) - PADDING, LANES):
        breaks = bits_equal(data, block, _LF) | bits_equal(data, block, END)
        while breaks:
            at = block + lowest_bit(breaks)
            breaks &= breaks - np.uint64(1)
            text_end = at - 1 if at > start and item_at(data, at - 1) == _CR else at
            if text_end - start >= LONG_LINE_BYTES:
                hashes[found] = _hash(data, start, text_end)
                starts[found] = start
                ends[found] = at + 1 if item_at(data, at) == _LF else at
                found += 1
            start = at + 1
    return found
