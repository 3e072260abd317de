"""Hashes of 128 bits for documents, and a set of such hashes. Neither holds the GIL.

The hash is MurmurHash3 (x64_128), which is several times as fast as the split's BLAKE2b. The split's 64 bits would not
do either: among a billion documents, two different ones would share them about once in 37 exports.
"""

import numpy as np

from tok.kernels.jit import WORD, Bytes, Int64s, Words, inlined, leaf, prefetch, word_at
from tok.pipeline.documents import Documents
from tok.pipeline.kernels import read_only_bytes

Word = np.uint64

# Hashes are the rows of an array with two columns. A row of zeros stands for no hash.
HASH_BYTES = 2 * WORD
_LOOK_AHEAD = 16

_C1, _C2 = Word(0x87C37B91114253D5), Word(0x4CF5AD432745937F)
_N1, _N2 = Word(0x52DCE729), Word(0x38495AB5)
_F1, _F2 = Word(0xFF51AFD7ED558CCD), Word(0xC4CEB9FE1A85EC53)


def hashes_of(documents: Documents) -> Words:
    """Return the hash of each document's text."""
    data = read_only_bytes(documents.data)
    hashes = np.empty((len(documents), 2), Word)
    _hash_all(data, np.ascontiguousarray(documents.starts), np.ascontiguousarray(documents.sizes), hashes)
    return hashes


def table_shape(count: int) -> tuple[int, int]:
    """Return the shape of a table of zeros that has room for so many hashes."""
    return 1 << (3 * count // 2).bit_length(), 2


def add_to_table(table: Words, hashes: Words) -> np.ndarray:
    """Add the hashes in order, and return for each whether the table already had it. Rows of zeros are passed over."""
    is_repeat = np.zeros(len(hashes), bool)
    _add_all(np.asarray(table), np.ascontiguousarray(hashes), is_repeat)
    return is_repeat


@inlined
def _rotated(word: Word, bits: int) -> Word:
    return word << Word(bits) | word >> Word(64 - bits)


@inlined
def _scrambled(first: Word, second: Word) -> tuple[Word, Word]:
    return _rotated(first * _C1, 31) * _C2, _rotated(second * _C2, 33) * _C1


@inlined
def _avalanched(word: Word) -> Word:
    word = (word ^ word >> Word(33)) * _F1
    word = (word ^ word >> Word(33)) * _F2
    return word ^ word >> Word(33)


@inlined
def _partial_word(data: Bytes, start: int, end: int) -> Word:
    """Read up to eight bytes, without reaching past `end`, since a batch's buffer may have no padding."""
    word = Word(0)
    for index in range(min(WORD, end - start)):
        word |= Word(data[start + index]) << Word(8 * index)
    return word


@leaf
def _hash_all(data: Bytes, starts: Int64s, sizes: Int64s, hashes: Words) -> None:
    for row in range(len(sizes)):
        low = high = Word(0)
        at, end = starts[row], starts[row] + sizes[row]
        while at + HASH_BYTES <= end:
            first, second = _scrambled(word_at(data, at), word_at(data, at + WORD))
            low = (_rotated(low ^ first, 27) + high) * Word(5) + _N1
            high = (_rotated(high ^ second, 31) + low) * Word(5) + _N2
            at += HASH_BYTES
        first, second = _scrambled(_partial_word(data, at, end), _partial_word(data, at + WORD, end))
        low ^= first ^ Word(sizes[row])
        high ^= second ^ Word(sizes[row])
        low += high
        high += low
        low, high = _avalanched(low), _avalanched(high)
        hashes[row, 0] = low + high
        hashes[row, 1] = low + high + high


@leaf
def _add_all(table: Words, hashes: Words, is_repeat: np.ndarray) -> None:
    last_slot = Word(len(table) - 1)
    for row in range(len(hashes)):
        prefetch(table[hashes[min(row + _LOOK_AHEAD, len(hashes) - 1), 0] & last_slot], 0)
        low, high = hashes[row, 0], hashes[row, 1]
        if not low | high:
            continue
        slot = low & last_slot
        while table[slot, 0] | table[slot, 1]:
            if table[slot, 0] == low and table[slot, 1] == high:
                is_repeat[row] = True
                break
            slot = (slot + Word(1)) & last_slot
        table[slot, 0], table[slot, 1] = low, high
