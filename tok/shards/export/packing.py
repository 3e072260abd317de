"""Conversations in runs. Two spare bits of each id say whether it is learned and whether it starts a conversation,
so that resuming, shuffling and cutting need know nothing of labels."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tok.shards.runs import CHUNK_TOKENS, Array, EncodedDocuments, Run

DTYPE = "<u4"
LEARNED, FIRST = np.uint32(1 << 31), np.uint32(1 << 30)
_SEQUENCES_A_WINDOW = 128  # so that its last, part-filled one costs under 1%
_LARGEST_WINDOW = 1 << 26  # tokens, which bounds the memory for very long sequences


@dataclass
class ChatTotals:
    sequences: int
    learned_tokens: int
    fill: float | None  # of --seq-len, where they are packed


def bare(flagged: Array) -> Array:
    return flagged & (FIRST - 1)


def learned(flagged: Array) -> Array:
    return flagged >= LEARNED


def packed(runs: list[Run], stem: Path, seq_len: int, padding_id: int | None) -> Run:
    """Its documents are sequences of whole conversations. Only a window of them is in memory."""
    result = Run(str(stem), DTYPE)
    for window in _windows(runs, max(CHUNK_TOKENS, min(_SEQUENCES_A_WINDOW * seq_len, _LARGEST_WINDOW))):
        bins = _best_fit(window.lengths.tolist(), seq_len)
        ids, lengths = window.take(np.concatenate(bins)).ids, np.array([window.lengths[own].sum() for own in bins])
        if padding_id is not None:
            padded = np.full((len(bins), seq_len), padding_id, DTYPE)
            padded[np.arange(seq_len) < lengths[:, None]] = ids
            ids, lengths = padded.ravel(), np.full(len(bins), seq_len)
        result.append(EncodedDocuments(ids, lengths))
    return result


def _windows(runs: list[Run], tokens: int) -> Iterator[EncodedDocuments]:
    chunks: list[EncodedDocuments] = []
    for chunk in (chunk for run in runs for chunk in run.chunks()):
        if sum(len(each.ids) for each in chunks) >= tokens:
            yield EncodedDocuments(*map(np.concatenate, zip(*chunks, strict=True)))
            chunks = []
        chunks.append(chunk)
    if chunks:
        yield EncodedDocuments(*map(np.concatenate, zip(*chunks, strict=True)))


def _best_fit(lengths: list[int], seq_len: int) -> list[list[int]]:
    """Longest first, each into the fullest sequence with room. They are then put back in order, not by length."""
    bins: list[list[int]] = []
    rooms: list[tuple[int, int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        at = bisect_left(rooms, (lengths[index], 0))
        room, number = rooms.pop(at) if at < len(rooms) else (seq_len, len(bins))
        if number == len(bins):
            bins.append([])
        bins[number].append(index)
        insort(rooms, (room - lengths[index], number))
    return sorted(map(sorted, bins))
