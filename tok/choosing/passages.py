"""Hashes of a sample of the passages in documents, by which near-copies are recognised.

A passage is 32 characters from any place. Its content alone decides whether it is in the sample, so two documents that
share text share its hashes. The hash rolls: each character shifts it by two bits, until the oldest is shifted out.
"""

from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int64s, Words, item_at, leaf
from tok.pipeline.documents import Documents

_CHARACTERS = 32
_SAMPLED_ONE_IN = 16
_SAMPLED_BELOW = np.uint64(2**64 // _SAMPLED_ONE_IN)
_SHIFT = 64 // _CHARACTERS
_RANDOM_BY_BYTE = np.random.PCG64(0).random_raw(256)


class Passages(NamedTuple):
    hashes: Words
    rows: Int64s  # of each passage's document

    @classmethod
    def of(cls, documents: Documents) -> "Passages":
        hashes = np.empty(2 * documents.total_bytes // _SAMPLED_ONE_IN + 64, np.uint64)
        ends = np.empty(len(documents), np.int64)
        _sample(documents.packed(), documents.sizes, _RANDOM_BY_BYTE, hashes, ends)
        rows = np.repeat(np.arange(len(documents)), np.diff(ends, prepend=0))
        return cls(hashes[: len(rows)].copy(), rows)


@leaf
def _sample(data: Bytes, sizes: Int64s, random_by_byte: Words, hashes: Words, ends: Int64s) -> None:
    """Write the sampled hashes of packed text, as far as there is room, and where each document's hashes end."""
    free = start = 0
    last = len(hashes) - 1
    for row in range(len(sizes)):
        rolling = np.uint64(0)
        characters = 0
        for at in range(start, start + sizes[row]):
            byte = np.uint8(item_at(data, at))
            starts_character = byte & 0xC0 != 0x80
            characters += starts_character
            before = rolling
            rolling = (rolling << np.uint64(_SHIFT * starts_character)) + random_by_byte[byte]
            hashes[np.uint64(free)] = rolling  # writing every hash is faster than a branch that cannot be predicted
            is_whole_and_new = (characters >= _CHARACTERS) & (rolling != before)
            free += is_whole_and_new & (rolling < _SAMPLED_BELOW) & (free < last)
        ends[row] = free
        start += sizes[row] + 1
