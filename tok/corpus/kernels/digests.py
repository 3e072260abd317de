"""BLAKE2b (RFC 7693) of many documents, one in each lane of a vector. hashlib would take the GIL for every one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from tok.kernels.jit import WORD, Bytes, Int64s, Words, inlined, intrinsic, item_at, leaf, put, word_at
from tok.pipeline.columns import gathered, starts_of
from tok.pipeline.documents import Documents

_LANES, _BLOCK_WORDS = 8, 16
_BLOCK = _BLOCK_WORDS * WORD
_START = np.frombuffer(
    bytes.fromhex(
        "6a09e667f3bcc908 bb67ae8584caa73b 3c6ef372fe94f82b a54ff53a5f1d36f1"
        "510e527fade682d1 9b05688c2b3e6c1f 1f83d9abfb41bd6b 5be0cd19137e2179"
    ),
    ">u8",
).astype(np.uint64)
_PARAMETERS = np.uint64(0x01010008)  # no tree, no key, eight bytes of digest
_ROUNDS = (
    *("0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8", "905724afe1bc683d"),
    *("2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a", "6fe9b308c2d714a5", "a2847615fb9e3cd0"),
    *("0123456789abcdef", "ea489fd61c02b753"),
)
_MIXES = ("048c", "159d", "26ae", "37bf", "05af", "16bc", "278d", "349e")
_HASH, _COUNTER, _IS_LAST, _MESSAGE, _ROWS = 0, 8, 9, 10, 26  # the state has a row of lanes for each word
_IDLE = -1


def digests(prefix: bytes, documents: Documents) -> Words:
    """Return the digest of eight bytes, as a little-endian number, of the prefix followed by each text."""
    data = gathered(documents.data, documents.starts, documents.sizes, before=list(prefix), spare=_BLOCK)
    sizes = documents.sizes + len(prefix)
    state, found = np.zeros((_ROWS, _LANES), np.uint64), np.empty(len(documents), np.uint64)
    longest_first = np.argsort(-sizes)  # so that the lanes finish together
    _hash_all(data, starts_of(sizes), sizes, longest_first, state, np.full(_LANES, _IDLE, np.int64), found)
    return found


@intrinsic
def _compress(_: Any, address: Any) -> Any:
    """Takes one block into every lane's hash. Numba has no vectors, so this spells out the instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.IntType(64), _LANES)
        state = builder.inttoptr(arguments[0], row.as_pointer())
        places = [builder.gep(state, [ir.IntType(32)(index)]) for index in range(_ROWS)]
        rows = [builder.load(place, align=WORD) for place in places]
        words = [*rows[_HASH:_COUNTER], *(row([word] * _LANES) for word in _START.view(np.int64).tolist())]
        words[12], words[14] = builder.xor(words[12], rows[_COUNTER]), builder.xor(words[14], rows[_IS_LAST])

        def stir(first: int, second: int, third: int, bits: int) -> None:
            words[first] = builder.add(words[first], words[second])
            mixed = builder.xor(words[third], words[first])
            low, high = builder.lshr(mixed, row([bits] * _LANES)), builder.shl(mixed, row([64 - bits] * _LANES))
            words[third] = builder.or_(low, high)

        for order in _ROUNDS:
            message = (rows[_MESSAGE + int(digit, 16)] for digit in order)
            for a, b, c, d in ((int(digit, 16) for digit in mix) for mix in _MIXES):
                for first_turn, second_turn in ((32, 24), (16, 63)):
                    words[a] = builder.add(words[a], next(message))
                    stir(a, b, d, first_turn)
                    stir(c, d, b, second_turn)
        for index in range(_HASH, _COUNTER):
            builder.store(builder.xor(rows[index], builder.xor(words[index], words[index + 8])), places[index], WORD)
        return context.get_dummy_value()

    return types.void(address), generate


@inlined
def _load_block(data: Bytes, start: int, size: int, state: Words, lane: int) -> None:
    done = int(np.int64(state[_COUNTER, lane]))
    left = min(size - done, _BLOCK)
    for word in range(_BLOCK_WORDS):
        state[_MESSAGE + word, lane] = word_at(data, start + done + WORD * word)
    if left < _BLOCK:
        state[_MESSAGE + left // WORD, lane] &= np.uint64((1 << 8 * (left % WORD)) - 1)
        for word in range(left // WORD + 1, _BLOCK_WORDS):
            state[_MESSAGE + word, lane] = 0
    state[_COUNTER, lane], state[_IS_LAST, lane] = done + left, -int(done + left == size)


@leaf
def _hash_all(
    data: Bytes, starts: Int64s, sizes: Int64s, order: Int64s, state: Words, in_lane: Int64s, found: Words
) -> None:
    begun = finished = 0
    while finished < len(order):
        for lane in range(_LANES):
            if in_lane[lane] == _IDLE and begun < len(order):
                in_lane[lane], state[_COUNTER, lane], begun = order[begun], 0, begun + 1
                for word in range(len(_START)):
                    state[_HASH + word, lane] = _START[word]
                state[_HASH, lane] ^= _PARAMETERS
            text = item_at(in_lane, lane)
            if text != _IDLE:
                _load_block(data, item_at(starts, text), item_at(sizes, text), state, lane)
        _compress(state.ctypes.data)
        for lane in range(_LANES):
            if in_lane[lane] != _IDLE and state[_IS_LAST, lane]:
                put(found, in_lane[lane], state[_HASH, lane])
                in_lane[lane], finished = _IDLE, finished + 1
