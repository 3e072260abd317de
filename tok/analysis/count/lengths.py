"""How long documents are in tokens, and how they fit a sequence length."""

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

# The number of documents of each length. It stays small, since T tokens make fewer than √(2T) different lengths.
LengthCounts = Counter[int]


@dataclass
class Bin:
    least: int
    most: int
    documents: int


@dataclass
class Lengths:
    """The percentiles and the histogram of the documents' lengths."""

    p50: int
    p90: int
    p99: int
    max: int
    histogram: list[Bin]  # each ends at a power of two, as sequence lengths do

    @classmethod
    def of(cls, counts: LengthCounts) -> "Lengths":
        lengths = sorted(counts) or [0]
        running_total = list(accumulate(counts[length] for length in lengths))

        def percentile(percent: int) -> int:
            rank = (running_total[-1] * percent + 99) // 100
            return lengths[bisect_left(running_total, rank)]

        return cls(percentile(50), percentile(90), percentile(99), lengths[-1], _bins(counts))


@dataclass
class Fit:
    """How documents fit a sequence length, alone and packed."""

    seq_len: int
    documents_cut: int
    tokens_cut: int
    padding: float  # the share of all positions, with one document per sequence
    padding_packed: float
    sequences_packed: int

    @classmethod
    def of(cls, counts: LengthCounts, seq_len: int) -> "Fit":
        kept = LengthCounts()
        for length, documents in counts.items():
            kept[min(length, seq_len)] += documents
        tokens_kept = tokens_in(kept)
        sequences_packed = _packed_sequences(kept, seq_len)

        def padding(sequences: int) -> float:
            return 1 - tokens_kept / (sequences * seq_len) if sequences else 0.0

        return cls(
            seq_len=seq_len,
            documents_cut=sum(documents for length, documents in counts.items() if length > seq_len),
            tokens_cut=tokens_in(counts) - tokens_kept,
            padding=padding(kept.total()),
            padding_packed=padding(sequences_packed),
            sequences_packed=sequences_packed,
        )


def histogram_of(lengths: NDArray[np.int64]) -> LengthCounts:
    distinct, counts = np.unique(lengths, return_counts=True)
    return LengthCounts(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def tokens_in(counts: LengthCounts) -> int:
    return sum(length * documents for length, documents in counts.items())


def _bins(counts: LengthCounts) -> list[Bin]:
    by_power = Counter[int]()
    for length, documents in counts.items():
        by_power[max(length - 1, 0).bit_length()] += documents
    bins = []
    for power in range(min(by_power, default=1), max(by_power, default=0) + 1):
        least = 2 ** (power - 1) + 1 if power else 0
        bins.append(Bin(least, 2**power, by_power[power]))
    return bins


def _packed_sequences(counts: LengthCounts, seq_len: int) -> int:
    """Return how many sequences best-fit packing fills, longest documents first.

    Sequences with the same room left are filled together, so the time does not grow with the number of documents.
    """
    sequences_by_room = Counter({seq_len: counts.total()})
    rooms = [seq_len]  # those that some sequence has, in ascending order
    for length in sorted(filter(None, counts), reverse=True):
        unplaced = counts[length]
        while unplaced:
            tightest = bisect_left(rooms, length)
            room = rooms[tightest]
            per_sequence = min(room // length, unplaced)
            filled = min(sequences_by_room[room], unplaced // per_sequence)
            room_after = room - per_sequence * length
            unplaced -= filled * per_sequence
            sequences_by_room[room] -= filled
            if not sequences_by_room[room]:
                del rooms[tightest]
            if not sequences_by_room[room_after]:
                insort(rooms, room_after)
            sequences_by_room[room_after] += filled
    return counts.total() - sequences_by_room[seq_len]


def length_rows(lengths: Lengths, fit: Fit | None) -> list[tuple[str, str, str]]:
    """Return each figure's name, definition and value."""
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
