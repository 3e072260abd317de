"""The compiled BPE merge loop, which turns pre-tokens into ids in O(n log n) time, however long they are.

Each merge waits on memory. So the loop takes a batch of pre-tokens, and makes one merge in each of them per round.
"""

from typing import NamedTuple

import numpy as np

from tok.kernels.character_classes import CODE_POINTS
from tok.kernels.characters import character_at
from tok.kernels.jit import LANES, WORD, Bytes, Int32s, Int64s, inlined, item_at, leaf, least_of_lanes, prefetch, put
from tok.pretokens.table import home_slot
from tok.tokenizer.fast.merge_table import merge_table
from tok.tokenizer.fast.spec import CharacterBpe
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, SPACE_MARK
from tok.tokenizer.tokenizer_json.bpe import Bpe

_ID_BITS = 21  # Two ids and a rank then fit one slot of a hash table, with the sign bit to spare.
_NO_RANK = (1 << _ID_BITS) - 1
_LANE_BITS = LANES.bit_length() - 1
_LANE = LANES - 1  # the mask that gives a node's place in its row
_NO_MERGE = _NO_RANK << _LANE_BITS
_EMPTY_SLOT = (1 << 63) - 1
_PROBED_PAST = -1 << 63  # This bit marks a slot beyond which some other pair had to be stored.
_OUTSIDE = _NO_RANK - 1  # the symbol on each side of a pre-token, which no merge names
_TIED = -1  # the result of a rank that several merges share
_INNER = -1  # the symbol of a node that is not a leaf
_NO_PARENT = -1
_BATCH = 32  # pre-tokens
_BATCH_NODES = 2 * LANES * _BATCH


