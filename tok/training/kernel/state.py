"""The arrays that the merge loop works on. They are grouped in named tuples, which Numba can pass to kernels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int32s, Int64s, Words, inlined
from tok.kernels.unspaced_scripts import UNSPACED_SCRIPTS
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes
from tok.training.kernel.heap import Heap
from tok.training.kernel.symbols import SymbolArray

_HASH_BASE = 0x9E3779B97F4A7C15


class TokenLimit(NamedTuple):
    """The most that a new token may hold. A word is a run of anything but ASCII whitespace.

    Scripts without spaces have no such words, so there the limit applies to what their characters add up to.
    """

    words: int = 2**58
    bytes: int = 2**58


NO_LIMIT = TokenLimit()
_PARTS_OF_A_WORD = 12


def _word_parts_by_bytes() -> Bytes:
    """Return how much of a word a character is, by its first two bytes, which a token may hold without the rest."""
    parts = np.zeros((256, 256), np.uint8)
    for script in UNSPACED_SCRIPTS:
        if script.per_word_in_tokens is None:
            continue
        for code in range(script.first, script.last + 1, 64):
            lead, second, *_ = chr(code).encode()
            parts[lead, second] = _PARTS_OF_A_WORD // script.per_word_in_tokens
    return parts


class TokenSizes(NamedTuple):
    """The size of each token, in the terms that a limit needs."""

    limit: TokenLimit
    word_parts_by_bytes: Bytes
    lengths: Int32s
    words: Int32s
    starts_in_word: Int32s
    ends_in_word: Int32s
    word_parts: Int32s  # of its characters in scripts without spaces
    first_bytes: Int32s
    last_bytes: Int32s

    @classmethod
    def starting(cls, spellings: Sequence[str], size: int, limit: TokenLimit) -> "TokenSizes":
        columns = np.zeros((7, size), np.int32)
        parts_by_bytes = _word_parts_by_bytes()
        if limit == NO_LIMIT:
            return cls(limit, parts_by_bytes, *columns)
        for token, spelling in enumerate(spellings):
            if data := token_to_bytes(spelling):
                words = len(data.split()), not data[:1].isspace(), not data[-1:].isspace()
                word_parts = sum(map(parts_by_bytes.item, pairwise(data)))
                columns[:, token] = len(data), *words, word_parts, data[0], data[-1]
        return cls(limit, parts_by_bytes, *columns)


@inlined
def record_size(sizes: TokenSizes, left: int, right: int, token: int) -> bool:
    """Work out the size of a merge's token, and say whether it is within the limit."""
    limit, parts_by_bytes, lengths, words, starts_in_word, ends_in_word, word_parts, first_bytes, last_bytes = sizes
    lengths[token] = lengths[left] + lengths[right]
    words[token] = words[left] + words[right] - ends_in_word[left] * starts_in_word[right]
    starts_in_word[token] = starts_in_word[left]
    ends_in_word[token] = ends_in_word[right]
    word_parts[token] = word_parts[left] + word_parts[right] + parts_by_bytes[last_bytes[left], first_bytes[right]]
    first_bytes[token] = first_bytes[left]
    last_bytes[token] = last_bytes[right]
    has_few_words = words[token] <= limit.words and word_parts[token] <= limit.words * _PARTS_OF_A_WORD
    return has_few_words and lengths[token] <= limit.bytes


class Tokens(NamedTuple):
    """What the loop knows of each token, by id."""

    widths: Int32s  # in slots
    parts: Int32s  # the left and the right token of its merge
    hashes: Words  # of the spelling, as a polynomial, so that a merge's follows from its parts'
    scales: Words  # the hash's base to the power of the spelling's length
    taken: Words  # sorted hashes of the spellings that no new token may have
    sizes: TokenSizes

    @classmethod
    def starting(
        cls, spellings: Sequence[str], size: int, reserved: Sequence[str], limit: TokenLimit = NO_LIMIT
    ) -> "Tokens":
        """Describe the tokens that merging starts from, with room for `size` tokens in all.

        No new token may be spelled like one of them, or like one of `reserved`.
        """
        count = len(spellings)
        hashes, scales = np.zeros((2, size), np.uint64)
        taken, taken_scales = _polynomial_hashes([*spellings, *reserved])
        hashes[:count], scales[:count] = taken[:count], taken_scales[:count]
        return cls(
            widths=np.ones(size, np.int32),
            parts=np.zeros((size, 2), np.int32),
            hashes=hashes,
            scales=scales,
            taken=np.sort(taken),
            sizes=TokenSizes.starting(spellings, size, limit),
        )


def _polynomial_hashes(spellings: Sequence[str]) -> tuple[Words, Words]:
    """Return the hash and the scale of each spelling."""
    lengths = np.array([len(spelling) for spelling in spellings])
    ends = np.cumsum(lengths)
    powers = np.cumprod(np.array([1, *[_HASH_BASE] * lengths.max()], np.uint64))
    characters = np.frombuffer("".join(spellings).encode("utf-32-le"), np.uint32)
    distances_from_end = np.repeat(ends, lengths) - 1 - np.arange(len(characters))
    terms = characters * powers[distances_from_end]
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    return sums[ends] - sums[ends - lengths], powers[lengths]


class Pairs(NamedTuple):
    """The pairs of neighbouring tokens. Each belongs to its higher id, which is called its owner."""

    first_of: Int64s  # token t owns pairs first_of[t] to first_of[t + 1]
    codes: Int32s  # twice the other token, plus one if the owner is on the left
    counts: Int64s
    starts: Int64s  # pair p occurs at positions[starts[p]:starts[p + 1]], in rising order, some of them stale
    positions: Int32s


class NeighbourCounts(NamedTuple):
    """Scratch counts of one token's neighbours, by the code of the pair. They are all zero between uses."""

    weights: Int64s
    occurrences: Int64s
    touched: Int32s  # the codes whose counts are not zero

    @classmethod
    def empty(cls, size: int) -> "NeighbourCounts":
        return cls(np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int32))


class State(NamedTuple):
    text: SymbolArray
    tokens: Tokens
    pairs: Pairs
    neighbours: NeighbourCounts
    heap: Heap
    min_count: int
