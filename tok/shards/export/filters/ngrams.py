"""A benchmark's runs of words, and the search for them in other text.

Words are counted in the benchmark alone. A document matches where the same letters lie between two of its own breaks,
so "well-known", "well known" and "wellknown" are all alike. The search therefore cannot know where a run that starts at
a word would end. It looks up a fixed number of letters from each word, and only after a hit tries each possible end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int32s, Int64s, Words, inlined, item_at, leaf, prefetch, put
from tok.pipeline.columns import Array
from tok.pipeline.sorted_hashes import run_starts
from tok.shards.export.filters.letters import (
    ENDS_TEXT,
    WEIGHT_SHIFT,
    WORD_WEIGHT,
    Alphabet,
    alphabet,
    blocks,
    powers_up_to,
)

FEWEST_WORDS = 8  # a shorter text, such as "Which of these is true?", occurs in all kinds of documents

# Runs are kept in tiers by their length in letters. Each tier looks up as many letters as its shortest runs may have.
_PREFIX_LENGTHS = np.array([1, *(8 * 4**step for step in range(15))])
_SCATTER = np.uint64(0xD6E8FEB86659FD93)
_LEAST_FILTER_WORDS = 4096
_HASHES_PER_FILTER_WORD = 3
_PREFETCHED = 128


class Ngrams(NamedTuple):
    """Runs of words, as columns."""

    hashes: Words
    prefix_hashes: Words
    lengths: Int64s  # in letters
    texts: Int64s  # the number of the text that each lies in
    offsets: Int32s  # the weight of the words before each, in its text
    is_short: Array  # it is a whole text, which has fewer words than a run
    has_a_word: Array  # it is more than numbers and single letters

    @staticmethod
    def concatenated(pieces: Sequence["Ngrams"]) -> "Ngrams":
        return Ngrams(*map(np.concatenate, zip(*pieces, strict=True)))

    def take(self, rows: Array) -> "Ngrams":
        return Ngrams._make(column[rows] for column in self)


def ngrams_in(data: Bytes, words: int) -> Ngrams:
    """Return each run of so many words in packed texts. A text with fewer is one run, unless it has very few."""
    letters = next(blocks(data, alphabet(), overlap=3 * len(data)))  # so large that one block holds them all
    places = np.flatnonzero(letters.flags[:-1] > 1)  # where a word starts or a text ends
    is_end = letters.flags[places] & ENDS_TEXT != 0
    weights = (letters.flags[places] >> WEIGHT_SHIFT).astype(np.int64)
    earlier_weight = np.cumsum(weights) - weights

    firsts = np.flatnonzero(~is_end)
    texts = np.cumsum(is_end)[firsts]
    text_ends = np.flatnonzero(is_end)[texts]
    weight_left = earlier_weight[text_ends] - earlier_weight[firsts]
    starts_text = np.append(True, is_end)[firsts]
    is_run = (weight_left >= WORD_WEIGHT * words) | (starts_text & (weight_left >= WORD_WEIGHT * FEWEST_WORDS))
    lasts = np.minimum(np.searchsorted(earlier_weight, earlier_weight[firsts] + WORD_WEIGHT * words), text_ends)
    spelled = np.append(0, np.cumsum(letters.spells_a_word))
    offsets = earlier_weight[firsts] - np.maximum.accumulate(earlier_weight[firsts] * starts_text)

    starts = places[firsts[is_run]]
    lengths = places[lasts[is_run]] - starts
    powers = powers_up_to(lengths.max(initial=0))

    def hashes_of(counts: Int64s) -> Words:
        return letters.sums[starts + counts] - letters.sums[starts] * powers[counts]

    hashes = hashes_of(lengths), hashes_of(_prefix_lengths(lengths))
    is_short = weight_left[is_run] < WORD_WEIGHT * words
    has_a_word = spelled[starts + lengths] > spelled[starts]
    return Ngrams(*hashes, lengths, texts[is_run], offsets[is_run].astype(np.int32), is_short, has_a_word)


def _prefix_lengths(lengths: Int64s) -> Int64s:
    return _PREFIX_LENGTHS[np.searchsorted(_PREFIX_LENGTHS, lengths, "right") - 1]


@dataclass(frozen=True)
class _Tier:
    prefix_length: int
    longest: int
    prefix_filter: Words
    run_filter: Words
    hashes: Words  # sorted
    texts: Int64s  # for each hash, the first text that has it

    @staticmethod
    def of(prefix_length: int, ngrams: Ngrams) -> "_Tier":
        order = np.argsort(ngrams.hashes)
        hashes = ngrams.hashes[order]
        firsts = run_starts(hashes)
        filters = _bloom_filter(ngrams.prefix_hashes[order[firsts]]), _bloom_filter(hashes[firsts])
        texts = np.minimum.reduceat(ngrams.texts[order], firsts)
        return _Tier(prefix_length, int(ngrams.lengths.max()), *filters, hashes[firsts], texts)

    def matches(self, sums: Words, breaks: Int64s, powers: Words) -> tuple[Int64s, Int64s]:
        """Return the place at which each match starts, and the text that it is from."""
        with_room = breaks[: np.searchsorted(breaks, len(sums) - self.prefix_length)]
        waiting, firsts = np.empty(_PREFETCHED, np.uint64), np.empty_like(with_room)
        count = _find_prefixes(sums, with_room, powers, self.prefix_length, self.prefix_filter, waiting, firsts)
        firsts, found = firsts[:count], np.empty(count, np.int64)
        _find_runs(sums, breaks, powers, self.prefix_length, self.longest, self.run_filter, self.hashes, firsts, found)
        return breaks[firsts[found >= 0]], self.texts[found[found >= 0]]


@dataclass(frozen=True)
class NgramIndex:
    tiers: list[_Tier]
    powers: Words
    alphabet: Alphabet  # it goes along to other machines, whose Python may know another Unicode

    @staticmethod
    def of(pieces: Sequence[Ngrams]) -> "NgramIndex":
        ngrams = Ngrams.concatenated(pieces)
        prefix_lengths = _prefix_lengths(ngrams.lengths)
        tiers = []
        for length in _PREFIX_LENGTHS.tolist():
            if len(own := np.flatnonzero(prefix_lengths == length)):
                tiers.append(_Tier.of(length, ngrams.take(own)))
        return NgramIndex(tiers, powers_up_to(tiers[-1].longest), alphabet())

    def search(self, data: Bytes, ends: Int64s) -> Int64s:
        """Search packed documents, given the byte after each. Return sorted pairs of a document and a text in it."""
        pairs = [np.zeros((0, 2), np.int64)]
        for letters in blocks(data, self.alphabet, overlap=len(self.powers)):
            breaks = letters.breaks
            by_tier = [tier.matches(letters.sums, breaks, self.powers) for tier in self.tiers]
            places, texts = map(np.concatenate, zip(*by_tier, strict=True))
            if len(places):
                text_ends = letters.text_ends
                rows = np.searchsorted(ends, letters.end) - len(text_ends) + np.searchsorted(text_ends, places)
                pairs.append(_distinct_pairs(rows, texts))
        return _distinct_pairs(*np.concatenate(pairs).T)


def _distinct_pairs(rows: Int64s, texts: Int64s) -> Int64s:
    return np.column_stack(np.divmod(np.unique(rows << 32 | texts), 1 << 32))


def _bloom_filter(hashes: Words) -> Words:
    bloom_filter = np.zeros(max(_LEAST_FILTER_WORDS, len(hashes) // _HASHES_PER_FILTER_WORD), np.uint64)
    _add_all(bloom_filter, hashes)
    return bloom_filter


@inlined
def _scattered(value: np.uint64) -> np.uint64:
    """Mix a polynomial hash, whose low bits depend on few of the letters' bits."""
    return (value ^ value >> np.uint64(29)) * _SCATTER


