"""A hash table that numbers distinct pre-tokens in the order in which they first appear."""

import builtins
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import WORD, Bytes, Int32s, Int64s, copy_eight, inlined, item_at, leaf, prefetch, put, word_at

Array = TypeVar("Array", bound=NDArray[Any])
Slots = NDArray[Any]

# A short pre-token is its own key, so one cache miss finds it. `head` is its first 8 bytes, and `tail` is its last 7
# with its length. For a longer one, `head` is a hash.
_SLOT = np.dtype([("head", np.uint64), ("tail", np.uint64), ("number", np.int32)])
_SHORT_BYTES = 2 * WORD - 1
_LENGTH_BITS, _IS_HASHED = np.uint64(0xFF), np.uint64(0x80)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_KEYS_AT_ONCE = 128  # their slots are all on their way from memory before the first is needed
_MIN_SLOTS = 4 * _KEYS_AT_ONCE  # or those keys might fill what is left of a table that is 70% full


def with_room(array: Array, length: int) -> Array:
    """Return the array, or a copy that is at least `length` long. Its zeros cost no memory until they are written."""
    if len(array) >= length:
        return array
    grown = np.zeros(max(length, 2 * len(array)), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[return-value]


def _empty_slots(count: int) -> Slots:
    """Return slots that are already written, since a page of `np.zeros` that is read first takes two faults."""
    return np.full(count * _SLOT.itemsize, 0, np.uint8).view(_SLOT)


class _Stored(NamedTuple):
    slots: Slots
    data: Bytes
    bounds: Int64s


class PretokenTable:
    """Pre-token `n` is `data[bounds[n]:bounds[n + 1]]`."""

    def __init__(self, capacity: int = 1) -> None:
        """The table grows past `capacity` pre-tokens when it must, but holds two copies while it does."""
        slot_count = 1 << (10 * capacity // 7).bit_length()
        slots = _empty_slots(max(_MIN_SLOTS, slot_count))
        self._stored = _Stored(slots, np.zeros(32 * capacity, np.uint8), np.zeros(2 * capacity, np.int64))
        self.size = 0

    @property
    def bounds(self) -> Int64s:
        return self._stored.bounds[: self.size + 1]

    @property
    def data(self) -> Bytes:
        return self._stored.data[: self.bytes + WORD]

    @property
    def bytes(self) -> int:
        return int(self._stored.bounds[self.size])

    def pretoken(self, number: int) -> builtins.bytes:
        start, end = self._stored.bounds[number : number + 2]
        return self._stored.data[start:end].tobytes()

    def clear(self) -> None:
        self.size = 0
        self._stored.slots.view(np.uint8).fill(0)

    def freeze(self) -> None:
        """Free the slots, which are most of the table's memory. The pre-tokens stay, but no more can be added."""
        self._stored = self._stored._replace(slots=np.zeros(0, _SLOT))

    def number(self, data: Bytes, bounds: Int64s) -> Int32s:
        """Return the number of each given pre-token, and add those that are new."""
        if not len(self._stored.slots):
            raise RuntimeError("The table is frozen.")
        numbers = np.empty(len(bounds) - 1, np.int32)
        done = 0
        self._stored = self._stored._replace(
            data=with_room(self._stored.data, self.bytes + int(bounds[-1] - bounds[0]) + WORD),
            bounds=with_room(self._stored.bounds, self.size + len(bounds)),
        )
        keys = np.empty(_KEYS_AT_ONCE, _SLOT)
        misses = np.empty(_KEYS_AT_ONCE, np.int64)
        while True:
            done, self.size = _number(data, bounds, numbers, done, *self._stored, self.size, keys, misses)
            if done == len(numbers):
                return numbers
            self._grow()

    def _grow(self) -> None:
        old_slots = self._stored.slots
        factor = 4 if len(old_slots) < 1 << 18 else 2
        self._stored = self._stored._replace(slots=_empty_slots(factor * len(old_slots)))
        _move_slots(old_slots, self._stored.slots)

    def hashes(self) -> Int64s:
        """Return a hash of each pre-token's bytes, in the order of their numbers."""
        slots = self._stored.slots
        hashes = np.zeros(self.size, np.uint64)
        used = slots[slots["tail"] != 0]
        hashes[used["number"]] = (used["head"] * _MIX + used["tail"]) * _MIX
        return hashes.view(np.int64)


@inlined
def home_slot(key: np.uint64, slots: int) -> int:
    """Return the slot at which the search for a key starts. `slots` is a power of two.

    It is the top bits of a product, since every bit of the key has a part in those.
    """
    return int(np.int64((key * _MIX >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32)))


@inlined
def _home(head: np.uint64, tail: np.uint64, slots: int) -> int:
    return home_slot(head + (tail ^ tail >> np.uint64(32)) * _MIX, slots)


@inlined
def _key(data: Bytes, start: int, end: int) -> tuple[np.uint64, np.uint64]:
    """Return the `head` and the `tail` under which a pre-token is stored."""
    length = end - start
    if length <= _SHORT_BYTES:
        mask = ~np.uint64(0) >> np.uint64(8 * max(0, WORD - length))
        last = word_at(data, max(start, end - WORD)) & mask
        return word_at(data, start) & mask, last & ~_LENGTH_BITS | np.uint64(length)
    mixed = word_at(data, end - WORD) + np.uint64(length)
    for at in range(start, end - WORD, WORD):
        mixed = (mixed ^ mixed >> np.uint64(29)) * _MIX ^ word_at(data, at)
    return mixed, word_at(data, end - WORD) | _LENGTH_BITS


@inlined
def _is_stored_as(data: Bytes, start: int, end: int, stored: _Stored, number: int) -> bool:
    stored_start = item_at(stored.bounds, number)
    stored_end = item_at(stored.bounds, number + 1)
    if end - start != stored_end - stored_start:
        return False
    for offset in range(0, end - start - WORD, WORD):
        if word_at(data, start + offset) != word_at(stored.data, stored_start + offset):
            return False
    return word_at(data, end - WORD) == word_at(stored.data, stored_end - WORD)


@inlined
def _find_or_add(data: Bytes, start: int, end: int, key: Any, stored: _Stored, size: int) -> int:
    """Return the pre-token's number, by linear probing. A new one is stored under the number `size`."""
    at = np.int64(key.number)
    while True:
        slot = stored.slots[np.uint64(at)]
        if slot.tail == 0:
            slot.head = key.head
            slot.tail = key.tail
            slot.number = size
            free = item_at(stored.bounds, size)
            for offset in range(0, end - start, WORD):
                copy_eight(data, start + offset, stored.data, free + offset)
            put(stored.bounds, size + 1, free + end - start)
            return size
        is_same_key = slot.head == key.head and slot.tail == key.tail
        if is_same_key and (not key.tail & _IS_HASHED or _is_stored_as(data, start, end, stored, slot.number)):
            return slot.number
        at = at + 1 & len(stored.slots) - 1


@leaf
def _number(
    data: Bytes,
    bounds: Int64s,
    numbers: Int32s,
    done: int,
    slots: Slots,
    stored_data: Bytes,
    stored_bounds: Int64s,
    size: int,
    keys: Slots,
    misses: Int64s,
) -> tuple[int, int]:
    """Number pre-tokens from `done` on until the slots are 70% full. Return the new `done` and `size`."""
    stored = _Stored(slots, stored_data, stored_bounds)
    while done < len(numbers) and 10 * size < 7 * len(slots):
        count = min(len(keys), len(numbers) - done)
        missed = 0
        for index in range(count):
            key = keys[np.uint64(index)]  # until it is found, a key's number holds its home slot
            head, tail = _key(data, item_at(bounds, done + index), item_at(bounds, done + index + 1))
            key.head = head
            key.tail = tail
            key.number = _home(head, tail, len(slots))
            prefetch(slots, key.number)
            prefetch(slots, key.number + 1)
        for index in range(count):  # nine in ten are short and at home, and need no branch
            key = keys[np.uint64(index)]
            slot = slots[np.uint32(key.number)]
            put(numbers, done + index, slot.number)
            put(misses, missed, index)
            missed += (slot.head ^ key.head | slot.tail ^ key.tail | key.tail & _IS_HASHED) != 0
        for index in misses[:missed]:
            start = item_at(bounds, done + index)
            end = item_at(bounds, done + index + 1)
            number = _find_or_add(data, start, end, keys[np.uint64(index)], stored, size)
            put(numbers, done + index, number)
            size += number == size
        done += count
    return done, size


@leaf
def _move_slots(old: Slots, new: Slots) -> None:
    for index in range(len(old)):
        if old[index].tail != 0:
            at = _home(old[index].head, old[index].tail, len(new))
            while new[at].tail != 0:
                at = at + 1 & len(new) - 1
            new[at] = old[index]
