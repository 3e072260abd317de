"""The merge loop over several texts at once, in which the group that is worst off chooses each merge.

Each text is a lane with pairs and a heap of its own, so the plain loop's steps serve unchanged. A pair that is rare in
one lane may be chosen in another, so all are kept. A slot starts at most one pair, and merging it away at most two
more. Lanes therefore get all the room that they could need at the start, and what is never written costs no memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base import progress
from tok.kernels.jit import Int64s, inlined, leaf
from tok.training.kernel.heap import Heap
from tok.training.kernel.merge_loop import MERGES_A_REPORT, apply, indexed, propose
from tok.training.kernel.state import Pairs, State, Tally, Tokens
from tok.training.kernel.symbols import Text

_ROOM_A_SLOT = 3  # for pairs, positions and the heap


class _Lanes(NamedTuple):
    joined: State  # each array but those of the tokens and the tally holds the lanes' own, end to end
    slots: Int64s  # lane n has slots[n] to slots[n + 1] of the symbols
    runs: Int64s


class _Standing(NamedTuple):
    """Group n learns from lane n. The last lanes, one a group, are the ones that are judged; they may be the same."""

    tokens: Int64s  # by lane
    scales: NDArray[np.float64]  # by group


def learn_in_turns(
    texts: Sequence[Text],
    tokens: Sequence[int],
    scales: Sequence[int],
    spellings: Sequence[str],
    wanted: int,
    min_count: int,
) -> list[tuple[int, int]]:
    """The group with the most tokens for its scale chooses, or of equals the first, while it has a pair to offer."""
    first, last = len(spellings), len(spellings) + wanted
    lanes, token = _lanes(texts, Tokens.starting(spellings, last)), first
    standing = _Standing(np.array(tokens, np.int64), np.array(scales, np.float64))
    for lane in range(len(texts)):
        indexed(_lane.py_func(lanes, lane), first)  # type: ignore[attr-defined]
    for stop in range(first, last, MERGES_A_REPORT):
        progress.report("Merging", token - first, wanted)
        token = _take_turns(lanes, standing, token, min(last, stop + MERGES_A_REPORT), min_count)
    progress.report("Merging", wanted, wanted)
    return [(left, right) for left, right in lanes.joined.tokens.parts[first:token].tolist()]


def _lanes(texts: Sequence[Text], tokens: Tokens) -> _Lanes:
    size, tally = len(tokens.widths), Tally.empty(len(tokens.widths))
    slots = np.cumsum([0, *(len(text.symbols) for text in texts)])
    runs = np.cumsum([0, *(len(text.run_ends) for text in texts)])
    room = _ROOM_A_SLOT * slots[-1] + len(tally.touched) + 1  # indexing asks for a tally's worth to spare
    codes, positions = np.zeros(room, np.int32), np.zeros(room, np.int32)
    counts, starts, heap_counts, keys = (np.zeros(room, np.int64) for _ in range(4))
    pairs = Pairs(np.zeros(len(texts) * (size + 1), np.int64), codes, counts, starts, positions)
    text, heap = Text(*map(np.concatenate, zip(*texts, strict=True))), Heap(heap_counts, keys, np.zeros_like(slots))
    return _Lanes(State(text, tokens, pairs, tally, heap, 1), slots, runs)


@inlined
def _lane(lanes: _Lanes, lane: int) -> State:
    text, tokens, pairs, tally, heap, min_count = lanes.joined
    slots, runs = slice(lanes.slots[lane], lanes.slots[lane + 1]), slice(lanes.runs[lane], lanes.runs[lane + 1])
    room, owners = slice(_ROOM_A_SLOT * lanes.slots[lane], len(pairs.codes)), len(tokens.widths) + 1
    first_of = pairs.first_of[lane * owners : (lane + 1) * owners]
    return State(
        Text(text.symbols[slots], text.run_ends[runs], text.run_weights[runs]),
        tokens,
        Pairs(first_of, pairs.codes[room], pairs.counts[room], pairs.starts[room], pairs.positions[room]),
        tally,
        Heap(heap.counts[room], heap.keys[room], heap.size[lane : lane + 1]),
        min_count,
    )


@inlined
def _worst_off(lanes: _Lanes, standing: _Standing, min_count: int) -> int:
    """Among the groups that may still have a pair; -1 if there is none."""
    heap, judged = lanes.joined.heap, standing.tokens[len(standing.tokens) - len(standing.scales) :]
    worst, highest = -1, -1.0
    for group in range(len(judged)):
        cost = judged[group] / standing.scales[group]
        if cost > highest and heap.size[group] and heap.counts[_ROOM_A_SLOT * lanes.slots[group]] >= min_count:
            worst, highest = group, cost
    return worst


@leaf
def _take_turns(lanes: _Lanes, standing: _Standing, token: int, stop: int, min_count: int) -> int:
    while token < stop:
        group = _worst_off(lanes, standing, min_count)
        if group < 0:
            break
        if propose(_lane(lanes, group), token):
            for lane in range(len(standing.tokens)):
                standing.tokens[lane] -= apply(_lane(lanes, lane), token)
            token += 1
    return token
