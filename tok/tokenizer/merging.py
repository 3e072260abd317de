"""Compiled BPE for long jobs. Each distinct piece is merged once, and looked up from then on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tok.pieces.compiled import WORD, Bytes, Int32s, Int64s, inlined, item_at, leaf, prefetch
from tok.pieces.scanner import END, Block
from tok.pieces.table import PieceTable, home_slot, with_room
from tok.tokenizer.alphabet import CHARACTERS, unspell
from tok.tokenizer.families import JsonFamily

ID_BITS = 21  # two ids and a rank fit one 64-bit slot
_NO_RANK = (1 << ID_BITS) - 1
_NO_MERGE = _NO_RANK << 32
_CACHED_PIECES, _CACHED_IDS = 300_000, 3_000_000  # then it starts afresh, which keeps a thread under about 40 MB
_SHORT = 16  # up to here, looking at every rank beats keeping the tournament
_END_NUMBER = 0
_COPIED_AT_ONCE = 4
_LOOK_AHEAD = 16


class Merges(NamedTuple):
    byte_ids: Int32s  # -1 for a byte that the vocabulary lacks, which the libraries drop
    slots: Int64s  # a hash table of left, right and rank; -1 is empty
    results: Int32s  # by rank
    byte_ranks: Int32s  # of every two bytes. Half of all lookups are these, and need no hashing
    seen: Bytes  # a bit for each hash that some pair has. Most pairs have no merge, and this fits a faster cache


class Vocabulary(NamedTuple):
    """What every thread shares."""

    merges: Merges
    whole_tokens: dict[bytes, int]  # pieces that skip the merges

    @classmethod
    def of(cls, family: JsonFamily) -> "Vocabulary":
        table = family.bpe.merges
        slots = np.full(4 << len(table).bit_length(), -1, np.int64)
        byte_ids = np.array([family.vocab.get(character, -1) for character in CHARACTERS], np.int32)
        byte_ranks, seen = np.empty(1 << 16, np.int32), np.zeros(len(slots) // 4, np.uint8)
        merges = Merges(byte_ids, slots, np.ascontiguousarray(table[:, 2]), byte_ranks, seen)
        _fill_tables(table, merges)
        own = family.spec["model"]["vocab"] if family.bpe.ignore_merges else {}
        whole = {token: token_id for spelling, token_id in own.items() if (token := unspell(spelling))}
        return cls(merges, whole)


class PieceEncoder:
    """For one thread. The ids of cached piece `n` are `_ids[_bounds[n]:_bounds[n + 1]]`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._merges = vocabulary.merges
        self._whole = {token: token_id for token, token_id in vocabulary.whole_tokens.items() if token != bytes([END])}
        self._start_afresh()

    def _start_afresh(self) -> None:
        seeds = [bytes([END]), *self._whole]
        self._table = PieceTable()
        self._table.number(
            np.frombuffer(bytearray().join([*seeds, bytes(WORD)]), np.uint8), np.cumsum([0, *map(len, seeds)])
        )
        self._ids = np.zeros(len(self._whole) + _COPIED_AT_ONCE + 2 * _CACHED_IDS, np.int32)  # costs only what is used
        self._ids[: len(self._whole)] = list(self._whole.values())
        self._bounds = np.append(0, np.arange(len(seeds)))

    def _number(self, data: Bytes, bounds: Int64s) -> Int32s:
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

    def encode(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s, Int32s]:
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

    def encode_distinct(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """All ids, and how many each piece has, for pieces that do not repeat."""
        if self._whole:
            ids, _, numbers = self.encode(data, bounds)
            return ids, self._bounds[numbers + 1] - self._bounds[numbers]
        ids, id_bounds = np.empty(bounds[-1] - bounds[0], np.int32), np.zeros(len(bounds), np.int64)
        _merge_pieces(data, bounds, 0, self._merges, _Scratch.for_length(int(np.diff(bounds).max())), ids, id_bounds)
        return ids[: id_bounds[-1]], np.diff(id_bounds)


class _Scratch(NamedTuple):
    symbols: Int32s
    following: Int32s
    preceding: Int32s
    tree: Int64s  # a tournament over rank and position: the root is the lowest rank, and of those the leftmost
    text: Bytes

    @classmethod
    def for_length(cls, length: int) -> "_Scratch":
        symbols, following, preceding = np.empty((3, length + 1), np.int32)
        return cls(symbols, following, preceding, np.empty(2 * length + 2, np.int64), np.zeros(length + 1, np.uint8))


@inlined
def _rank(merges: Merges, left: int, right: int) -> int:
    slots, pair = merges.slots, left << ID_BITS | right
    bit = home_slot(np.uint64(pair), 2 * len(slots))
    if not item_at(merges.seen, bit >> 3) >> (bit & 7) & 1:
        return _NO_RANK
    at = bit >> 1
    while True:
        slot = item_at(slots, at)
        if slot < 0 or slot >> ID_BITS == pair:
            return slot & _NO_RANK
        at = at + 1 & len(slots) - 1


@leaf
def _fill_tables(table: Int32s, merges: Merges) -> None:
    slots = merges.slots
    for rank in range(len(table)):
        pair = np.int64(table[rank, 0]) << ID_BITS | table[rank, 1]
        bit = home_slot(np.uint64(pair), 2 * len(slots))
        merges.seen[bit >> 3] |= 1 << (bit & 7)
        at = bit >> 1
        while slots[at] >= 0 and slots[at] >> ID_BITS != pair:
            at = at + 1 & len(slots) - 1
        slots[at] = pair << ID_BITS | rank
    for both in range(len(merges.byte_ranks)):
        left, right = item_at(merges.byte_ids, both >> 8), item_at(merges.byte_ids, both & 0xFF)
        merges.byte_ranks[both] = _rank(merges, left, right) if left >= 0 and right >= 0 else _NO_RANK


@inlined
def _set_rank(tree: Int64s, length: int, position: int, rank: int) -> None:
    node, best = length + position, rank << 32 | position
    tree[np.uint64(node)] = best
    while node > 1 and length > _SHORT:
        best = min(best, item_at(tree, node ^ 1))
        node >>= 1
        tree[np.uint64(node)] = best


@inlined
def _lowest(tree: Int64s, length: int) -> int:
    if length > _SHORT:
        return item_at(tree, 1)
    best = _NO_MERGE
    for node in range(length, 2 * length):
        best = min(best, item_at(tree, node))
    return best


@inlined
def _merge(length: int, merges: Merges, scratch: _Scratch) -> None:
    """Merges `scratch.text[:length]` in O(n log n), leaving its ids in `scratch.symbols`, linked by `following`."""
    symbols, following, preceding, tree, text = scratch
    for at in range(length):
        symbols[at], following[at], preceding[at] = item_at(merges.byte_ids, item_at(text, at)), at + 1, at - 1
        tree[np.uint64(length + at)] = (
            item_at(merges.byte_ranks, item_at(text, at) << 8 | item_at(text, at + 1)) << 32 | at
        )
    tree[2 * length - 1] = _NO_MERGE
    for node in range(length - 1 if length > _SHORT else 0, 0, -1):
        tree[np.uint64(node)] = min(item_at(tree, 2 * node), item_at(tree, 2 * node + 1))
    best = _lowest(tree, length)
    while best < _NO_MERGE:
        at, merged = best & 0xFFFFFFFF, item_at(merges.results, best >> 32)
        before, absorbed = item_at(preceding, at), item_at(following, at)
        after = item_at(following, absorbed)
        symbols[at], following[at], preceding[np.uint64(after)] = merged, after, at
        _set_rank(tree, length, absorbed, _NO_RANK)
        _set_rank(tree, length, at, _rank(merges, merged, item_at(symbols, after)) if after < length else _NO_RANK)
        if before >= 0:
            _set_rank(tree, length, before, _rank(merges, item_at(symbols, before), merged))
        best = _lowest(tree, length)


@leaf
def _merge_pieces(
    data: Bytes, bounds: Int64s, first: int, merges: Merges, scratch: _Scratch, ids: Int32s, id_bounds: Int64s
) -> None:
    free = id_bounds[first]
    for piece in range(first, len(bounds) - 1):
        length = 0
        for at in range(bounds[piece], bounds[piece + 1]):
            scratch.text[np.uint64(length)] = item_at(data, at)
            length += item_at(merges.byte_ids, item_at(data, at)) >= 0
        _merge(length, merges, scratch)
        at = 0
        while at < length:
            ids[np.uint64(free)] = item_at(scratch.symbols, at)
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
