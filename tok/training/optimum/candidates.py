"""Listing the substrings that may be worth a token, and the places at which each occurs.

Two kinds are left out. A substring of only one pre-token is never better than that whole pre-token as a token. And one
whose uses would save at most `floor` tokens is accounted for by the solver without being listed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s
from tok.pretokens.blocks import gathered

Mask = NDArray[np.bool_]

MAX_TEXT_BYTES = 32_000_000
LONGEST_PRETOKEN = 4096
_LONGEST_SHARED = 128  # A run of n equal bytes has n² / 2 edges.
_MAX_EDGES = 80_000_000  # about a gigabyte
_POSITION_BITS = 27


class Text(NamedTuple):
    """Distinct pre-tokens of 2 to LONGEST_PRETOKEN bytes. Number `n` is `data[bounds[n]:bounds[n + 1]]`."""

    data: Bytes
    bounds: Int64s
    counts: Int64s

    @classmethod
    def of(cls, data: Bytes, bounds: Int64s, counts: Int64s) -> "Text":
        """Keep the pre-tokens that occur and have such a length."""
        lengths = np.diff(bounds)
        kept = np.flatnonzero((counts > 0) & (lengths > 1) & (lengths <= LONGEST_PRETOKEN))
        return cls(*gathered(data, bounds[kept], bounds[kept + 1]), counts[kept])

    @property
    def total_bytes(self) -> int:
        return int(np.diff(self.bounds) @ self.counts)


class Edges(NamedTuple):
    """Each occurrence of a candidate. Those that start at byte `i` are numbered from `first[i]` to `first[i + 1]`."""

    first: Int32s
    candidates: Int32s
    lengths: NDArray[np.uint16]


@dataclass(frozen=True)
class Candidates:
    text: Text
    floor: float
    starts: Int32s  # one place at which each occurs
    lengths: Int32s
    uses: Int64s  # its occurrences in the corpus, overlapping ones included
    edges: Edges
    is_complete: Mask  # for each pre-token, whether every substring that it may use is accounted for

    def __len__(self) -> int:
        return len(self.uses)

    def spelling(self, candidate: int) -> bytes:
        start = self.starts[candidate]
        return self.text.data[start : start + self.lengths[candidate]].tobytes()

    def only(self, is_kept: Mask) -> "Candidates":
        """Keep some candidates. What is left gives a vocabulary, but no longer a bound."""
        kept_edges = np.flatnonzero(is_kept[self.edges.candidates])
        new_numbers = np.cumsum(is_kept, dtype=np.int32) - 1
        edges = Edges(
            np.searchsorted(kept_edges, self.edges.first).astype(np.int32),
            new_numbers[self.edges.candidates[kept_edges]],
            self.edges.lengths[kept_edges],
        )
        return replace(
            self, starts=self.starts[is_kept], lengths=self.lengths[is_kept], uses=self.uses[is_kept], edges=edges
        )


class _Found(NamedTuple):
    """Some substrings, with the occurrences of each side by side in `starts`."""

    starts: Int32s
    occurrences: Int64s
    lengths: Int32s
    uses: Int64s

    def only(self, is_kept: Mask) -> "_Found":
        starts = self.starts[np.repeat(is_kept, self.occurrences)]
        return _Found(starts, self.occurrences[is_kept], self.lengths[is_kept], self.uses[is_kept])

    @property
    def first_starts(self) -> Int32s:
        return self.starts[np.cumsum(self.occurrences) - self.occurrences]


def list_candidates(text: Text, floor: float, *, for_training: bool = False, min_uses: int = 1) -> Candidates:
    """List the candidates. A bound needs all of them, and must know for which pre-tokens the listing was cut short.

    Training takes only whole characters, may ask for more uses, and makes do with what is listed.
    """
    size = int(text.bounds[-1])
    is_boundary = np.ones(size + 1, bool)
    if for_training:
        is_boundary[:size] = text.data[:size] & 0xC0 != 0x80

    def worthwhile(found: _Found) -> _Found:
        is_whole = is_boundary[found.first_starts + found.lengths]
        return found.only(is_whole & (found.uses >= min_uses) & (found.uses * (found.lengths - 1) > floor))

    lengths = np.diff(text.bounds).astype(np.int32)
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    is_complete = np.ones(len(lengths), bool)
    is_shared = np.zeros(len(lengths), bool)  # whether the whole pre-token also lies within another
    listed: list[_Found] = []
    for length, shared in _shared_substrings(text, owners, np.flatnonzero(is_boundary[:size]).astype(np.int32)):
        holders = owners[shared.starts]
        if length > _LONGEST_SHARED or sum(len(each.starts) for each in listed) > _MAX_EDGES:
            if not for_training:
                is_complete[holders] = False
            break
        is_shared[holders[lengths[holders] == length]] = True
        listed.append(worthwhile(shared))
    alone = np.flatnonzero(~is_shared)
    whole = _Found(text.bounds[alone].astype(np.int32), np.ones_like(alone), lengths[alone], text.counts[alone])
    listed.append(worthwhile(whole))
    return Candidates(
        text,
        floor,
        starts=np.concatenate([each.first_starts for each in listed]),
        lengths=np.concatenate([each.lengths for each in listed]),
        uses=np.concatenate([each.uses for each in listed]),
        edges=_edges_by_start(listed, size),
        is_complete=is_complete,
    )


def _shared_substrings(text: Text, owners: Int32s, starts: Int32s) -> Iterator[tuple[int, _Found]]:
    """Yield, for each length, the substrings that several pre-tokens have. Only those can grow into longer ones."""
    assert len(owners) < 1 << _POSITION_BITS
    ends = text.bounds[1:]
    prefixes = text.data[starts].astype(np.int64)  # a number for the substring that each start has so far
    for length in range(2, LONGEST_PRETOKEN + 1):
        fits = starts + length <= ends[owners[starts]]
        starts = starts[fits]
        if not len(starts):
            return
        # With its start in the low bits of each key, a plain sort does the work of a much slower argsort.
        keys = (prefixes[fits] << 8 | text.data[starts + length - 1]) << _POSITION_BITS | starts
        keys.sort()
        starts = (keys & (1 << _POSITION_BITS) - 1).astype(np.int32)
        firsts = np.flatnonzero(np.diff(keys >> _POSITION_BITS, prepend=-1))
        occurrences = np.diff(firsts, append=len(starts))
        holders = owners[starts]
        uses = np.add.reduceat(text.counts[holders], firsts)
        found = _Found(starts, occurrences, np.full(len(firsts), length, np.int32), uses)
        shared = found.only(holders[firsts] != holders[firsts + occurrences - 1])
        yield length, shared
        starts = shared.starts
        prefixes = np.repeat(np.arange(len(shared.uses)), shared.occurrences)


def _edges_by_start(listed: list[_Found], size: int) -> Edges:
    """Order the occurrences by their start. No start occurs twice in one item of the list."""
    first = np.zeros(size + 1, np.int32)
    for found in listed:
        first[found.starts + 1] += 1
    np.cumsum(first, out=first)
    edges = Edges(first, np.empty(first[-1], np.int32), np.empty(first[-1], np.uint16))
    next_slots = first.copy()
    numbered = 0
    for found in listed:
        slots = next_slots[found.starts]
        next_slots[found.starts] += 1
        edges.candidates[slots] = np.repeat(numbered + np.arange(len(found.uses)), found.occurrences)
        edges.lengths[slots] = np.repeat(found.lengths, found.occurrences)
        numbered += len(found.uses)
    return edges
