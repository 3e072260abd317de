"""BLAKE2b (RFC 7693) of many documents in one call, without the GIL.

Each step of the hash depends on the one before. So documents of about one size are hashed side by side, each in a lane
of its own, and the compiler turns the loops over lanes into vector instructions.
"""

import numpy as np

from tok.kernels.jit import WORD, Bytes, Int64s, Words, inlined, item_at, leaf, put, word_at
from tok.pipeline.documents import Documents
from tok.pipeline.kernels import read_only_bytes

Word = np.uint64
Row = tuple[Word, Word, Word, Word]

_LANES = 32
_BLOCK_WORDS = 16
_BLOCK_BYTES = _BLOCK_WORDS * WORD
_IV = np.frombuffer(
    bytes.fromhex(
        "6a09e667f3bcc908 bb67ae8584caa73b 3c6ef372fe94f82b a54ff53a5f1d36f1"
        "510e527fade682d1 9b05688c2b3e6c1f 1f83d9abfb41bd6b 5be0cd19137e2179"
    ),
    ">u8",
).astype(np.uint64)
_PARAMETERS = np.uint64(0x01010008)  # no tree, no key, eight bytes of digest
_ROUNDS = (  # the order in which each round takes a block's words
    *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8", "905724afe1bc683d"),
    *("2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a", "6fe9b308c2d714a5", "a2847615fb9e3cd0"),
    *("0123456789abcdef", "ea489fd61c02b753"),
)
_SIGMA = np.array([[int(digit, 16) for digit in order] for order in _ROUNDS], np.uint8)


def digests(prefix: bytes, documents: Documents) -> Words:
    """Return the digest of eight bytes, as a little-endian number, of a prefix of eight bytes followed by each text."""
    longest_first = np.argsort(-documents.sizes)
    starts, sizes = documents.starts[longest_first], documents.sizes[longest_first]
    state, work, block = np.empty((3, _BLOCK_WORDS * _LANES), np.uint64)  # word `i` of a lane is at `i * _LANES + lane`
    in_that_order, found = np.empty((2, len(documents)), np.uint64)
    first_word = int.from_bytes(prefix, "little", signed=True)
    _hash_all(first_word, read_only_bytes(documents.data), starts, sizes, state, work, block, in_that_order)
    found[longest_first] = in_that_order
    return found


@inlined
def _rotated(word: Word, bits: int) -> Word:
    return word >> np.uint64(bits) | word << np.uint64(64 - bits)


@inlined
def _mix(a: Word, b: Word, c: Word, d: Word, x: Word, y: Word) -> tuple[Word, Word, Word, Word]:
    """Mix two words of the message into four of the state. This is the RFC's function G, in its names."""
    a += b + x
    d = _rotated(d ^ a, 32)
    c += d
    b = _rotated(b ^ c, 24)
    a += b + y
    d = _rotated(d ^ a, 16)
    c += d
    b = _rotated(b ^ c, 63)
    return a, b, c, d


@inlined
def _get(words: Words, index: int, lane: int) -> Word:
    return np.uint64(item_at(words, index * _LANES + lane))


@inlined
def _set(words: Words, index: int, lane: int, word: Word | int) -> None:
    put(words, index * _LANES + lane, word)


@inlined
def _get_row(work: Words, at: int, lane: int) -> Row:
    return _get(work, at, lane), _get(work, at + 1, lane), _get(work, at + 2, lane), _get(work, at + 3, lane)


@inlined
def _set_row(work: Words, at: int, lane: int, row: Row) -> None:
    for index in range(len(row)):
        _set(work, at + index, lane, row[index])


