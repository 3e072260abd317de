"""BPE's merges, compiled: from the bytes of pieces to their ids, in O(n log n) however long a piece is."""

from typing import NamedTuple

import numpy as np

from tok.kernels.character_classes import CODE_POINTS
from tok.kernels.characters import character_at
from tok.kernels.jit import LANES, WORD, Bytes, Int32s, Int64s, inlined, item_at, leaf, least_of_lanes, prefetch, put
from tok.pretokens.table import home_slot
from tok.tokenizer.fast.spec import CharacterBpe
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, SPACE_MARK
from tok.tokenizer.tokenizer_json.bpe import Bpe

_ID_BITS = 21  # two ids and a rank fit one slot, with the sign bit to spare
_NO_RANK = (1 << _ID_BITS) - 1
_LANE_BITS, _LANE = LANES.bit_length() - 1, LANES - 1
_NO_MERGE = _NO_RANK << _LANE_BITS
_EMPTY_SLOT = (1 << 63) - 1
_PASSED_OVER = -1 << 63  # marks a slot that some pair had to go beyond
_OUTSIDE = _NO_RANK - 1  # the symbol on each side of a piece, which no merge names
_TIED = -1  # as the result of a rank that merges into several tokens share
_INNER = -1  # as the symbol of a node that is no leaf
_NO_PARENT = -1
_ABREAST = 32  # pieces at once: each merge waits on memory, and those of different pieces can wait together
_NODES_ABREAST = 2 * LANES * _ABREAST


