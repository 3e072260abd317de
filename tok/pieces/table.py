"""A hash table that numbers distinct pieces in the order in which they first appear."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tok.pieces.compiled import WORD, Bytes, Int32s, Int64s, Words, inlined, item_at, leaf, prefetch, word_at

Array = TypeVar("Array", bound=NDArray[Any])

_SLOT = np.dtype([("key", np.uint64), ("number", np.int64)])  # one cache miss fetches both
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.uint64(0xFF << 56)
_LOOK_AHEAD = 16


def with_room(array: Array, length: int) -> Array:
    """The array, or a copy at least `length` long. Pages of zeros cost no memory until they are written."""
    if len(array) >= length:
        return array
    grown = np.zeros(max(length, 2 * len(array)), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[return-value]


class PieceTable:
    """Piece `n` is `data[bounds[n]:bounds[n + 1]]`."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros(1 << 12, _SLOT)
        self._data = np.zeros(WORD, np.uint8)
        self._bounds = np.zeros(1, np.int64)

    @property
    def bounds(self) -> Int64s:
        return self._bounds[: self.size + 1]

    @property
    def data(self) -> Bytes:
        return self._data[: self.bytes + WORD]

    @property
    def bytes(self) -> int:
        return int(self._bounds[self.size])

    def number(self, data: Bytes, bounds: Int64s) -> Int32s:
        """The number of each given piece, adding those that are new."""
        count = len(bounds) - 1
        self._data = with_room(self._data, self.bytes + int(bounds[-1] - bounds[0]) + WORD)
        self._bounds = with_room(self._bounds, self.size + count + 1)
        keys, numbers, done = piece_keys(data, bounds), np.empty(count, np.int32), 0
        while True:
            done, self.size = _number(
                data, bounds, keys, numbers, done, self._slots, self._data, self._bounds, self.size
            )
            if done == count:
                return numbers
            slots = self._slots
            self._slots = np.zeros((4 if len(slots) < 1 << 18 else 2) * len(slots), _SLOT)
            _move_slots(slots, self._slots)


def piece_keys(data: Bytes, bounds: Int64s) -> Words:
    """A piece of under eight bytes is its own key, with its length on top. A longer one is hashed."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    _fill_keys(data, bounds, keys)
    return keys


@leaf
def _fill_keys(data: Bytes, bounds: Int64s, keys: Words) -> None:
    for piece in range(len(keys)):
        start, end = item_at(bounds, piece), item_at(bounds, piece + 1)
        length = end - start
        if length < WORD:
            keys[piece] = word_at(data, start) & np.uint64((1 << 8 * length) - 1) | np.uint64(length << 56)
            continue
        key = (word_at(data, end - WORD) + np.uint64(length)) * _MIX
        for at in range(start, end - WORD, WORD):
            key = (key ^ key >> np.uint64(29) ^ word_at(data, at)) * _MIX
        keys[piece] = key ^ key >> np.uint64(32) | _HASHED


@inlined
def home_slot(key: np.uint64, slots: int) -> int:
    return int(np.int64((key ^ key >> np.uint64(31)) * _MIX >> np.uint64(32))) & slots - 1


@inlined
def _same_long_piece(data: Bytes, start: int, end: int, stored: Bytes, stored_start: int, stored_end: int) -> bool:
    if end - start != stored_end - stored_start:
        return False
    for offset in range(0, end - start - WORD, WORD):
        if word_at(data, start + offset) != word_at(stored, stored_start + offset):
            return False
    return word_at(data, end - WORD) == word_at(stored, stored_end - WORD)


@leaf
def _number(
    data: Bytes,
    bounds: Int64s,
    keys: Words,
    numbers: Int32s,
    first: int,
    slots: NDArray[Any],
    stored: Bytes,
    stored_bounds: Int64s,
    size: int,
) -> tuple[int, int]:
    """Stops early when the slots are 70% full. Returns the pieces done and the table's size."""
    for piece in range(first, len(keys)):
        if piece + _LOOK_AHEAD < len(keys):
            prefetch(slots, home_slot(keys[piece + _LOOK_AHEAD], len(slots)))
        key, start, end = keys[piece], item_at(bounds, piece), item_at(bounds, piece + 1)
        at = home_slot(key, len(slots))
        while True:
            slot = slots[at]
            number = slot.number
            if slot.key == key and (
                key < _HASHED
                or _same_long_piece(data, start, end, stored, stored_bounds[number], stored_bounds[number + 1])
            ):
                break
            if slot.key == 0:
                if 10 * size >= 7 * len(slots):
                    return piece, size
                slot.key, slot.number, number = key, size, size
                free = stored_bounds[size]
                for offset in range(end - start):
                    stored[np.uint64(free + offset)] = item_at(data, start + offset)
                size += 1
                stored_bounds[size] = free + end - start
                break
            at = at + 1 & len(slots) - 1
        numbers[piece] = number
    return len(keys), size


@leaf
def _move_slots(old: NDArray[Any], new: NDArray[Any]) -> None:
    for index in range(len(old)):
        if old[index].key != 0:
            at = home_slot(old[index].key, len(new))
            while new[at].key != 0:
                at = at + 1 & len(new) - 1
            new[at] = old[index]
