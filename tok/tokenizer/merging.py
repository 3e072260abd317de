"""Compiled BPE for long jobs. Each distinct piece is merged once, and looked up from then on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tok.pieces.compiled import Bytes, Int32s, Int64s, inlined, item_at, leaf, prefetch
from tok.pieces.scanner import END, Block
from tok.pieces.table import PieceTable, home_slot, with_room
from tok.tokenizer.alphabet import CHARACTERS, unspell
from tok.tokenizer.families import JsonFamily

ID_BITS = 21  # two ids and a rank fit one 64-bit slot
_NO_RANK = (1 << ID_BITS) - 1
_NO_MERGE = _NO_RANK << 32
_CACHED_PIECES, _CACHED_IDS = 1 << 19, 1 << 23  # then it starts afresh, which keeps a thread under about 70 MB
_END_NUMBER = 0
_COPIED_AT_ONCE = 4
_LOOK_AHEAD = 16


class Merges(NamedTuple):
    byte_ids: Int32s  # -1 for a byte that the vocabulary lacks, which the libraries drop
    slots: Int64s  # a hash table of left, right and rank; -1 is empty
    results: Int32s  # by rank


class Vocabulary(NamedTuple):
    """What every thread shares."""

    merges: Merges
    whole_tokens: dict[bytes, int]  # pieces that skip the merges

    @classmethod
    def of(cls, family: JsonFamily) -> "Vocabulary":
        table = family.bpe.merges
        slots = np.full(4 << len(table).bit_length(), -1, np.int64)
        _fill_slots(table, slots)
        byte_ids = np.array([family.vocab.get(character, -1) for character in CHARACTERS], np.int32)
        own = family.spec["model"]["vocab"] if family.bpe.ignore_merges else {}
        whole = {token: token_id for spelling, token_id in own.items() if (token := unspell(spelling))}
        return cls(Merges(byte_ids, slots, np.ascontiguousarray(table[:, 2])), whole)


class PieceEncoder:
    """For one thread. The ids of cached piece `n` are `_ids[_bounds[n]:_bounds[n + 1]]`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._merges = vocabulary.merges
        self._whole = {token: token_id for token, token_id in vocabulary.whole_tokens.items() if token != bytes([END])}
        self._start_afresh()

    def _start_afresh(self) -> None:
        seeds = [bytes([END]), *self._whole]
        self._table = PieceTable()
        self._table.number(np.frombuffer(b"".join([*seeds, bytes(8)]), np.uint8), np.cumsum([0, *map(len, seeds)]))
        self._ids = np.array([*self._whole.values(), *[0] * _COPIED_AT_ONCE], np.int32)
        self._bounds = np.append(0, np.arange(len(seeds)))

    def _number(self, data: Bytes, bounds: Int32s | Int64s) -> Int32s:
        if self._table.size > _CACHED_PIECES + len(self._whole) or self._bounds[self._table.size] > _CACHED_IDS:
            self._start_afresh()
        known, known_bytes = self._table.size, self._table.bytes
        numbers = self._table.number(data, bounds)
        if self._table.size > known:
            self._bounds = with_room(self._bounds, self._table.size + 1)
            self._ids = with_room(self._ids, self._bounds[known] + self._table.bytes - known_bytes + _COPIED_AT_ONCE)
            scratch = _Scratch.for_length(int(np.diff(self._table.bounds[known:]).max()))
            _merge_pieces(self._table.data, self._table.bounds, known, self._merges, scratch, self._ids, self._bounds)
        return numbers

    def encode(self, data: Bytes, bounds: Int32s | Int64s) -> tuple[Int32s, Int64s, Int32s]:
        """The pieces' ids, where each text ends among them, and each piece's number."""
        numbers = self._number(data, bounds)
        ids = np.empty(int(bounds[-1] - bounds[0]) + _COPIED_AT_ONCE, np.int32)
        ends = np.empty(len(numbers), np.int64)
        count, texts = _gather(numbers, self._ids, self._bounds, ids, ends)
        return ids[:count], ends[:texts], numbers

    def encode_texts(self, blocks: Iterable[Block]) -> tuple[Int32s, Int64s]:
        """All ids, and how many each text has."""
        chunks, ends, total = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)], 0
        for block in blocks:
            ids, text_ends, _ = self.encode(*block)
            chunks.append(ids)
            ends.append(text_ends + total)
            total += len(ids)
        return np.concatenate(chunks), np.diff(np.concatenate(ends))

    def encode_pieces(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """All ids, and how many each piece has."""
        ids, _, numbers = self.encode(data, bounds)
        return ids, self._bounds[numbers + 1] - self._bounds[numbers]


class _Scratch(NamedTuple):
    symbols: Int32s
    following: Int32s
    preceding: Int32s
    tree: Int64s  # a tournament over rank and position: the root is the lowest rank, and of those the leftmost

    @classmethod
    def for_length(cls, length: int) -> "_Scratch":
        symbols, following, preceding = np.empty((3, length + 1), np.int32)
        return cls(symbols, following, preceding, np.empty(2 * length + 2, np.int64))


@leaf
def _fill_slots(merges: Int32s, slots: Int64s) -> None:
    for rank in range(len(merges)):
        pair = np.int64(merges[rank, 0]) << ID_BITS | merges[rank, 1]
        at = home_slot(np.uint64(pair), len(slots))
        while slots[at] >= 0 and slots[at] >> ID_BITS != pair:
            at = at + 1 & len(slots) - 1
        slots[at] = pair << ID_BITS | rank


@inlined
def _rank(slots: Int64s, left: int, right: int) -> int:
    pair = left << ID_BITS | right
    at = home_slot(np.uint64(pair), len(slots))
    while True:
        slot = item_at(slots, at)
        if slot < 0 or slot >> ID_BITS == pair:
            return slot & _NO_RANK
        at = at + 1 & len(slots) - 1


@inlined
def _set_rank(tree: Int64s, length: int, position: int, rank: int) -> None:
    node, best = length + position, rank << 32 | position
    tree[np.uint64(node)] = best
    while node > 1:
        best = min(best, item_at(tree, node ^ 1))
        node >>= 1
        tree[np.uint64(node)] = best


@inlined
def _merge(length: int, merges: Merges, scratch: _Scratch) -> None:
    """Merges `scratch.symbols[:length]` in place, in O(n log n). What is left is linked by `following`."""
    symbols, following, preceding, tree = scratch
    for at in range(length):
        following[at], preceding[at] = at + 1, at - 1
        rank = _rank(merges.slots, item_at(symbols, at), item_at(symbols, at + 1)) if at + 1 < length else _NO_RANK
        tree[length + at] = rank << 32 | at
    for node in range(length - 1, 0, -1):
        tree[node] = min(item_at(tree, 2 * node), item_at(tree, 2 * node + 1))
    while length > 1 and tree[1] < _NO_MERGE:
        at, merged = tree[1] & 0xFFFFFFFF, item_at(merges.results, tree[1] >> 32)
        before, absorbed = item_at(preceding, at), item_at(following, at)
        after = item_at(following, absorbed)
        symbols[at], following[at], preceding[after] = merged, after, at
        _set_rank(tree, length, absorbed, _NO_RANK)
        _set_rank(
            tree, length, at, _rank(merges.slots, merged, item_at(symbols, after)) if after < length else _NO_RANK
        )
        if before >= 0:
            _set_rank(tree, length, before, _rank(merges.slots, item_at(symbols, before), merged))


@leaf
def _merge_pieces(
    data: Bytes, bounds: Int64s, first: int, merges: Merges, scratch: _Scratch, ids: Int32s, id_bounds: Int64s
) -> None:
    free = id_bounds[first]
    for piece in range(first, len(bounds) - 1):
        length = 0
        for at in range(bounds[piece], bounds[piece + 1]):
            scratch.symbols[length] = item_at(merges.byte_ids, item_at(data, at))
            length += scratch.symbols[length] >= 0
        _merge(length, merges, scratch)
        at = 0
        while at < length:
            ids[free] = item_at(scratch.symbols, at)
            free, at = free + 1, item_at(scratch.following, at)
        id_bounds[piece + 1] = free


@leaf
def _gather(numbers: Int32s, cached: Int32s, bounds: Int64s, ids: Int32s, text_ends: Int64s) -> tuple[int, int]:
    free = texts = 0
    for index in range(len(numbers)):
        if index + 2 * _LOOK_AHEAD < len(numbers):
            prefetch(bounds, item_at(numbers, index + 2 * _LOOK_AHEAD))
            prefetch(cached, item_at(bounds, item_at(numbers, index + _LOOK_AHEAD)))
        number = item_at(numbers, index)
        start, end = item_at(bounds, number), item_at(bounds, number + 1)
        for offset in range(_COPIED_AT_ONCE):  # copying too much is cheaper than a branch on the length
            ids[np.uint64(free + offset)] = item_at(cached, start + offset)
        for offset in range(_COPIED_AT_ONCE, end - start):
            ids[np.uint64(free + offset)] = item_at(cached, start + offset)
        free += end - start
        if number == _END_NUMBER:
            text_ends[texts] = free
            texts += 1
    return free, texts
