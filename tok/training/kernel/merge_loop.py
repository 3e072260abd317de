"""The merge loop of BPE training, over distinct pieces with counts.

All pieces lie in one array with a slot for each starting symbol. A token keeps its id in its first and last slot, so
both its neighbours are one step away and no links are needed.

A pair is owned by its higher id. All its occurrences appear in the step that makes that token, and from then on its
count only falls. So pairs and their positions are only ever appended, in sorted order, and need no hash table; and the
heap can hold stale counts, which are corrected when they reach the top.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tok.base import progress
from tok.kernels.jit import Int32s, Int64s, Words, inlined, item_at, leaf, prefetch
from tok.pretokens.table import with_room
from tok.training.kernel import heap as heaps
from tok.training.kernel.heap import Heap
from tok.training.kernel.state import NO_CAP, Cap, Pairs, State, Tally, Tokens, join
from tok.training.kernel.symbols import GAP, Text

_LOOK_AHEAD = 12
_FEW_TOKENS = 600
MERGES_A_REPORT = 250


def learn_merges(
    text: Text, spellings: Sequence[str], wanted: int, min_count: int, cap: Cap = NO_CAP
) -> tuple[list[tuple[int, int]], int]:
    """Up to `wanted` merges, whose tokens follow `spellings`, and the number of tokens that they save.

    The highest count wins, then the lowest ids.
    """
    first, last, slots = len(spellings), len(spellings) + wanted, len(text.symbols)
    tidy_above = slots + slots // 2
    positions = np.empty(tidy_above + slots, np.int32)  # a merge adds at most `slots`; untouched pages cost nothing
    room = slots // 4 + 1  # for pairs. Usually enough, and growing means copying
    codes, (counts, starts, heap_counts, keys) = np.zeros(room, np.int32), np.zeros((4, room), np.int64)
    state = State(
        text,
        Tokens.starting(spellings, last, cap),
        Pairs(np.zeros(last + 1, np.int64), codes, counts, starts, positions),
        Tally.empty(last),
        Heap(heap_counts, keys, np.zeros(1, np.int64)),
        min_count,
    )
    state, token, saved = indexed(state, first), first, np.zeros(1, np.int64)
    while token < last and state.heap.size[0]:
        progress.report("Merging", token - first, wanted)
        if state.pairs.starts[state.pairs.first_of[token]] > tidy_above:
            _drop_stale_positions(state, token)
        state = _with_room_after(state, token)
        token = _merge(state, token, min(last, token + MERGES_A_REPORT), tidy_above, saved)
    progress.report("Merging", wanted, wanted)
    return [(left, right) for left, right in state.tokens.parts[first:token].tolist()], int(saved[0])


def indexed(state: State, count: int) -> State:
    """With the pairs of the `count` starting tokens recorded."""
    return _index_few(state, count) if count <= _FEW_TOKENS else _index_many(state, count)


def _index_few(state: State, count: int) -> State:
    """With a table of all pairs, the text is read in its order, which is several times faster."""
    weights, places = np.zeros((2, count, 2 * count), np.int64)  # by owner and code
    _tally_pairs(state.text, weights, places)
    owners, codes = np.nonzero(weights >= max(1, state.min_count))
    state.pairs.first_of[: count + 1] = np.searchsorted(owners, range(count + 1))
    state = _with_room_after(state, count)
    pairs, kept, free = state.pairs, len(codes), np.full_like(places, -1)
    pairs.codes[:kept], pairs.counts[:kept] = codes, weights[owners, codes]
    pairs.starts[1 : kept + 1] = np.cumsum(places[owners, codes])
    free[owners, codes] = pairs.starts[:kept]
    _place_pairs(state, free)
    return state


def _index_many(state: State, count: int) -> State:
    # The end of `positions` is free for now, and holds each starting token's places.
    places, bounds = state.pairs.positions[-len(state.text.symbols) :], np.zeros(count + 2, np.int64)
    _sort_places(state.text.symbols, bounds, places)
    token = 0
    while token < count:
        state = _with_room_after(state, token)
        token = _index_tokens(state, places, bounds, token)
    return state


def _with_room_after(state: State, token: int) -> State:
    """Kernels cannot allocate, so they return when one more token's pairs might not fit."""
    pairs, heap = state.pairs, state.heap
    room = partial(with_room, length=pairs.first_of[token] + len(state.tally.touched) + 1)
    return state._replace(
        pairs=pairs._replace(codes=room(pairs.codes), counts=room(pairs.counts), starts=room(pairs.starts)),
        heap=heap._replace(counts=room(heap.counts), keys=room(heap.keys)),
    )


