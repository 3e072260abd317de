"""zlib's CRC-32 of many documents in one call, without the GIL."""

import zlib

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import WORD, Bytes, Int64s, item_at, leaf, word_at
from tok.pipeline.columns import Array
from tok.pipeline.documents import Documents
from tok.pipeline.kernels import read_only_bytes

Checksums = NDArray[np.uint32]

_ONES = 0xFFFFFFFF  # zlib inverts the remainder on the way in and on the way out
# Row `n` has what each byte adds to the remainder when `n` more bytes follow it.
_TABLE = np.array(
    [zlib.crc32(bytes([byte]) + bytes(more), _ONES) ^ _ONES for more in range(WORD) for byte in range(256)], np.uint32
)


def crc32_of_each(documents: Documents, seeds: Array | int = 0) -> Checksums:
    """Return `zlib.crc32(text, seed)` for each document."""
    checksums = np.full(len(documents), seeds, np.uint32)
    _update(read_only_bytes(documents.data), documents.starts.copy(), documents.starts + documents.sizes, checksums)
    return checksums


@leaf
def _update(data: Bytes, starts: Int64s, ends: Int64s, checksums: Checksums) -> None:
    for row in range(len(starts)):
        at, end = starts[row], ends[row]
        remainder = item_at(checksums, row) ^ _ONES
        while at + WORD <= end:
            word = int(np.int64(word_at(data, at))) ^ remainder
            remainder = 0
            for index in range(WORD):
                remainder ^= item_at(_TABLE, (WORD - 1 - index) << 8 | word >> 8 * index & 0xFF)
            at += WORD
        while at < end:
            remainder = item_at(_TABLE, (remainder ^ item_at(data, at)) & 0xFF) ^ remainder >> 8
            at += 1
        checksums[row] = remainder ^ _ONES