class Merges(NamedTuple):
    byte_ids: Int32s  # -1 for a byte that the vocabulary lacks, which the libraries drop
    slots: Int64s  # a hash table of left, right and rank
    results: Int32s  # by rank
    byte_ranks: Int32s  # of every two bytes. Half of all lookups are these, and need no hashing
    tied_slots: Int64s  # a hash table of left, right and result
    character_ids: Int32s  # by code point, one more than the id, or 0. Empty where the first symbols are bytes

    @classmethod
    def of(cls, bpe: Bpe) -> "Merges":
        table, own = bpe.merges, bpe.model_vocab
        byte_ids = np.array([own.get(character, -1) for character in CHARACTERS], np.int32)
        return cls._ranked(table, np.arange(len(table), dtype=np.int32), byte_ids, np.zeros(0, np.int32))

    @classmethod
    def of_characters(cls, bpe: CharacterBpe) -> "Merges":
        table, character_ids = bpe.merges(), np.zeros(CODE_POINTS, np.int32)
        singles = {ord(token): token_id + 1 for token, token_id in bpe.tokens.items() if len(token) == 1}
        character_ids[[*singles, ord(" ")]] = [*singles.values(), singles[ord(SPACE_MARK)]]
        return cls._ranked(table, table[:, 3], np.array(bpe.byte_ids, np.int32), character_ids)

    @classmethod
    def _ranked(cls, table: Int32s, ranks: Int32s, byte_ids: Int32s, character_ids: Int32s) -> "Merges":
        results = np.empty(len(table), np.int32)
        results[ranks] = table[:, 2]
        results[ranks[results[ranks] != table[:, 2]]] = _TIED
        slots, tied = _slots(np.column_stack([table[:, :2], ranks])), _slots(table[results[ranks] == _TIED, :3])
        merges = cls(byte_ids, slots, results, np.empty(1 << 16, np.int32), tied, character_ids)
        _fill_byte_ranks(merges)
        return merges

    def apply(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """The ids of all the pieces, and the bounds of each piece's among them. `copy_eight` may read past the ids."""
        longest = int(np.diff(bounds).max(initial=0))
        size = _NODES_ABREAST + longest + longest // _LANE + 8 * LANES  # each level may end in a row of padding
        nodes = _Nodes(*np.empty((len(_Nodes._fields), size), np.int32))
        ids, id_bounds = np.empty(bounds[-1] - bounds[0] + WORD, np.int32), np.zeros(len(bounds), np.int64)
        _merge_pieces(data, bounds, self, nodes, _Round(*np.empty((4, _ABREAST), np.int64)), ids, id_bounds)
        return ids[: id_bounds[-1]], id_bounds


class _Nodes(NamedTuple):
    """A tournament for each piece, in rows of LANES nodes. Most pieces fit one row, and have no other.

    The leaves are the piece's symbols, linked. Each holds the rank of merging it with the next, and an inner node the
    lowest rank in the row below. Beside it each holds its own lane, so a row's least is also the leftmost of its rank.
    """

    tree: Int32s
    symbols: Int32s
    following: Int32s  # of an inner node, where the row below starts
    preceding: Int32s
    parents: Int32s  # by row


class _Round(NamedTuple):
    bases: Int64s  # of all the pieces abreast
    busy: Int64s  # the top rows of those that have a merge left
    best: Int64s  # that merge, as the top row holds it, and then its leaf
    absorbed: Int64s  # its right symbol's leaf


@inlined
def _home(slots: Int64s, left: int, right: int) -> int:
    return home_slot(np.uint64(left << _ID_BITS | right), len(slots))


@inlined
def _rank(slots: Int64s, left: int, right: int) -> int:
    """Half of all pairs have none, so it does not branch on that."""
    at = _home(slots, left, right)
    while True:
        slot = item_at(slots, at)
        rank = min(slot & ~_PASSED_OVER ^ (left << _ID_BITS | right) << _ID_BITS, _NO_RANK)
        if not slot & _PASSED_OVER & _NO_RANK - 1 - rank:  # found, or no pair went beyond
            return rank
        at = at + 1 & len(slots) - 1


def _slots(rows: Int32s) -> Int64s:
    """From rows of left, right and what `_rank` is to find for them."""
    slots = np.full(4 << len(rows).bit_length(), _EMPTY_SLOT, np.int64)
    _fill_slots(np.ascontiguousarray(rows), slots)
    return slots


@leaf
def _fill_slots(rows: Int32s, slots: Int64s) -> None:
    for row in range(len(rows)):
        left, right, rank = item_at(rows[row], 0), item_at(rows[row], 1), item_at(rows[row], 2)
        pair, at = left << _ID_BITS | right, _home(slots, left, right)
        while slots[at] != _EMPTY_SLOT and (slots[at] & ~_PASSED_OVER) >> _ID_BITS != pair:
            slots[at] |= _PASSED_OVER
            at = at + 1 & len(slots) - 1
        slots[at] = slots[at] & _PASSED_OVER | pair << _ID_BITS | rank


@leaf
def _fill_byte_ranks(merges: Merges) -> None:
    for both in range(len(merges.byte_ranks)):
        left, right = item_at(merges.byte_ids, both >> 8), item_at(merges.byte_ids, both & 0xFF)
        merges.byte_ranks[both] = _rank(merges.slots, left, right) if left >= 0 and right >= 0 else _NO_RANK


@inlined
def _enter(tree: Int32s, node: int, rank: int) -> None:
    put(tree, node, rank << _LANE_BITS | node & _LANE)


@inlined
def _replay(nodes: _Nodes, node: int) -> None:
    while item_at(nodes.parents, node >> _LANE_BITS) != _NO_PARENT:
        parent = item_at(nodes.parents, node >> _LANE_BITS)
        _enter(nodes.tree, parent, least_of_lanes(nodes.tree, node & ~_LANE) >> _LANE_BITS)
        node = parent


@inlined
def _end_of_level(tree: Int32s, last: int) -> int:
    """No merge starts at `last` or in the rest of its row."""
    for spare in range(LANES):
        put(tree, last + spare, _NO_MERGE)
    return (last | _LANE) + 1


@inlined
def _append(nodes: _Nodes, node: int, symbol: int, rank_with_previous: int) -> None:
    put(nodes.symbols, node, symbol)
    put(nodes.following, node, node + 1)
    put(nodes.preceding, node, node - 1)
    _enter(nodes.tree, node - 1, rank_with_previous)


@inlined
def _append_bytes(data: Bytes, start: int, end: int, merges: Merges, nodes: _Nodes, node: int) -> int:
    previous = 0
    for at in range(start, end):
        byte = item_at(data, at)
        if item_at(merges.byte_ids, byte) >= 0:
            _append(nodes, node, item_at(merges.byte_ids, byte), item_at(merges.byte_ranks, previous << 8 | byte))
            previous, node = byte, node + 1
    return node


@inlined
def _append_characters(data: Bytes, at: int, end: int, merges: Merges, nodes: _Nodes, node: int) -> int:
    previous = _OUTSIDE
    while at < end:
        known, after = character_at(data, at, merges.character_ids)
        if known:
            _append(nodes, node, known - 1, _rank(merges.slots, previous, known - 1))
            previous, node = known - 1, node + 1
        else:
            previous, node = _OUTSIDE, _append_bytes(data, at, after, merges, nodes, node)
        at = after
    return node


@inlined
def _lay_out(data: Bytes, start: int, end: int, merges: Merges, nodes: _Nodes, base: int) -> int:
    """Returns its top row, which is its last."""
    if len(merges.character_ids):
        node = _append_characters(data, start, end, merges, nodes, base + 1)
    else:
        node = _append_bytes(data, start, end, merges, nodes, base + 1)
    put(nodes.symbols, base, _OUTSIDE)
    put(nodes.symbols, node, _OUTSIDE)
    put(nodes.tree, base, _NO_MERGE)
    put(nodes.tree, node - 1, _NO_MERGE)
    level, above = base, _end_of_level(nodes.tree, node)
    while above - level > LANES:
        node = above
        for row in range(level, above, LANES):
            nodes.parents[row >> _LANE_BITS], nodes.symbols[node], nodes.following[node] = node, _INNER, row
            _enter(nodes.tree, node, least_of_lanes(nodes.tree, row) >> _LANE_BITS)
            node += 1
        level, above = above, _end_of_level(nodes.tree, node)
    put(nodes.parents, level >> _LANE_BITS, _NO_PARENT)
    return level


@inlined
def _merge_round(busy: int, merges: Merges, nodes: _Nodes, round: _Round) -> int:
    """One merge in each piece that has one left, in stages, so that no step waits for the one before."""
    (tree, symbols, following, preceding, _), slots, count = nodes, merges.slots, 0
    for index in range(busy):
        put(round.busy, count, item_at(round.busy, index))
        put(round.best, count, least_of_lanes(tree, item_at(round.busy, index)))
        prefetch(merges.results, item_at(round.best, count) >> _LANE_BITS)
        count += item_at(round.best, count) < _NO_MERGE
    for index in range(count):
        best = item_at(round.best, index)
        at, merged = item_at(round.busy, index) + (best & _LANE), item_at(merges.results, best >> _LANE_BITS)
        while item_at(symbols, at) == _INNER:
            at = item_at(following, at) + (least_of_lanes(tree, item_at(following, at)) & _LANE)
        absorbed = item_at(following, at)
        after = item_at(following, absorbed)
        if merged == _TIED:
            merged = _rank(merges.tied_slots, item_at(symbols, at), item_at(symbols, absorbed))
        put(symbols, at, merged)
        put(following, at, after)
        put(preceding, after, at)
        put(tree, absorbed, _NO_MERGE)
        put(round.best, index, at)
        put(round.absorbed, index, absorbed)
        prefetch(slots, _home(slots, item_at(symbols, item_at(preceding, at)), merged))
        prefetch(slots, _home(slots, merged, item_at(symbols, after)))
    for index in range(count):
        at, absorbed = item_at(round.best, index), item_at(round.absorbed, index)
        before, merged = item_at(preceding, at), item_at(symbols, at)
        _enter(tree, before, _rank(slots, item_at(symbols, before), merged))
        _enter(tree, at, _rank(slots, merged, item_at(symbols, item_at(following, at))))
        _replay(nodes, at)
        if before ^ absorbed > _LANE:  # they lie in more than one row
            _replay(nodes, before)
            _replay(nodes, absorbed)
    return count


@leaf
def _merge_pieces(
    data: Bytes, bounds: Int64s, merges: Merges, nodes: _Nodes, round: _Round, ids: Int32s, id_bounds: Int64s
) -> None:
    last = free = 0
    while last < len(bounds) - 1:
        first, base = last, 0
        while last < min(first + _ABREAST, len(bounds) - 1) and base < _NODES_ABREAST:
            top = _lay_out(data, bounds[last], bounds[last + 1], merges, nodes, base)
            round.bases[last - first], round.busy[last - first] = base, top
            base, last = top + LANES, last + 1
        busy = last - first
        while busy:
            busy = _merge_round(busy, merges, nodes, round)
        for piece in range(first, last):
            at = round.bases[piece - first] + 1
            while item_at(nodes.symbols, at) != _OUTSIDE:
                put(ids, free, item_at(nodes.symbols, at))
                free, at = free + 1, item_at(nodes.following, at)
            id_bounds[piece + 1] = free
