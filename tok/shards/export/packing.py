"""Packing whole documents into sequences by best fit (Ding et al. 2024), with only a window of them in memory."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.pipeline.columns import Array, starts_of
from tok.pipeline.tokens import PER_TOKEN, Tokens
from tok.shards.export.layout import Packing
from tok.shards.runs import CHUNK_TOKENS, Run

_SEQUENCES_PER_WINDOW = 128  # so that a window's last, part-filled sequence costs under 1%
_LARGEST_WINDOW = 1 << 26  # tokens, which bounds the memory for very long sequences


def packed(runs: list[Run], stem: Path, packing: Packing, dtype: str) -> Run:
    """Return a run whose documents are sequences. Only a document that is longer than a sequence is cut."""
    progress.report("Packing")
    result = Run(str(stem), dtype)
    window_tokens = max(CHUNK_TOKENS, min(_SEQUENCES_PER_WINDOW * packing.seq_len, _LARGEST_WINDOW))
    for window in _windows(runs, window_tokens):
        pieces = replace(window, lengths=_piece_lengths(window.lengths, packing.seq_len), text_bytes=None)
        sequences = _as_sequences(pieces, _best_fit(pieces.lengths.tolist(), packing.seq_len))
        if packing.padding_id is not None:
            sequences = _padded(sequences, packing.seq_len, packing.padding_id)
        result.append(sequences)
    return result


def _windows(runs: list[Run], window_tokens: int) -> Iterator[Tokens]:
    chunks: list[Tokens] = []
    tokens = 0
    for run in runs:
        for chunk in run.chunks():
            if tokens >= window_tokens:
                yield Tokens.concatenated(chunks)
                chunks, tokens = [], 0
            chunks.append(chunk)
            tokens += len(chunk.ids)
    if chunks:
        yield Tokens.concatenated(chunks)


def _piece_lengths(lengths: Array, seq_len: int) -> Array:
    """Cut each document into as many full sequences as it has, and what is left."""
    counts = -(-lengths // seq_len)
    pieces = np.full(counts.sum(), seq_len)
    pieces[np.cumsum(counts) - 1] = lengths - (counts - 1) * seq_len
    return pieces


def _best_fit(lengths: list[int], seq_len: int) -> list[list[int]]:
    """Put each document, longest first, into the fullest sequence that has room. Return each sequence's documents.

    The sequences and their documents are then put back in the corpus's order, so that lengths show no trend.
    """
    sequences: list[list[int]] = []
    rooms: list[tuple[int, int]] = []  # the free tokens of each sequence, and its number; sorted
    for document in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        at = bisect_left(rooms, (lengths[document], 0))
        if at < len(rooms):
            room, number = rooms.pop(at)
        else:
            room, number = seq_len, len(sequences)
            sequences.append([])
        sequences[number].append(document)
        if room > lengths[document]:
            insort(rooms, (room - lengths[document], number))
    return sorted(map(sorted, sequences))


def _as_sequences(documents: Tokens, members: list[list[int]]) -> Tokens:
    in_order = documents.take(np.concatenate(members))
    is_first = np.zeros(len(in_order.ids), bool)
    is_first[starts_of(in_order.lengths)] = True
    lengths = np.add.reduceat(in_order.lengths, starts_of(np.array([len(own) for own in members])))
    return replace(in_order, lengths=lengths, is_first=is_first)


def _padded(sequences: Tokens, seq_len: int, padding_id: int) -> Tokens:
    is_filled = (np.arange(seq_len) < sequences.lengths[:, None]).ravel()
    columns = {"lengths": np.full(len(sequences), seq_len), "loss_mask": is_filled}  # unless they have a mask already
    for name, column in sequences.columns().items():
        if name in PER_TOKEN:
            columns[name] = np.full(len(is_filled), padding_id if name == "ids" else False, column.dtype)
            columns[name][is_filled] = column
    return Tokens(**columns)