class Merges(NamedTuple):
    """A BPE's merges, as the arrays that the kernel reads."""

    byte_ids: Int32s  # the id of each byte, or -1 for one that the vocabulary lacks, which the libraries drop
    slots: Int64s  # a hash table from a pair of ids to its rank
    results: Int32s  # the id that each rank builds
    byte_ranks: Int32s  # the rank of every pair of bytes; half of all lookups are these, and need no hashing
    tied_slots: Int64s  # a hash table from a pair of ids to its result, for the ranks that are tied
    character_ids: Int32s  # each code point's id plus one, or 0 if it has none; empty for a byte-level BPE

    @classmethod
    def of(cls, bpe: Bpe) -> "Merges":
        table = merge_table(bpe)
        byte_ids = np.array([bpe.model_vocab.get(character, -1) for character in CHARACTERS], np.int32)
        return cls._ranked(table, np.arange(len(table), dtype=np.int32), byte_ids, np.zeros(0, np.int32))

    @classmethod
    def of_characters(cls, bpe: CharacterBpe) -> "Merges":
        table = bpe.merges()
        character_ids = np.zeros(CODE_POINTS, np.int32)
        singles = {ord(token): token_id + 1 for token, token_id in bpe.tokens.items() if len(token) == 1}
        singles[ord(" ")] = singles[ord(SPACE_MARK)]
        character_ids[list(singles)] = list(singles.values())
        return cls._ranked(table, table[:, 3], np.array(bpe.byte_ids, np.int32), character_ids)

    @classmethod
    def _ranked(cls, table: Int32s, ranks: Int32s, byte_ids: Int32s, character_ids: Int32s) -> "Merges":
        results = np.empty(len(table), np.int32)
        results[ranks] = table[:, 2]
        was_overwritten = results[ranks] != table[:, 2]
        results[ranks[was_overwritten]] = _TIED
        slots = _hash_table(np.column_stack([table[:, :2], ranks]))
        tied = _hash_table(table[results[ranks] == _TIED, :3])
        merges = cls(byte_ids, slots, results, np.empty(1 << 16, np.int32), tied, character_ids)
        _fill_byte_ranks(merges)
        return merges

    def apply(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """Return the ids of all the pre-tokens, and the bounds of each pre-token's ids among them."""
        longest = int((bounds[1:] - bounds[:-1]).max(initial=0))
        size = _BATCH_NODES + longest + longest // _LANE + 8 * LANES  # Each level may end in a row of padding.
        nodes = _Nodes(*np.empty((len(_Nodes._fields), size), np.int32))
        state = _BatchState(*np.empty((len(_BatchState._fields), _BATCH), np.int64))
        ids = np.empty(bounds[-1] - bounds[0] + WORD, np.int32)  # `copy_eight` may read past the last id.
        id_bounds = np.zeros(len(bounds), np.int64)
        _merge_pretokens(data, bounds, self, nodes, state, ids, id_bounds)
        return ids[: id_bounds[-1]], id_bounds


class _Nodes(NamedTuple):
    """A tournament tree for each pre-token, in rows of LANES nodes. Most pre-tokens need only one row.

    The leaves are the symbols, in a linked list. Each holds the rank of merging it with the next, and an inner node
    holds the lowest rank in the row below. A node's lane is packed below its rank, so that the least value in a row
    is also the leftmost of its rank.
    """

    tree: Int32s  # each node's rank and lane
    symbols: Int32s
    following: Int32s  # the next leaf, or for an inner node the start of the row below
    preceding: Int32s  # the leaf before
    parents: Int32s  # the inner node above each row


class _BatchState(NamedTuple):
    """Where the merging of each pre-token in a batch stands."""

    bases: Int64s  # the first node of each pre-token
    busy: Int64s  # the top rows of those that have a merge left
    best: Int64s  # that merge as the top row holds it, and later its leaf
    absorbed: Int64s  # the leaf of its right symbol


@inlined
def _home_slot(slots: Int64s, left: int, right: int) -> int:
    return home_slot(np.uint64(left << _ID_BITS | right), len(slots))


@inlined
def _look_up(slots: Int64s, left: int, right: int) -> int:
    """Return a pair's value in a hash table, or _NO_RANK. Half of all pairs have none, so that takes no branch."""
    pair = left << _ID_BITS | right
    at = _home_slot(slots, left, right)
    while True:
        slot = item_at(slots, at)
        # The XOR leaves only the rank if the slot holds this pair, and something larger than any rank if not.
        rank = min((slot & ~_PROBED_PAST) ^ (pair << _ID_BITS), _NO_RANK)
        negative_if_not_found = _NO_RANK - 1 - rank
        if not (slot & _PROBED_PAST & negative_if_not_found):
            return rank
        at = (at + 1) & (len(slots) - 1)


def _hash_table(rows: Int32s) -> Int64s:
    """Build a table from rows of a left id, a right id, and the value that `_look_up` is to return for them."""
    slots = np.full(4 << len(rows).bit_length(), _EMPTY_SLOT, np.int64)
    _fill_hash_table(np.ascontiguousarray(rows), slots)
    return slots


@leaf
def _fill_hash_table(rows: Int32s, slots: Int64s) -> None:
    for row in range(len(rows)):
        left, right, rank = item_at(rows[row], 0), item_at(rows[row], 1), item_at(rows[row], 2)
        pair = left << _ID_BITS | right
        at = _home_slot(slots, left, right)
        while slots[at] != _EMPTY_SLOT and (slots[at] & ~_PROBED_PAST) >> _ID_BITS != pair:
            slots[at] |= _PROBED_PAST
            at = (at + 1) & (len(slots) - 1)
        slots[at] = (slots[at] & _PROBED_PAST) | (pair << _ID_BITS) | rank


@leaf
def _fill_byte_ranks(merges: Merges) -> None:
    for both in range(len(merges.byte_ranks)):
        left, right = item_at(merges.byte_ids, both >> 8), item_at(merges.byte_ids, both & 0xFF)
        merges.byte_ranks[both] = _look_up(merges.slots, left, right) if left >= 0 and right >= 0 else _NO_RANK


@inlined
def _set_rank(tree: Int32s, node: int, rank: int) -> None:
    put(tree, node, (rank << _LANE_BITS) | (node & _LANE))


@inlined
def _update_parents(nodes: _Nodes, node: int) -> None:
    """Pass the lowest rank in a node's row up to the top of its tree."""
    while item_at(nodes.parents, node >> _LANE_BITS) != _NO_PARENT:
        parent = item_at(nodes.parents, node >> _LANE_BITS)
        _set_rank(nodes.tree, parent, least_of_lanes(nodes.tree, node & ~_LANE) >> _LANE_BITS)
        node = parent


@inlined
def _end_of_level(tree: Int32s, last: int) -> int:
    """Pad a level from `last` to the end of its row, and return where the next level starts."""
    for spare in range(LANES):
        put(tree, last + spare, _NO_MERGE)
    return (last | _LANE) + 1


@inlined
def _append(nodes: _Nodes, node: int, symbol: int, rank_with_previous: int) -> None:
    """Add a leaf, and give the leaf before it the rank of their pair."""
    put(nodes.symbols, node, symbol)
    put(nodes.following, node, node + 1)
    put(nodes.preceding, node, node - 1)
    _set_rank(nodes.tree, node - 1, rank_with_previous)


@inlined
def _append_bytes(data: Bytes, start: int, end: int, merges: Merges, nodes: _Nodes, node: int) -> int:
    """Add a leaf for each byte that has a token, and return the next free node."""
    previous = 0
    for at in range(start, end):
        byte = item_at(data, at)
        if item_at(merges.byte_ids, byte) >= 0:
            _append(nodes, node, item_at(merges.byte_ids, byte), item_at(merges.byte_ranks, previous << 8 | byte))
            previous = byte
            node += 1
    return node


@inlined
def _append_characters(data: Bytes, at: int, end: int, merges: Merges, nodes: _Nodes, node: int) -> int:
    """Add a leaf for each character, or for each of its bytes if it has no token, and return the next free node."""
    previous = _OUTSIDE
    while at < end:
        known, after = character_at(data, at, merges.character_ids)
        if known:
            _append(nodes, node, known - 1, _look_up(merges.slots, previous, known - 1))
            previous = known - 1
            node += 1
        else:
            previous = _OUTSIDE
            node = _append_bytes(data, at, after, merges, nodes, node)
        at = after
    return node


@inlined
def _lay_out(data: Bytes, start: int, end: int, merges: Merges, nodes: _Nodes, base: int) -> int:
    """Build the tree of one pre-token from node `base` on, and return its top row, which is its last."""
    if len(merges.character_ids):
        node = _append_characters(data, start, end, merges, nodes, base + 1)
    else:
        node = _append_bytes(data, start, end, merges, nodes, base + 1)
    put(nodes.symbols, base, _OUTSIDE)
    put(nodes.symbols, node, _OUTSIDE)
    put(nodes.tree, base, _NO_MERGE)
    put(nodes.tree, node - 1, _NO_MERGE)
    level = base
    above = _end_of_level(nodes.tree, node)
    while above - level > LANES:
        node = above
        for row in range(level, above, LANES):
            nodes.parents[row >> _LANE_BITS] = node
            nodes.symbols[node] = _INNER
            nodes.following[node] = row
            _set_rank(nodes.tree, node, least_of_lanes(nodes.tree, row) >> _LANE_BITS)
            node += 1
        level = above
        above = _end_of_level(nodes.tree, node)
    put(nodes.parents, level >> _LANE_BITS, _NO_PARENT)
    return level


@inlined
def _merge_round(busy: int, merges: Merges, nodes: _Nodes, state: _BatchState) -> int:
    """Make one merge in each busy pre-token, and return how many had one. Stages keep the steps from waiting."""
    tree, symbols, following, preceding, _ = nodes
    slots = merges.slots

    # Find each pre-token's best merge, and keep only those that have one.
    count = 0
    for index in range(busy):
        put(state.busy, count, item_at(state.busy, index))
        put(state.best, count, least_of_lanes(tree, item_at(state.busy, index)))
        prefetch(merges.results, item_at(state.best, count) >> _LANE_BITS)
        count += item_at(state.best, count) < _NO_MERGE

    # Go down to the leaf of each merge, and join it with the next.
    for index in range(count):
        best = item_at(state.best, index)
        at = item_at(state.busy, index) + (best & _LANE)
        merged = item_at(merges.results, best >> _LANE_BITS)
        while item_at(symbols, at) == _INNER:
            at = item_at(following, at) + (least_of_lanes(tree, item_at(following, at)) & _LANE)
        absorbed = item_at(following, at)
        after = item_at(following, absorbed)
        if merged == _TIED:
            merged = _look_up(merges.tied_slots, item_at(symbols, at), item_at(symbols, absorbed))
        put(symbols, at, merged)
        put(following, at, after)
        put(preceding, after, at)
        put(tree, absorbed, _NO_MERGE)
        put(state.best, index, at)
        put(state.absorbed, index, absorbed)
        prefetch(slots, _home_slot(slots, item_at(symbols, item_at(preceding, at)), merged))
        prefetch(slots, _home_slot(slots, merged, item_at(symbols, after)))

    # Look up the ranks of the two new pairs, and pass them up the tree.
    for index in range(count):
        at = item_at(state.best, index)
        absorbed = item_at(state.absorbed, index)
        before = item_at(preceding, at)
        merged = item_at(symbols, at)
        _set_rank(tree, before, _look_up(slots, item_at(symbols, before), merged))
        _set_rank(tree, at, _look_up(slots, merged, item_at(symbols, item_at(following, at))))
        _update_parents(nodes, at)
        if before ^ absorbed > _LANE:  # They lie in more than one row.
            _update_parents(nodes, before)
            _update_parents(nodes, absorbed)
    return count


@leaf
def _merge_pretokens(
    data: Bytes, bounds: Int64s, merges: Merges, nodes: _Nodes, state: _BatchState, ids: Int32s, id_bounds: Int64s
) -> None:
    last = free = 0
    while last < len(bounds) - 1:
        first = last
        base = 0
        while last < min(first + _BATCH, len(bounds) - 1) and base < _BATCH_NODES:
            top = _lay_out(data, bounds[last], bounds[last + 1], merges, nodes, base)
            state.bases[last - first] = base
            state.busy[last - first] = top
            base = top + LANES
            last += 1
        busy = last - first
        while busy:
            busy = _merge_round(busy, merges, nodes, state)
        for pretoken in range(first, last):
            at = state.bases[pretoken - first] + 1
            while item_at(nodes.symbols, at) != _OUTSIDE:
                put(ids, free, item_at(nodes.symbols, at))
                free += 1
                at = item_at(nodes.following, at)
            id_bounds[pretoken + 1] = free