@inlined
def _word_of(bloom_filter: Words, scattered: np.uint64) -> np.uint64:
    return (scattered >> np.uint64(32)) * np.uint64(len(bloom_filter)) >> np.uint64(32)


@inlined
def _bits_of(scattered: np.uint64) -> np.uint64:
    """Return the four bits that stand for a hash in its word of a Bloom filter."""
    bits = np.uint64(0)
    for shift in range(8, 32, 6):
        bits |= np.uint64(1) << (scattered >> np.uint64(shift) & np.uint64(63))
    return bits


@inlined
def _may_hold(bloom_filter: Words, scattered: np.uint64) -> bool:
    return not _bits_of(scattered) & ~bloom_filter[_word_of(bloom_filter, scattered)]


@inlined
def _stretch_hash(sums: Words, powers: Words, start: int, length: int) -> np.uint64:
    return np.uint64(item_at(sums, start + length) - item_at(sums, start) * item_at(powers, length))


@inlined
def _index_of(hashes: Words, value: np.uint64) -> int:
    """Return where a sorted array has the value, or -1."""
    low, high = 0, len(hashes) - 1
    while low < high:
        middle = (low + high) >> 1
        if hashes[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if hashes[low] == value else -1


@leaf
def _add_all(bloom_filter: Words, hashes: Words) -> None:
    for value in hashes:
        bloom_filter[_word_of(bloom_filter, _scattered(value))] |= _bits_of(_scattered(value))


@leaf
def _find_prefixes(
    sums: Words, breaks: Int64s, powers: Words, length: int, prefix_filter: Words, waiting: Words, firsts: Int64s
) -> int:
    """Write the index of each break at which a prefix may start, and return how many there are.

    The filter is larger than the processor's cache, so its words are fetched for many breaks at once.
    """
    count = 0
    for first in range(0, len(breaks), len(waiting)):
        some = breaks[first : first + len(waiting)]
        for index in range(len(some)):
            waiting[index] = _scattered(_stretch_hash(sums, powers, some[index], length))
            prefetch(prefix_filter, _word_of(prefix_filter, waiting[index]))
        for index in range(len(some)):
            put(firsts, count, first + index)
            count += _may_hold(prefix_filter, waiting[index])
    return count


@leaf
def _find_runs(
    sums: Words,
    breaks: Int64s,
    powers: Words,
    shortest: int,
    longest: int,
    run_filter: Words,
    hashes: Words,
    firsts: Int64s,
    found: Int64s,
) -> None:
    """For each of the breaks in `firsts`, write the index of a run that starts there, or -1."""
    for candidate, first in enumerate(firsts):
        found[candidate] = -1
        for last in range(first + 1, len(breaks)):
            length = breaks[last] - breaks[first]
            if length > longest or found[candidate] >= 0:
                break
            value = _stretch_hash(sums, powers, breaks[first], length)
            if length >= shortest and _may_hold(run_filter, _scattered(value)):
                found[candidate] = _index_of(hashes, value)
