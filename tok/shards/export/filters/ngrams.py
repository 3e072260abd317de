"""A benchmark's runs of words, and the search for them in other text.

Words are counted in the benchmark alone. A document matches where the same letters lie between two of its own breaks,
so "well-known", "well known" and "wellknown" are all alike. The search therefore cannot know where a run that starts at
a word would end. It looks up a fixed number of letters from each word, and only after a hit tries each possible end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int64s, Words, inlined, item_at, leaf
from tok.shards.export.filters.letters import (
    ENDS_TEXT,
    WEIGHT_SHIFT,
    WORD_WEIGHT,
    Alphabet,
    Letters,
    alphabet,
    blocks,
    powers_up_to,
)

FEWEST_WORDS = 8  # a shorter text, such as "Which of these is true?", occurs in all kinds of documents

# Runs are kept in tiers by their length in letters. Each tier looks up as many letters as its shortest runs may have.
_PREFIX_LENGTHS = np.array([1, *(8 * 4**step for step in range(15))])
_SCATTER = np.uint64(0xD6E8FEB86659FD93)
_LEAST_FILTER_WORDS = 4096


class Ngrams(NamedTuple):
    """Runs of words, as columns."""

    hashes: Words
    prefix_hashes: Words
    lengths: Int64s  # in letters
    texts: Int64s  # the number of the text that each lies in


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

    starts = places[firsts[is_run]]
    lengths = places[lasts[is_run]] - starts
    powers = powers_up_to(lengths.max(initial=0))

    def hashes_of(counts: Int64s) -> Words:
        return letters.sums[starts + counts] - letters.sums[starts] * powers[counts]

    return Ngrams(hashes_of(lengths), hashes_of(_prefix_lengths(lengths)), lengths, texts[is_run])


def _prefix_lengths(lengths: Int64s) -> Int64s:
    return _PREFIX_LENGTHS[np.searchsorted(_PREFIX_LENGTHS, lengths, "right") - 1]


@dataclass(frozen=True)
class _Tier:
    prefix_length: int
    longest: int
    bloom_filter: Words  # of the runs' hashes and of their prefixes'
    hashes: Words  # sorted
    texts: Int64s  # for each hash, the first text that has it

    @staticmethod
    def of(prefix_length: int, ngrams: Ngrams) -> "_Tier":
        order = np.argsort(ngrams.hashes)
        hashes = ngrams.hashes[order]
        firsts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        bloom_filter = np.zeros(max(_LEAST_FILTER_WORDS, len(firsts) // 3), np.uint64)
        _add_all(bloom_filter, hashes)
        _add_all(bloom_filter, ngrams.prefix_hashes)
        texts = np.minimum.reduceat(ngrams.texts[order], firsts)
        return _Tier(prefix_length, int(ngrams.lengths.max()), bloom_filter, hashes[firsts], texts)


@dataclass(frozen=True)
class NgramIndex:
    tiers: list[_Tier]
    powers: Words
    alphabet: Alphabet  # it goes along to other machines, whose Python may know another Unicode

    @staticmethod
    def of(pieces: Sequence[Ngrams]) -> "NgramIndex":
        ngrams = Ngrams(*map(np.concatenate, zip(*pieces, strict=True)))
        prefix_lengths = _prefix_lengths(ngrams.lengths)
        tiers = []
        for length in _PREFIX_LENGTHS.tolist():
            if len(own := np.flatnonzero(prefix_lengths == length)):
                tiers.append(_Tier.of(length, Ngrams(*(column[own] for column in ngrams))))
        return NgramIndex(tiers, powers_up_to(tiers[-1].longest), alphabet())

    def search(self, data: Bytes, ends: Int64s) -> Int64s:
        """Search packed documents, given the byte after each. Return sorted pairs of a document and a text in it."""
        pairs = [np.zeros((0, 2), np.int64)]
        for letters in blocks(data, self.alphabet, overlap=len(self.powers)):
            places, texts = self._matches(letters)
            if len(places):
                text_ends = letters.text_ends
                rows = np.searchsorted(ends, letters.end) - len(text_ends) + np.searchsorted(text_ends, places)
                pairs.append(_distinct_pairs(rows, texts))
        return _distinct_pairs(*np.concatenate(pairs).T)

    def _matches(self, letters: Letters) -> tuple[Int64s, Int64s]:
        """Return the place at which each match starts, and the text that it is from."""
        breaks = letters.breaks
        places, texts = [], []
        for tier in self.tiers:
            starts, found = np.empty_like(breaks), np.empty_like(breaks)
            limits = tier.prefix_length, tier.longest
            count = _find(letters.sums, breaks, self.powers, *limits, tier.bloom_filter, tier.hashes, starts, found)
            places.append(starts[:count])
            texts.append(tier.texts[found[:count]])
        return np.concatenate(places), np.concatenate(texts)


def _distinct_pairs(rows: Int64s, texts: Int64s) -> Int64s:
    return np.column_stack(np.divmod(np.unique(rows << 32 | texts), 1 << 32))


@inlined
def _filter_bits(bloom_filter: Words, value: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the word of the filter that a hash belongs to, and its three bits there."""
    mixed = (value ^ value >> np.uint64(29)) * _SCATTER
    one, last_bit = np.uint64(1), np.uint64(63)
    bits = one << (mixed >> np.uint64(14) & last_bit) | one << (mixed >> np.uint64(20) & last_bit)
    bits |= one << (mixed >> np.uint64(26) & last_bit)
    return (mixed >> np.uint64(32)) * np.uint64(len(bloom_filter)) >> np.uint64(32), bits


@inlined
def _may_hold(bloom_filter: Words, value: np.uint64) -> bool:
    word, bits = _filter_bits(bloom_filter, value)
    return bool(bloom_filter[word] & bits == bits)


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
        word, bits = _filter_bits(bloom_filter, value)
        bloom_filter[word] |= bits


@leaf
def _find(
    sums: Words,
    breaks: Int64s,
    powers: Words,
    prefix_length: int,
    longest: int,
    bloom_filter: Words,
    hashes: Words,
    starts: Int64s,
    found: Int64s,
) -> int:
    """Write each place at which one of a tier's runs starts, and that run's index. Return how many there are."""
    count = 0
    for first in range(len(breaks)):
        start = item_at(breaks, first)
        if start + prefix_length >= len(sums):
            break
        if not _may_hold(bloom_filter, _stretch_hash(sums, powers, start, prefix_length)):
            continue
        for last in range(first + 1, len(breaks)):
            length = item_at(breaks, last) - start
            if length > longest:
                break
            if length < prefix_length:
                continue
            value = _stretch_hash(sums, powers, start, length)
            index = _index_of(hashes, value) if _may_hold(bloom_filter, value) else -1
            if index >= 0:
                starts[count], found[count] = start, index
                count += 1
                break
    return count
