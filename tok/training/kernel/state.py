"""The arrays that the merge loop works on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Int32s, Int64s, Words, inlined
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes
from tok.training.kernel.heap import Heap
from tok.training.kernel.symbols import Text

_HASH_BASE = 0x9E3779B97F4A7C15


class Cap(NamedTuple):
    """The most that a new token may hold. A word is a run of anything but ASCII whitespace."""

    words: int = 2**62
    bytes: int = 2**62


NO_CAP = Cap()


class Shapes(NamedTuple):
    """By token, what a cap needs to know."""

    cap: Cap
    lengths: Int32s
    words: Int32s
    starts_in_word: Int32s
    ends_in_word: Int32s

    @classmethod
    def starting(cls, spellings: Sequence[str], size: int, cap: Cap) -> "Shapes":
        columns = np.zeros((4, size), np.int32)
        for token, spelling in enumerate(() if cap == NO_CAP else spellings):
            data = token_to_bytes(spelling) or b""
            columns[:, token] = len(data), len(data.split()), not data[:1].isspace(), not data[-1:].isspace()
        return cls(cap, *columns)


@inlined
def join(shapes: Shapes, left: int, right: int, token: int) -> bool:
    """Give a merge's token its shape, and say whether that is within the cap."""
    cap, lengths, words, starts_in_word, ends_in_word = shapes
    lengths[token] = lengths[left] + lengths[right]
    words[token] = words[left] + words[right] - ends_in_word[left] * starts_in_word[right]
    starts_in_word[token], ends_in_word[token] = starts_in_word[left], ends_in_word[right]
    return words[token] <= cap.words and lengths[token] <= cap.bytes


class Tokens(NamedTuple):
    widths: Int32s  # in slots
    parts: Int32s
    hashes: Words  # of the spelling, as a polynomial, so that a merge's follows from its parts'
    scales: Words
    taken: Words  # sorted hashes of the spellings that the vocabulary already has
    shapes: Shapes

    @classmethod
    def starting(cls, spellings: Sequence[str], size: int, cap: Cap = NO_CAP) -> "Tokens":
        lengths = np.array([len(spelling) for spelling in spellings])
        powers = np.cumprod(np.array([1, *[_HASH_BASE] * lengths.max()], np.uint64))
        characters, ends = np.frombuffer("".join(spellings).encode("utf-32-le"), np.uint32), np.cumsum(lengths)
        terms = characters * powers[np.repeat(ends, lengths) - 1 - np.arange(len(characters))]
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        hashes, scales = np.zeros((2, size), np.uint64)
        hashes[: len(lengths)], scales[: len(lengths)] = sums[ends] - sums[ends - lengths], powers[lengths]
        taken, shapes = np.sort(hashes[: len(lengths)]), Shapes.starting(spellings, size, cap)
        return cls(np.ones(size, np.int32), np.zeros((size, 2), np.int32), hashes, scales, taken, shapes)


class Pairs(NamedTuple):
    first_of: Int64s  # token t owns pairs first_of[t] to first_of[t + 1]
    codes: Int32s  # twice the other token, plus one if the owner is on the left
    counts: Int64s
    starts: Int64s  # pair p occurs at positions[starts[p]:starts[p + 1]], in rising order, some of them stale
    positions: Int32s


class Tally(NamedTuple):
    """By code, and all zero between uses."""

    weights: Int64s
    places: Int64s
    touched: Int32s

    @classmethod
    def empty(cls, size: int) -> "Tally":
        return cls(np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int64), np.zeros(2 * size, np.int32))


class State(NamedTuple):
    text: Text
    tokens: Tokens
    pairs: Pairs
    tally: Tally
    heap: Heap
    min_count: int
