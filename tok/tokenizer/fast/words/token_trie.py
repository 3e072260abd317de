"""A trie of a whole vocabulary, stored as one hash table of its edges. A node is the slot of the edge to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf
from tok.kernels.packing import END, packed
from tok.pretokens.table import home_slot

NONE = -1  # in place of a node or an id
_ID_BITS = 24  # A slot holds the parent node, the byte, and in these bits the id plus one.
_ID_MASK = (1 << _ID_BITS) - 1


class Tokenized(NamedTuple):
    """What a model's kernel makes of some pre-tokens."""

    ids: Int32s
    bounds: Int64s  # of each pre-token's ids
    is_unsure: NDArray[np.bool_]  # whether the library may give that pre-token other ids

    @classmethod
    def room_for(cls, bounds: Int64s) -> "Tokenized":
        """Return arrays for a kernel to fill. No pre-token has more ids than bytes."""
        count = len(bounds) - 1
        return cls(np.empty(bounds[-1] - bounds[0], np.int32), np.zeros(count + 1, np.int64), np.zeros(count, bool))


def build_trie(tokens: Sequence[str], ids: Sequence[int]) -> Int64s:
    data = packed([token.encode() for token in tokens])
    trie = np.full(1 << (5 * len(data) // 4).bit_length(), NONE, np.int64)
    _fill(data, np.array(ids, np.int32), trie)
    return trie


@inlined
def root_of(trie: Int64s) -> int:
    return len(trie)


@inlined
def child_of(trie: Int64s, node: int, byte: int) -> int:
    slot = _slot_of(trie, node << 8 | byte)
    return NONE if item_at(trie, slot) == NONE else slot


@inlined
def id_at(trie: Int64s, node: int) -> int:
    """Return the id of the token that ends at a node, or NONE."""
    return (item_at(trie, node) & _ID_MASK) - 1


@inlined
def _slot_of(trie: Int64s, edge: int) -> int:
    """Return the slot that holds an edge, or else the free one where it belongs."""
    slot = home_slot(np.uint64(edge), len(trie))
    while item_at(trie, slot) != NONE and item_at(trie, slot) >> _ID_BITS != edge:
        slot = (slot + 1) & (len(trie) - 1)
    return slot


@leaf
def _fill(data: Bytes, ids: Int32s, trie: Int64s) -> None:
    at = 0
    for token in range(len(ids)):
        node = root_of(trie)
        while item_at(data, at) != END:
            edge = node << 8 | item_at(data, at)
            node = _slot_of(trie, edge)
            if trie[node] == NONE:
                trie[node] = edge << _ID_BITS
            at += 1
        if node != root_of(trie):
            trie[node] |= item_at(ids, token) + 1
        at += 1
