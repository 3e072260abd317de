"""Counted pre-tokens as sequences of characters, and the choice of the characters that become tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tok.kernels.character_classes import CODE_POINTS
from tok.kernels.characters import character_at
from tok.kernels.jit import Bytes, Int32s, Int64s, leaf
from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.tokenizer_json.character_models import LEFT_TO_BYTES
from tok.training.kernel.symbols import GAP, split_long

_MAX_ALPHABET_SHARE = 0.75  # of the vocabulary, which leaves a small one some room for words


class Words(NamedTuple):
    """Word `n` is `ids[bounds[n]:bounds[n + 1]]`. An id is a place in the alphabet, or GAP for any other character."""

    ids: Int32s
    bounds: Int64s
    counts: Int64s

    @classmethod
    def of(cls, pretokens: PretokenCounts, alphabet: Sequence[str], max_bytes: int) -> "Words":
        """Spell the pre-tokens in an alphabet. Those of more than `max_bytes` are split first."""
        data = pretokens.table.data
        byte_bounds, counts = split_long(pretokens.table.bounds, pretokens.counts, max_bytes)
        ids = np.empty(len(data), np.int32)
        bounds = np.zeros(len(byte_bounds), np.int64)
        _spell(data, byte_bounds, counts, ids_by_code_point(alphabet), ids, bounds)
        is_kept = np.diff(bounds) > 0
        return cls(ids[: bounds[-1]], np.append(0, bounds[1:][is_kept]), counts[is_kept])

    def cut_before(self, positions: Int64s) -> "Words":
        """Start a new word at each of these positions in `ids`."""
        bounds = np.union1d(self.bounds, positions)
        old_words = np.searchsorted(self.bounds, bounds[:-1], "right") - 1
        return Words(self.ids, bounds, self.counts[old_words])


def character_counts(pretokens: PretokenCounts) -> dict[str, int]:
    """Return how often each character occurs, the most frequent first."""
    totals = np.zeros(CODE_POINTS, np.int64)
    code_points = np.arange(CODE_POINTS, dtype=np.int32)
    _count_characters(pretokens.table.data, pretokens.table.bounds, pretokens.counts, code_points, totals)
    seen = np.flatnonzero(totals)
    in_order = seen[np.argsort(-totals[seen], kind="stable")].tolist()
    return {chr(code): int(totals[code]) for code in in_order}


def fallback_alphabet(pretokens: PretokenCounts, required: Sequence[str], room: int, min_count: int) -> list[str]:
    """Choose the characters that get one of `room` tokens, where the others fall back on bytes.

    A character competes with words for its place. So it must cover as many bytes as the last word that could have a
    token has uses.
    """
    uses = pretokens.counts
    last_word_uses = int(np.partition(uses, -room)[-room]) if room < len(uses) else 0
    counts = character_counts(pretokens)
    covered = {
        character: count * len(character.encode())
        for character, count in counts.items()
        if count >= min_count and character not in LEFT_TO_BYTES and character not in required
    }
    worthwhile = [character for character in covered if covered[character] >= last_word_uses]
    worthwhile.sort(key=lambda character: -covered[character])
    spare = max(0, int(_MAX_ALPHABET_SHARE * room) - len(required))
    return sorted([*required, *worthwhile[:spare]])


def ids_by_code_point(alphabet: Sequence[str]) -> Int32s:
    table = np.full(CODE_POINTS, GAP, np.int32)
    table[list(map(ord, alphabet))] = range(len(alphabet))
    return table


@leaf
def _count_characters(data: Bytes, bounds: Int64s, counts: Int64s, code_points: Int32s, totals: Int64s) -> None:
    for pretoken in range(len(counts)):
        at = bounds[pretoken]
        while at < bounds[pretoken + 1]:
            code, at = character_at(data, at, code_points)
            totals[code] += counts[pretoken]


@leaf
def _spell(data: Bytes, byte_bounds: Int64s, counts: Int64s, table: Int32s, ids: Int32s, bounds: Int64s) -> None:
    """Write the ids of the pre-tokens that have a count. A character belongs to the one that has its first byte."""
    at = written = 0
    for pretoken in range(len(counts)):
        while at < byte_bounds[pretoken + 1]:
            ids[written], at = character_at(data, at, table)
            written += counts[pretoken] > 0
        bounds[pretoken + 1] = written