@inlined
def _round(work: Words, block: Words, order: Bytes, lanes: int) -> None:
    """Mix a block into the 16 working words of each lane: first by columns, and then by diagonals."""
    m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15 = order
    for lane in range(lanes):
        v0, v1, v2, v3 = _get_row(work, 0, lane)
        v4, v5, v6, v7 = _get_row(work, 4, lane)
        v8, v9, v10, v11 = _get_row(work, 8, lane)
        v12, v13, v14, v15 = _get_row(work, 12, lane)
        v0, v4, v8, v12 = _mix(v0, v4, v8, v12, _get(block, m0, lane), _get(block, m1, lane))
        v1, v5, v9, v13 = _mix(v1, v5, v9, v13, _get(block, m2, lane), _get(block, m3, lane))
        v2, v6, v10, v14 = _mix(v2, v6, v10, v14, _get(block, m4, lane), _get(block, m5, lane))
        v3, v7, v11, v15 = _mix(v3, v7, v11, v15, _get(block, m6, lane), _get(block, m7, lane))
        v0, v5, v10, v15 = _mix(v0, v5, v10, v15, _get(block, m8, lane), _get(block, m9, lane))
        v1, v6, v11, v12 = _mix(v1, v6, v11, v12, _get(block, m10, lane), _get(block, m11, lane))
        v2, v7, v8, v13 = _mix(v2, v7, v8, v13, _get(block, m12, lane), _get(block, m13, lane))
        v3, v4, v9, v14 = _mix(v3, v4, v9, v14, _get(block, m14, lane), _get(block, m15, lane))
        _set_row(work, 0, lane, (v0, v1, v2, v3))
        _set_row(work, 4, lane, (v4, v5, v6, v7))
        _set_row(work, 8, lane, (v8, v9, v10, v11))
        _set_row(work, 12, lane, (v12, v13, v14, v15))


@inlined
def _compress(state: Words, work: Words, block: Words, sizes: Int64s, block_end: int) -> None:
    """Take one block into the state of each lane. `sizes` are those of the texts, without the prefix."""
    lanes = len(sizes)
    for index in range(len(_IV)):
        for lane in range(lanes):
            _set(work, index, lane, _get(state, index, lane))
            _set(work, index + len(_IV), lane, _IV[index])
    for lane in range(lanes):
        size = WORD + item_at(sizes, lane)
        _set(work, 12, lane, _IV[4] ^ np.uint64(min(size, block_end)))
        _set(work, 14, lane, ~_IV[6] if size <= block_end else _IV[6])
    for order in _SIGMA:
        _round(work, block, order, lanes)
    for index in range(len(_IV)):
        for lane in range(lanes):
            folded = _get(work, index, lane) ^ _get(work, index + len(_IV), lane)
            _set(state, index, lane, _get(state, index, lane) ^ folded)


@inlined
def _load_words(data: Bytes, at: int, end: int, block: Words, first: int, lane: int) -> None:
    """Fill a lane's block, from its word `first` on, with the bytes from `at` to `end` and then with zeros."""
    whole = min(_BLOCK_WORDS, first + (end - at) // WORD)
    for index in range(first, whole):
        _set(block, index, lane, word_at(data, at))
        at += WORD
    for index in range(whole, _BLOCK_WORDS):
        word = 0
        while end > at:  # the last few bytes, since no padding follows them
            end -= 1
            word = word << 8 | item_at(data, end)
        _set(block, index, lane, word)


@leaf
def _hash_all(
    prefix: int, data: Bytes, starts: Int64s, sizes: Int64s, state: Words, work: Words, block: Words, found: Words
) -> None:
    """The documents come longest first, so the lanes that have ended are always the last ones."""
    for first in range(0, len(sizes), _LANES):
        count = lanes = min(_LANES, len(sizes) - first)
        for lane in range(count):
            for index in range(len(_IV)):
                _set(state, index, lane, _IV[index])
            _set(state, 0, lane, _IV[0] ^ _PARAMETERS)
            _set(block, 0, lane, prefix)
        for offset in range(0, WORD + sizes[first], _BLOCK_BYTES):
            while WORD + sizes[first + lanes - 1] <= offset:
                lanes -= 1
            for lane in range(lanes):
                start, size = item_at(starts, first + lane), item_at(sizes, first + lane)
                _load_words(data, start + max(0, offset - WORD), start + size, block, int(offset == 0), lane)
            _compress(state, work, block, sizes[first : first + lanes], offset + _BLOCK_BYTES)
        for lane in range(count):
            found[first + lane] = _get(state, 0, lane)
