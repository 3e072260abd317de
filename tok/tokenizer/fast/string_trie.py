"""Finding any of many strings in packed text, without the GIL."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import LANES, Bytes, Int32s, Int64s, bits_between, inlined, item_at, leaf, lowest_bit
from tok.pipeline.documents import Documents

NO_MATCH = -1


class StringTrie(NamedTuple):
    """A trie, stored level by level. Its first nodes are roots, each of one set of strings."""

    labels: Bytes
    first_children: Int64s
    ids: Int32s  # NO_MATCH where no string ends
    roots_by_byte: Bytes  # a bit for each root that has a string which starts with the byte
    openings: Bytes  # rows of a first byte, and the least and the greatest byte that may follow it

    @classmethod
    def of(cls, ids: Mapping[bytes, int], roots: int) -> "StringTrie":
        """Build a trie from ids. Each key is the number of a root, as one byte, and then a string."""
        paths = {key[:length] for key in ids for length in range(2, len(key) + 1)}
        nodes = [*(bytes([root]) for root in range(roots)), *sorted(paths, key=lambda path: (len(path), path))]
        numbers = {node: number for number, node in enumerate(nodes)}
        parents = [numbers.get(node[:-1], -1) for node in nodes]
        roots_by_byte = np.zeros(256, np.uint8)
        seconds: dict[int, set[int]] = {}  # the bytes that may follow each first byte
        for key in ids:
            roots_by_byte[key[1]] |= 1 << key[0]
            seconds.setdefault(key[1], set()).update(key[2:3] or (0, 255))
        return cls(
            np.array([node[-1] for node in nodes], np.uint8),
            np.searchsorted(parents, np.arange(len(nodes) + 1)).astype(np.int64),
            np.array([ids.get(node, NO_MATCH) for node in nodes], np.int32),
            roots_by_byte,
            np.array([(first, min(after), max(after)) for first, after in seconds.items()], np.uint8).reshape(-1, 3),
        )


class StringFinder:
    def __init__(self, strings: Sequence[str]) -> None:
        self._trie = StringTrie.of(
            {b"\0" + string.encode(): index for index, string in enumerate(strings) if string}, 1
        )

    def first_in_each(self, documents: Documents) -> Int32s:
        """Return the index of the string that comes first in each document, or NO_MATCH."""
        found = np.full(len(documents), NO_MATCH, np.int32)
        _first_in_each(documents.packed(), np.cumsum(documents.sizes + 1) - 1, self._trie, found)
        return found


@inlined
def longest_match(data: Bytes, at: int, trie: StringTrie, node: int) -> tuple[int, int]:
    """Return the id of the longest string below a root that starts at `at`, and its end."""
    found, end = NO_MATCH, at
    while True:
        child, last = item_at(trie.first_children, node), item_at(trie.first_children, node + 1)
        while child < last and item_at(trie.labels, child) != item_at(data, at):
            child += 1
        if child == last:
            return found, end
        node, at = child, at + 1
        if item_at(trie.ids, node) != NO_MATCH:
            found, end = item_at(trie.ids, node), at


@inlined
def possible_starts(data: Bytes, at: int, openings: Bytes) -> np.uint64:
    """Return a bit for each of the next 64 bytes, set where the first two bytes of some string may lie."""
    starts = np.uint64(0)
    for row in range(len(openings)):
        first, least, greatest = openings[row, 0], openings[row, 1], openings[row, 2]
        starts |= bits_between(data, at, first, first) & bits_between(data, at + 1, least, greatest)
    return starts


@leaf
def _first_in_each(data: Bytes, ends: Int64s, trie: StringTrie, found: Int32s) -> None:
    text = 0
    for block in range(0, ends[-1] if len(ends) else 0, LANES):
        starts = possible_starts(data, block, trie.openings)
        while starts:
            at = block + lowest_bit(starts)
            starts &= starts - np.uint64(1)
            if at >= ends[-1]:
                return
            while ends[text] < at:
                text += 1
            if found[text] == NO_MATCH:
                found[text] = longest_match(data, at, trie, 0)[0]
