"""The kernels of Unigram training. A word's lattice has an edge for each place at which a token matches in it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Int32s, Int64s, inlined, item_at, leaf
from tok.pretokens.table import home_slot

Floats = NDArray[np.float64]

_NONE = -1
_CHARACTER_BITS = 22
_NEGLIGIBLE = 1e-7  # the probability below which the splits that pass through a position are not followed


class Trie(NamedTuple):
    """A hash table of nodes. A node is the number of its slot, and its key is its parent with its last character."""

    keys: Int64s
    tokens: Int32s  # the token that ends at each node, if one does

    @classmethod
    def of(cls, ids: Int32s, bounds: Int64s) -> "Trie":
        """Hold the tokens `ids[bounds[n]:bounds[n + 1]]`."""
        slots = 1 << (len(ids) * 5 // 4).bit_length()
        trie = cls(np.full(slots, _NONE, np.int64), np.full(slots, _NONE, np.int32))
        _insert(trie, ids, bounds)
        return trie


@inlined
def _root(trie: Trie) -> int:
    return len(trie.keys)


@inlined
def _key(node: int, character: int) -> int:
    """Return the key of a node's child. A character outside the alphabet is -1, and gives a key that no node has."""
    return (node << _CHARACTER_BITS) + character + 1


@inlined
def _slot(trie: Trie, key: int) -> int:
    """Return the slot that has this key, or else the empty one where it belongs."""
    slot = home_slot(np.uint64(key), len(trie.keys))
    while item_at(trie.keys, slot) != key and item_at(trie.keys, slot) != _NONE:
        slot = slot + 1 & len(trie.keys) - 1
    return slot


@inlined
def _child(trie: Trie, node: int, character: int) -> int:
    slot = _slot(trie, _key(node, character))
    return _NONE if item_at(trie.keys, slot) == _NONE else slot


@leaf
def _insert(trie: Trie, ids: Int32s, bounds: Int64s) -> None:
    for token in range(len(bounds) - 1):
        node = _root(trie)
        for at in range(bounds[token], bounds[token + 1]):
            key = _key(node, item_at(ids, at))
            node = _slot(trie, key)
            trie.keys[node] = key
        trie.tokens[node] = token


@inlined
def _sum_splits(trie: Trie, scores: Floats, word: Int32s, rest: Floats) -> None:
    """Set `rest[i]` to the log of the probability of `word[i:]`, summed over all its splits."""
    rest[len(word)] = 0.0
    for start in range(len(word) - 1, -1, -1):
        # The sum is `total * exp(highest)`, which cannot underflow.
        highest = rest[start + 1]
        total = 0.0
        node = _root(trie)
        for end in range(start + 1, len(word) + 1):
            node = _child(trie, node, item_at(word, end - 1))
            if node == _NONE:
                break
            token = item_at(trie.tokens, node)
            if token == _NONE:
                continue
            score = scores[token] + rest[end]
            if total == 0.0:
                highest, total = score, 1.0
            elif score > highest:
                highest, total = score, total * math.exp(highest - score) + 1.0
            else:
                total += math.exp(score - highest)
        rest[start] = highest + math.log(total) if total > 1.0 else highest


@leaf
def add_expected_uses(
    trie: Trie, scores: Floats, ids: Int32s, bounds: Int64s, counts: Int64s, scratch: Floats, uses: Floats
) -> None:
    """Add each token's expected number of uses in these words to `uses`. `scratch` has two rows, longer than any."""
    rest = scratch[0]
    reached = scratch[1]  # the probability that a token starts at each position
    for number in range(len(counts)):
        word = ids[bounds[number] : bounds[number + 1]]
        _sum_splits(trie, scores, word, rest)
        for at in range(len(word) + 1):
            reached[at] = at == 0
        for start in range(len(word)):
            if word[start] < 0:  # It falls back on bytes in every split.
                reached[start + 1] += reached[start]
            if reached[start] < _NEGLIGIBLE:
                continue
            node = _root(trie)
            for end in range(start + 1, len(word) + 1):
                node = _child(trie, node, item_at(word, end - 1))
                if node == _NONE:
                    break
                token = item_at(trie.tokens, node)
                if token != _NONE:
                    probability = reached[start] * math.exp(scores[token] + rest[end] - rest[start])
                    reached[end] += probability
                    uses[token] += probability * counts[number]


@leaf
def score_replacements(trie: Trie, scores: Floats, ids: Int32s, bounds: Int64s, best: Floats, found: Floats) -> None:
    """Set `found` to the score of the best split of each token into others. `best` is scratch, longer than any."""
    for replaced in range(len(found)):
        word = ids[bounds[replaced] : bounds[replaced + 1]]
        best[len(word)] = 0.0
        for start in range(len(word) - 1, -1, -1):
            best[start] = -np.inf
            node = _root(trie)
            for end in range(start + 1, len(word) + 1):
                node = _child(trie, node, item_at(word, end - 1))
                if node == _NONE:
                    break
                token = item_at(trie.tokens, node)
                if token != _NONE and token != replaced:
                    best[start] = max(best[start], scores[token] + best[end])
        found[replaced] = best[0]
