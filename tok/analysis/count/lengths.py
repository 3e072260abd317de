"""How long documents are in tokens, and how they fit a sequence length."""

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

# Documents by their length. Exact and yet small: T tokens make fewer than √(2T) different lengths.
Tally = Counter[int]


@dataclass
class Bin:
    least: int
    most: int
    documents: int


@dataclass
class Lengths:
    p50: int
    p90: int
    p99: int
    max: int
    histogram: list[Bin]  # each ends at a power of two, as sequence lengths do

    @classmethod
    def of(cls, tally: Tally) -> "Lengths":
        lengths = sorted(tally) or [0]
        reached = list(accumulate(tally[length] for length in lengths))
        p50, p90, p99 = (lengths[bisect_left(reached, -(-reached[-1] * percent // 100))] for percent in (50, 90, 99))
        by_power = Counter[int]()
        for length, documents in tally.items():
            by_power[max(length - 1, 0).bit_length()] += documents
        powers = range(min(by_power, default=1), max(by_power, default=0) + 1)
        bins = [Bin(2 ** (power - 1) + 1 if power else 0, 2**power, by_power[power]) for power in powers]
        return cls(p50, p90, p99, lengths[-1], bins)


@dataclass
class Fit:
    seq_len: int
    documents_cut: int
    tokens_cut: int
    padding: float  # the share of all positions, with a document a sequence
    padding_packed: float
    sequences_packed: int

    @classmethod
    def of(cls, tally: Tally, seq_len: int) -> "Fit":
        kept = Tally()
        for length, documents in tally.items():
            kept[min(length, seq_len)] += documents
        used, packed = tokens_in(kept), _packed_sequences(kept, seq_len)
        padding, padding_packed = (1 - used / (rows * seq_len) if rows else 0.0 for rows in (kept.total(), packed))
        too_long = sum(documents for length, documents in tally.items() if length > seq_len)
        return cls(seq_len, too_long, tokens_in(tally) - used, padding, padding_packed, packed)


def histogram_of(lengths: NDArray[np.int64]) -> Tally:
    distinct, counts = np.unique(lengths, return_counts=True)
    return Tally(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def tokens_in(tally: Tally) -> int:
    return sum(length * documents for length, documents in tally.items())


def _packed_sequences(tally: Tally, seq_len: int) -> int:
    """Best fit, longest first. Sequences with the same room are filled together, so documents cost no time."""
    with_room, rooms = Counter({seq_len: tally.total()}), [seq_len]
    for length in sorted(filter(None, tally), reverse=True):
        left = tally[length]
        while left:
            room = rooms[at := bisect_left(rooms, length)]
            each = min(room // length, left)
            filled, rest = min(with_room[room], left // each), room - each * length
            left -= filled * each
            with_room[room] -= filled
            if not with_room[room]:
                del rooms[at]
            if not with_room[rest]:
                insort(rooms, rest)
            with_room[rest] += filled
    return tally.total() - with_room[seq_len]


def length_rows(lengths: Lengths, fit: Fit | None) -> list[tuple[str, str, str]]:
    """Each figure's name, definition and value."""
    rows = [
        ("Median length", "Half of the documents have at most this many tokens.", f"{lengths.p50:,}"),
        ("90th percentile", "Nine documents in ten have at most this many.", f"{lengths.p90:,}"),
        ("99th percentile", "99 documents in 100 have at most this many.", f"{lengths.p99:,}"),
        ("Longest", "The tokens of the longest document.", f"{lengths.max:,}"),
    ]
    if fit is None:
        return rows
    return [
        *rows,
        (f"Documents over {fit.seq_len:,}", "Those that this sequence length would cut.", f"{fit.documents_cut:,}"),
        ("Tokens cut", "What lies past the sequence length in them.", f"{fit.tokens_cut:,}"),
        ("Padding", "The share of positions left empty, with one document in each sequence.", f"{fit.padding:.1%}"),
        ("Padding, packed", "The same, when several documents share a sequence.", f"{fit.padding_packed:.1%}"),
    ]
