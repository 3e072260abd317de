"""The merge loop over several texts at once, in which the group that compresses worst chooses each merge.

Each text has pairs and a heap of its own, so the steps of the plain loop serve unchanged. A pair that is rare in one
text may be chosen in another, so all pairs are kept. A slot starts at most one pair, and merging it away starts at most
two more. Each text therefore gets all the room that it could need at the start, and what is never written costs no
memory.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base import progress
from tok.kernels.jit import Int64s, inlined, leaf
from tok.training.kernel.heap import Heap
from tok.training.kernel.merge_loop import MERGES_PER_REPORT, apply, index_pairs, propose
from tok.training.kernel.state import NeighbourCounts, Pairs, State, Tokens
from tok.training.kernel.symbols import SymbolArray

_PAIRS_PER_SLOT = 3  # for pairs, positions and the heap


class _JoinedStates(NamedTuple):
    """The states of all texts as one, since a kernel takes no list. They share the tokens and the scratch counts."""

    joined: State
    slots: Int64s  # text n has the symbols from slots[n] to slots[n + 1]
    runs: Int64s  # and the runs from runs[n] to runs[n + 1]


class _Costs(NamedTuple):
    """What each group pays for its text, which is its tokens divided by its scale.

    Group n learns from text n. Its tokens are counted in the last texts, one for each group, which are either those
    same texts or parallel ones.
    """

    tokens: Int64s  # by text
    scales: NDArray[np.float64]  # by group


def learn_parity_merges(
    texts: Sequence[SymbolArray],
    tokens: Sequence[int],
    scales: Sequence[int],
    spellings: Sequence[str],
    wanted: int,
    min_count: int,
    reserved: Sequence[str],
) -> list[tuple[int, int]]:
    """Learn up to `wanted` merges. Each is chosen by the group with the highest cost that still has a pair to offer."""
    first = len(spellings)
    last = len(spellings) + wanted
    states = _join_states(texts, Tokens.starting(spellings, last, reserved))
    token = first
    costs = _Costs(np.array(tokens, np.int64), np.array(scales, np.float64))
    for index in range(len(texts)):
        index_pairs(_state_of.py_func(states, index), first)  # type: ignore[attr-defined]
    for stop in range(first, last, MERGES_PER_REPORT):
        progress.report("Merging", token - first, wanted)
        token = _merge(states, costs, token, min(last, stop + MERGES_PER_REPORT), min_count)
    progress.report("Merging", wanted, wanted)
    return [(left, right) for left, right in states.joined.tokens.parts[first:token].tolist()]


def _join_states(texts: Sequence[SymbolArray], tokens: Tokens) -> _JoinedStates:
    size = len(tokens.widths)
    neighbours = NeighbourCounts.empty(len(tokens.widths))
    slots = np.cumsum([0, *(len(text.symbols) for text in texts)])
    runs = np.cumsum([0, *(len(text.run_ends) for text in texts)])
    room = _PAIRS_PER_SLOT * slots[-1] + len(neighbours.touched) + 1  # indexing needs room for one more token
    codes, positions = np.zeros(room, np.int32), np.zeros(room, np.int32)
    counts, starts, heap_counts, keys = (np.zeros(room, np.int64) for _ in range(4))
    pairs = Pairs(np.zeros(len(texts) * (size + 1), np.int64), codes, counts, starts, positions)
    text = SymbolArray(*map(np.concatenate, zip(*texts, strict=True)))
    heap = Heap(heap_counts, keys, np.zeros_like(slots))
    return _JoinedStates(State(text, tokens, pairs, neighbours, heap, 1), slots, runs)


@inlined
def _state_of(states: _JoinedStates, index: int) -> State:
    """Return the state of one text, as views into the joined arrays."""
    text, tokens, pairs, neighbours, heap, min_count = states.joined
    slots = slice(states.slots[index], states.slots[index + 1])
    runs = slice(states.runs[index], states.runs[index + 1])
    room = slice(_PAIRS_PER_SLOT * states.slots[index], len(pairs.codes))
    owners = len(tokens.widths) + 1
    first_of = pairs.first_of[index * owners : (index + 1) * owners]
    return State(
        SymbolArray(text.symbols[slots], text.run_ends[runs], text.run_weights[runs]),
        tokens,
        Pairs(first_of, pairs.codes[room], pairs.counts[room], pairs.starts[room], pairs.positions[room]),
        neighbours,
        Heap(heap.counts[room], heap.keys[room], heap.size[index : index + 1]),
        min_count,
    )


@inlined
def _worst_group(states: _JoinedStates, costs: _Costs, min_count: int) -> int:
    """Return the first group with the highest cost among those that may still have a pair, or -1 if none may."""
    heap = states.joined.heap
    measured = costs.tokens[len(costs.tokens) - len(costs.scales) :]
    worst, highest = -1, -1.0
    for group in range(len(measured)):
        cost = measured[group] / costs.scales[group]
        if cost > highest and heap.size[group] and heap.counts[_PAIRS_PER_SLOT * states.slots[group]] >= min_count:
            worst, highest = group, cost
    return worst


@leaf
def _merge(states: _JoinedStates, costs: _Costs, token: int, stop: int, min_count: int) -> int:
    while token < stop:
        group = _worst_group(states, costs, min_count)
        if group < 0:
            break
        if propose(_state_of(states, group), token):
            for index in range(len(costs.tokens)):
                costs.tokens[index] -= apply(_state_of(states, index), token)
            token += 1
    return token