@leaf
def _sort_places(symbols: Int32s, bounds: Int64s, places: Int32s) -> None:
    """A counting sort: token t then stands at places[bounds[t]:bounds[t + 1]]."""
    for symbol in symbols:
        if symbol != GAP:
            bounds[symbol + 2] += 1
    for token in range(2, len(bounds)):
        bounds[token] += bounds[token - 1]
    for at in range(len(symbols)):
        if symbols[at] != GAP:
            places[bounds[symbols[at] + 1]] = at
            bounds[symbols[at] + 1] += 1


@inlined
def _first_not_below(values: Int32s | Int64s | Words, wanted: int, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _run_of(text: Text, at: int, run: int) -> int:
    """The run of equally frequent pieces that holds `at`, given an earlier position's."""
    return run if at < item_at(text.run_ends, run) else _first_not_below(text.run_ends, at + 1, run, len(text.run_ends))


@inlined
def _owner_and_code(left: int, right: int) -> tuple[int, int]:
    return max(left, right), 2 * min(left, right) + (left >= right)


@inlined
def _find(pairs: Pairs, left: int, right: int) -> int:
    """-1 for a pair too rare to have been kept."""
    owner, code = _owner_and_code(left, right)
    pair = _first_not_below(pairs.codes, code, pairs.first_of[owner], pairs.first_of[owner + 1])
    return pair if pair < pairs.first_of[owner + 1] and pairs.codes[pair] == code else -1


@inlined
def _sides(owner: int, code: int) -> tuple[int, int]:
    return (owner, code >> 1) if code & 1 else (code >> 1, owner)


@inlined
def _count(tally: Tally, touched: int, code: int, weight: int) -> int:
    tally.touched[touched] = code
    touched += item_at(tally.places, code) == 0
    tally.weights[np.uint64(code)] += weight
    tally.places[np.uint64(code)] += 1
    return touched


@leaf
def _index_token(state: State, token: int, places: Int32s) -> None:
    """Record the pairs that `token` owns, given where it stands."""
    text, tokens, pairs, tally, heap, min_count = state
    symbols, width, touched, run = text.symbols, item_at(tokens.widths, token), 0, 0
    for index in range(len(places)):
        prefetch(symbols, item_at(places, min(index + _LOOK_AHEAD, len(places) - 1)))
        at = item_at(places, index)
        run = _run_of(text, at, run)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if GAP < before < token:
            touched = _count(tally, touched, 2 * before, item_at(text.run_weights, run))
        if GAP < after <= token:
            touched = _count(tally, touched, 2 * after + 1, item_at(text.run_weights, run))

    pair = pairs.first_of[token]
    heaps.sort(tally.touched[:touched])
    for code in tally.touched[:touched]:
        if tally.weights[code] < min_count:
            tally.places[code] = -1
            continue
        pairs.codes[pair], pairs.counts[pair] = code, tally.weights[code]
        pairs.starts[pair + 1] = pairs.starts[pair] + tally.places[code]
        tally.places[code] = pairs.starts[pair]  # from here on, where its next position goes
        left, right = _sides(token, int(code))
        heaps.push(heap, pairs.counts[pair], left << 32 | right)
        pair += 1
    pairs.first_of[token + 1] = pair

    for index in range(len(places)):
        prefetch(symbols, item_at(places, min(index + _LOOK_AHEAD, len(places) - 1)))
        at = item_at(places, index)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if GAP < before < token and tally.places[2 * before] >= 0:
            pairs.positions[tally.places[2 * before]] = at - item_at(tokens.widths, before)
            tally.places[2 * before] += 1
        if GAP < after <= token and tally.places[2 * after + 1] >= 0:
            pairs.positions[tally.places[2 * after + 1]] = at
            tally.places[2 * after + 1] += 1
    for code in tally.touched[:touched]:
        tally.weights[code] = tally.places[code] = 0


@leaf
def _tally_pairs(text: Text, weights: Int64s, places: Int64s) -> None:
    run = 0
    for at in range(len(text.symbols) - 1):
        owner, code = _owner_and_code(item_at(text.symbols, at), item_at(text.symbols, at + 1))
        if code >= 0:  # no gap
            run = _run_of(text, at, run)
            weights[owner, code] += item_at(text.run_weights, run)
            places[owner, code] += 1


@leaf
def _place_pairs(state: State, free: Int64s) -> None:
    text, _, pairs, _, heap, _ = state
    for at in range(len(text.symbols) - 1):
        owner, code = _owner_and_code(item_at(text.symbols, at), item_at(text.symbols, at + 1))
        if code >= 0 and free[owner, code] >= 0:
            pairs.positions[free[owner, code]] = at
            free[owner, code] += 1
    for owner in range(len(free)):
        for pair in range(pairs.first_of[owner], pairs.first_of[owner + 1]):
            left, right = _sides(owner, item_at(pairs.codes, pair))
            heaps.push(heap, pairs.counts[pair], left << 32 | right)


@inlined
def _has_room(state: State, token: int) -> bool:
    return state.pairs.first_of[token] + len(state.tally.touched) < len(state.pairs.codes)


@leaf
def _index_tokens(state: State, places: Int32s, bounds: Int64s, token: int) -> int:
    while token < len(bounds) - 2 and _has_room(state, token):
        _index_token(state, token, places[bounds[token] : bounds[token + 1]])
        token += 1
    return token


@inlined
def _replace(state: State, token: int, places: Int32s) -> int:
    """Put `token` where its parts stand, and lower their neighbours' counts. Leaves those places first in `places`."""
    text, tokens, pairs, tally, _, _ = state
    symbols, left, right = text.symbols, tokens.parts[token, 0], tokens.parts[token, 1]
    left_width, width = item_at(tokens.widths, left), item_at(tokens.widths, token)
    merged = touched = run = 0
    for index in range(len(places)):
        prefetch(symbols, item_at(places, min(index + _LOOK_AHEAD, len(places) - 1)))
        at = item_at(places, index)
        if item_at(symbols, at) != left or item_at(symbols, at + left_width) != right:
            continue
        run = _run_of(text, at, run)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if before != GAP and before != token:  # that pair went as the previous place's right neighbour
            touched = _count(tally, touched, 2 * before, item_at(text.run_weights, run))
        if after != GAP:
            touched = _count(tally, touched, 2 * after + 1, item_at(text.run_weights, run))
        symbols[at + left_width] = GAP
        symbols[at] = symbols[at + width - 1] = token
        places[merged] = at
        merged += 1
    for code in tally.touched[:touched]:
        neighbour = int(code) >> 1
        pair = _find(pairs, right, neighbour) if code & 1 else _find(pairs, neighbour, left)
        if pair >= 0:
            pairs.counts[pair] -= tally.weights[code]
        tally.weights[code] = tally.places[code] = 0
    return merged


@leaf
def propose(state: State, token: int) -> bool:
    """Take the heap's first pair. If its count is current and it may be a token, it becomes this one."""
    _, tokens, pairs, _, heap, min_count = state
    count, left, right = heap.counts[0], heap.keys[0] >> 32, heap.keys[0] & 0xFFFFFFFF
    heaps.pop(heap)
    pair = _find(pairs, left, right)
    if pairs.counts[pair] != count:
        if pairs.counts[pair] >= min_count:
            heaps.push(heap, pairs.counts[pair], left << 32 | right)
        return False
    spelling = tokens.hashes[left] * tokens.scales[right] + tokens.hashes[right]
    found = _first_not_below(tokens.taken, spelling, 0, len(tokens.taken))
    if found < len(tokens.taken) and tokens.taken[found] == spelling:
        return False  # a vocabulary maps spellings to ids, so this would take over a special's or an older token's
    tokens.parts[token, 0], tokens.parts[token, 1] = left, right
    tokens.widths[token] = tokens.widths[left] + tokens.widths[right]
    tokens.hashes[token], tokens.scales[token] = spelling, tokens.scales[left] * tokens.scales[right]
    return join(tokens.shapes, left, right, token)


@leaf
def apply(state: State, token: int) -> int:
    """Merge the token's parts throughout the text, and return the number of tokens that this saves."""
    text, tokens, pairs, _, _, _ = state
    pair = _find(pairs, item_at(tokens.parts[token], 0), item_at(tokens.parts[token], 1))
    if pair < 0:
        pairs.first_of[token + 1] = pairs.first_of[token]
        return 0
    places = pairs.positions[pairs.starts[pair] : pairs.starts[pair + 1]]
    places = places[: _replace(state, token, places)]
    pairs.counts[pair] = saved = run = 0
    _index_token(state, token, places)
    for index in range(len(places)):
        run = _run_of(text, item_at(places, index), run)
        saved += item_at(text.run_weights, run)
    return saved


@leaf
def _merge(state: State, token: int, stop: int, tidy_above: int, saved: Int64s) -> int:
    pairs, heap = state.pairs, state.heap
    while (
        token < stop and heap.size[0] and _has_room(state, token) and pairs.starts[pairs.first_of[token]] <= tidy_above
    ):
        if propose(state, token):
            saved[0] += apply(state, token)
            token += 1
    return token


@leaf
def _drop_stale_positions(state: State, token_count: int) -> None:
    text, tokens, pairs, _, _, min_count = state
    free = start = 0
    for owner in range(token_count):
        for pair in range(pairs.first_of[owner], pairs.first_of[owner + 1]):
            left, right = _sides(owner, item_at(pairs.codes, pair))
            end = pairs.starts[pair + 1]
            for index in range(start, end if pairs.counts[pair] >= min_count else start):
                prefetch(text.symbols, item_at(pairs.positions, min(index + _LOOK_AHEAD, end - 1)))
                at = pairs.positions[free] = item_at(pairs.positions, index)
                free += text.symbols[at] == left and text.symbols[at + tokens.widths[left]] == right
            start, pairs.starts[pair + 1] = end, free
