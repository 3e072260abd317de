"""BLAKE2b (RFC 7693) of many documents in one call, without the GIL.

On documents of 200 bytes, hashlib takes 3.7 times as long as this, which would add a fifth to the CPU time of an
export. On documents of 20 kB the two are level.
"""

import numpy as np

from tok.kernels.jit import WORD, Bytes, Int64s, Words, inlined, leaf, word_at
from tok.pipeline.columns import gathered, starts_of
from tok.pipeline.documents import Documents

Word = np.uint64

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
    """Return the digest of eight bytes, as a little-endian number, of the prefix followed by each text."""
    data = gathered(documents.data, documents.starts, documents.sizes, before=list(prefix), spare=_BLOCK_BYTES)
    sizes = documents.sizes + len(prefix)
    found = np.empty(len(documents), np.uint64)
    _hash_all(data, starts_of(sizes), sizes, np.empty_like(_IV), np.empty(_BLOCK_WORDS, np.uint64), found)
    return found


@leaf
def _rotated(word: Word, bits: int) -> Word:
    return word >> np.uint64(bits) | word << np.uint64(64 - bits)


@leaf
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


@leaf
def _compress(state: Words, block: Words, bytes_so_far: int, is_last: bool) -> None:
    """Take one block into the state. The 16 working words are variables, so that they can stay in registers."""
    v0, v1, v2, v3, v4, v5, v6, v7 = state
    v8, v9, v10, v11, v12, v13, v14, v15 = _IV
    v12 ^= np.uint64(bytes_so_far)
    if is_last:
        v14 = ~v14
    for order in _SIGMA:
        v0, v4, v8, v12 = _mix(v0, v4, v8, v12, block[order[0]], block[order[1]])
        v1, v5, v9, v13 = _mix(v1, v5, v9, v13, block[order[2]], block[order[3]])
        v2, v6, v10, v14 = _mix(v2, v6, v10, v14, block[order[4]], block[order[5]])
        v3, v7, v11, v15 = _mix(v3, v7, v11, v15, block[order[6]], block[order[7]])
        v0, v5, v10, v15 = _mix(v0, v5, v10, v15, block[order[8]], block[order[9]])
        v1, v6, v11, v12 = _mix(v1, v6, v11, v12, block[order[10]], block[order[11]])
        v2, v7, v8, v13 = _mix(v2, v7, v8, v13, block[order[12]], block[order[13]])
        v3, v4, v9, v14 = _mix(v3, v4, v9, v14, block[order[14]], block[order[15]])
    folded = v0 ^ v8, v1 ^ v9, v2 ^ v10, v3 ^ v11, v4 ^ v12, v5 ^ v13, v6 ^ v14, v7 ^ v15
    for index in range(len(folded)):
        state[index] ^= folded[index]


@inlined
def _load_block(data: Bytes, start: int, size: int, block: Words) -> None:
    """Copy `size` bytes into the block, and fill the rest of it with zeros."""
    for index in range(_BLOCK_WORDS):
        block[index] = word_at(data, start + WORD * index)
    if size < _BLOCK_BYTES:
        block[size // WORD] &= np.uint64((1 << 8 * (size % WORD)) - 1)
        for index in range(size // WORD + 1, _BLOCK_WORDS):
            block[index] = 0


@leaf
def _hash_all(data: Bytes, starts: Int64s, sizes: Int64s, state: Words, block: Words, found: Words) -> None:
    for document in range(len(sizes)):
        for index in range(len(_IV)):
            state[index] = _IV[index]
        state[0] ^= _PARAMETERS
        size = sizes[document]
        for offset in range(0, size, _BLOCK_BYTES):
            end = min(size, offset + _BLOCK_BYTES)
            _load_block(data, starts[document] + offset, end - offset, block)
            _compress(state, block, end, end == size)
        found[document] = state[0]
