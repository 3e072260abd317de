"""The merge loop of BPE training, over distinct pre-tokens with counts.

All pre-tokens lie in one array with a slot for each starting symbol. A token keeps its id in its first and last slot,
so both its neighbours are one step away and no links are needed.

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
from tok.training.kernel.state import NO_LIMIT, NeighbourCounts, Pairs, State, TokenLimit, Tokens, record_size
from tok.training.kernel.symbols import GAP, SymbolArray

_LOOK_AHEAD = 32
_FEW_TOKENS = 600
MERGES_PER_REPORT = 250


def learn_merges(
    text: SymbolArray,
    spellings: Sequence[str],
    wanted: int,
    min_count: int,
    reserved: Sequence[str] = (),
    limit: TokenLimit = NO_LIMIT,
) -> tuple[list[tuple[int, int]], int]:
    """Learn up to `wanted` merges, and return them with the number of tokens that they save.

    `spellings` are the tokens so far, and new ones take the next ids. The highest count wins, then the lowest ids.
    No new token has one of the `reserved` spellings.
    """
    first = len(spellings)
    last = first + wanted
    compact_above = len(text.symbols) * 3 // 2
    state = _empty_state(text, Tokens.starting(spellings, last, reserved, limit), min_count, compact_above)
    state = index_pairs(state, first)
    token = first
    saved = np.zeros(1, np.int64)
    while token < last and state.heap.size[0]:
        progress.report("Merging", token - first, wanted)
        if state.pairs.starts[state.pairs.first_of[token]] > compact_above:
            _drop_stale_positions(state, token)
        state = _with_room_after(state, token)
        token = _merge(state, token, min(last, token + MERGES_PER_REPORT), compact_above, saved)
    progress.report("Merging", wanted, wanted)
    return [(left, right) for left, right in state.tokens.parts[first:token].tolist()], int(saved[0])


def _empty_state(text: SymbolArray, tokens: Tokens, min_count: int, compact_above: int) -> State:
    slots = len(text.symbols)
    vocab_size = len(tokens.widths)
    # One merge adds at most `slots` positions, and pages that are never written cost no memory.
    positions = np.empty(compact_above + slots, np.int32)
    pair_capacity = slots // 4 + 1  # usually enough, and growing means copying
    codes = np.zeros(pair_capacity, np.int32)
    counts, starts, heap_counts, heap_keys = np.zeros((4, pair_capacity), np.int64)
    pairs = Pairs(np.zeros(vocab_size + 1, np.int64), codes, counts, starts, positions)
    heap = Heap(heap_counts, heap_keys, np.zeros(1, np.int64))
    return State(text, tokens, pairs, NeighbourCounts.empty(vocab_size), heap, min_count)


def index_pairs(state: State, count: int) -> State:
    """Record the pairs of the `count` starting tokens, and return the state, whose arrays may have grown."""
    return _index_few(state, count) if count <= _FEW_TOKENS else _index_many(state, count)


def _index_few(state: State, count: int) -> State:
    """Index with a table of all possible pairs. The text is then read in order, which is several times faster."""
    weights, occurrences = np.zeros((2, count, 2 * count), np.int64)  # by owner and code
    _count_pairs(state.text, weights, occurrences)
    owners, codes = np.nonzero(weights >= max(1, state.min_count))
    state.pairs.first_of[: count + 1] = np.searchsorted(owners, range(count + 1))
    state = _with_room_after(state, count)
    pairs = state.pairs
    kept = len(codes)
    pairs.codes[:kept] = codes
    pairs.counts[:kept] = weights[owners, codes]
    pairs.starts[1 : kept + 1] = np.cumsum(occurrences[owners, codes])
    next_free = np.full_like(occurrences, -1)
    next_free[owners, codes] = pairs.starts[:kept]
    _record_positions(state, next_free)
    return state


def _index_many(state: State, count: int) -> State:
    """Index one token at a time, where a table of all possible pairs would be too large."""
    # The end of `positions` is free for now, and holds the positions of each starting token.
    positions = state.pairs.positions[-len(state.text.symbols) :]
    bounds = np.zeros(count + 2, np.int64)
    _sort_positions(state.text.symbols, bounds, positions)
    token = 0
    while token < count:
        state = _with_room_after(state, token)
        token = _index_tokens(state, positions, bounds, token)
    return state


def _with_room_after(state: State, token: int) -> State:
    """Make room for the pairs of one more token. Kernels cannot allocate, so they return when they need this."""
    pairs, heap = state.pairs, state.heap
    grown = partial(with_room, length=pairs.first_of[token] + len(state.neighbours.touched) + 1)
    return state._replace(
        pairs=pairs._replace(codes=grown(pairs.codes), counts=grown(pairs.counts), starts=grown(pairs.starts)),
        heap=heap._replace(counts=grown(heap.counts), keys=grown(heap.keys)),
    )


@leaf
def _sort_positions(symbols: Int32s, bounds: Int64s, positions: Int32s) -> None:
    """Sort the positions by token, so that token t stands at `positions[bounds[t]:bounds[t + 1]]`."""
    for symbol in symbols:
        if symbol != GAP:
            bounds[symbol + 2] += 1
    for token in range(2, len(bounds)):
        bounds[token] += bounds[token - 1]
    for at in range(len(symbols)):
        if symbols[at] != GAP:
            positions[bounds[symbols[at] + 1]] = at
            bounds[symbols[at] + 1] += 1


@inlined
def _bisect_left(values: Int32s | Int64s | Words, wanted: int, low: int, high: int) -> int:
    """Search without a branch on the values, which would be mispredicted half of the time."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (values[np.uint64(low + half - 1)] < wanted)
        size -= half
    return low + int(size > 0 and values[np.uint64(low)] < wanted)


@inlined
def _run_of(text: SymbolArray, at: int, run: int) -> int:
    """Return the run of equally frequent pre-tokens that holds `at`, given the run of an earlier position."""
    return run if at < item_at(text.run_ends, run) else _bisect_left(text.run_ends, at + 1, run, len(text.run_ends))


@inlined
def _owner_and_code(left: int, right: int) -> tuple[int, int]:
    return max(left, right), 2 * min(left, right) + (left >= right)


@inlined
def _find_pair(pairs: Pairs, left: int, right: int) -> int:
    """Return the index of a pair, or -1 if it was too rare to be kept."""
    owner, code = _owner_and_code(left, right)
    pair = _bisect_left(pairs.codes, code, pairs.first_of[owner], pairs.first_of[owner + 1])
    return pair if pair < pairs.first_of[owner + 1] and pairs.codes[pair] == code else -1


@inlined
def _left_and_right(owner: int, code: int) -> tuple[int, int]:
    return (owner, code >> 1) if code & 1 else (code >> 1, owner)


@inlined
def _count_neighbour(neighbours: NeighbourCounts, touched: int, code: int, weight: int) -> int:
    """Count one occurrence of a pair, and return how many different pairs have been counted."""
    neighbours.touched[touched] = code
    touched += item_at(neighbours.occurrences, code) == 0
    neighbours.weights[np.uint64(code)] += weight
    neighbours.occurrences[np.uint64(code)] += 1
    return touched


@leaf
def _index_token(state: State, token: int, positions: Int32s) -> None:
    """Record the pairs that `token` owns, given the positions at which it stands."""
    text, tokens, pairs, neighbours, heap, min_count = state
    symbols = text.symbols
    width = item_at(tokens.widths, token)
    touched = 0
    run = 0
    for index in range(len(positions)):
        prefetch(symbols, item_at(positions, min(index + _LOOK_AHEAD, len(positions) - 1)))
        at = item_at(positions, index)
        run = _run_of(text, at, run)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if GAP < before < token:
            touched = _count_neighbour(neighbours, touched, 2 * before, item_at(text.run_weights, run))
        if GAP < after <= token:
            touched = _count_neighbour(neighbours, touched, 2 * after + 1, item_at(text.run_weights, run))

    # Keep the pairs that are frequent enough, in the order of their codes.
    pair = pairs.first_of[token]
    kept = 0
    for index in range(touched):
        code = item_at(neighbours.touched, index)
        if item_at(neighbours.weights, code) < min_count:
            neighbours.occurrences[code] = -1
        else:
            neighbours.touched[index], neighbours.touched[kept] = neighbours.touched[kept], code
            kept += 1
    heaps.sort(neighbours.touched[:kept])
    for code in neighbours.touched[:kept]:
        pairs.codes[pair] = code
        pairs.counts[pair] = neighbours.weights[code]
        pairs.starts[pair + 1] = pairs.starts[pair] + neighbours.occurrences[code]
        neighbours.occurrences[code] = pairs.starts[pair]  # from here on, where its next position goes
        left, right = _left_and_right(token, int(code))
        heaps.push(heap, pairs.counts[pair], left << 32 | right)
        pair += 1
    pairs.first_of[token + 1] = pair

    # Record where each kept pair starts.
    for index in range(len(positions)):
        prefetch(symbols, item_at(positions, min(index + _LOOK_AHEAD, len(positions) - 1)))
        at = item_at(positions, index)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if GAP < before < token and neighbours.occurrences[2 * before] >= 0:
            pairs.positions[neighbours.occurrences[2 * before]] = at - item_at(tokens.widths, before)
            neighbours.occurrences[2 * before] += 1
        if GAP < after <= token and neighbours.occurrences[2 * after + 1] >= 0:
            pairs.positions[neighbours.occurrences[2 * after + 1]] = at
            neighbours.occurrences[2 * after + 1] += 1
    for code in neighbours.touched[:touched]:
        neighbours.weights[code] = neighbours.occurrences[code] = 0


@leaf
def _count_pairs(text: SymbolArray, weights: Int64s, occurrences: Int64s) -> None:
    run = 0
    for at in range(len(text.symbols) - 1):
        owner, code = _owner_and_code(item_at(text.symbols, at), item_at(text.symbols, at + 1))
        if code >= 0:  # neither is a GAP
            run = _run_of(text, at, run)
            weights[owner, code] += item_at(text.run_weights, run)
            occurrences[owner, code] += 1


@leaf
def _record_positions(state: State, next_free: Int64s) -> None:
    text, _, pairs, _, heap, _ = state
    for at in range(len(text.symbols) - 1):
        owner, code = _owner_and_code(item_at(text.symbols, at), item_at(text.symbols, at + 1))
        if code >= 0 and next_free[owner, code] >= 0:
            pairs.positions[next_free[owner, code]] = at
            next_free[owner, code] += 1
    for owner in range(len(next_free)):
        for pair in range(pairs.first_of[owner], pairs.first_of[owner + 1]):
            left, right = _left_and_right(owner, item_at(pairs.codes, pair))
            heaps.push(heap, pairs.counts[pair], left << 32 | right)


@inlined
def _has_room(state: State, token: int) -> bool:
    return state.pairs.first_of[token] + len(state.neighbours.touched) < len(state.pairs.codes)


@leaf
def _index_tokens(state: State, positions: Int32s, bounds: Int64s, token: int) -> int:
    while token < len(bounds) - 2 and _has_room(state, token):
        _index_token(state, token, positions[bounds[token] : bounds[token + 1]])
        token += 1
    return token


@inlined
def _replace(state: State, token: int, positions: Int32s) -> tuple[int, int]:
    """Put `token` where its parts stand, and lower the counts of the pairs that they made with their neighbours.

    The positions that were merged move to the front of `positions`. Return their number, and their total weight.
    """
    text, tokens, pairs, neighbours, _, _ = state
    symbols = text.symbols
    left = tokens.parts[token, 0]
    right = tokens.parts[token, 1]
    left_width = item_at(tokens.widths, left)
    width = item_at(tokens.widths, token)
    merged = saved = touched = run = 0
    for at in positions[:_LOOK_AHEAD]:
        prefetch(symbols, at)
    for index in range(len(positions)):
        prefetch(symbols, item_at(positions, min(index + _LOOK_AHEAD, len(positions) - 1)))
        at = item_at(positions, index)
        if item_at(symbols, at) != left or item_at(symbols, at + left_width) != right:
            continue
        run = _run_of(text, at, run)
        before, after = item_at(symbols, at - 1), item_at(symbols, at + width)
        if before != GAP and before != token:  # that pair went as the previous position's right neighbour
            touched = _count_neighbour(neighbours, touched, 2 * before, item_at(text.run_weights, run))
        if after != GAP:
            touched = _count_neighbour(neighbours, touched, 2 * after + 1, item_at(text.run_weights, run))
        symbols[at + left_width] = GAP
        symbols[at] = symbols[at + width - 1] = token
        positions[merged] = at
        merged += 1
        saved += item_at(text.run_weights, run)
    for code in neighbours.touched[:touched]:  # Start loading where the search for each pair will begin.
        owner = max(int(code) >> 1, right if code & 1 else left)
        middle = (item_at(pairs.first_of, owner) + item_at(pairs.first_of, owner + 1)) >> 1
        prefetch(pairs.codes, middle)
        prefetch(pairs.counts, middle)
    for code in neighbours.touched[:touched]:
        neighbour = int(code) >> 1
        pair = _find_pair(pairs, right, neighbour) if code & 1 else _find_pair(pairs, neighbour, left)
        if pair >= 0:
            pairs.counts[pair] -= neighbours.weights[code]
        neighbours.weights[code] = neighbours.occurrences[code] = 0
    return merged, saved


@leaf
def propose(state: State, token: int) -> bool:
    """Pop the heap's first pair. If its count is current and it is allowed, make it `token` and return True."""
    _, tokens, pairs, _, heap, min_count = state
    count = heap.counts[0]
    left = heap.keys[0] >> 32
    right = heap.keys[0] & 0xFFFFFFFF
    heaps.pop(heap)
    pair = _find_pair(pairs, left, right)
    if pairs.counts[pair] != count:
        if pairs.counts[pair] >= min_count:
            heaps.push(heap, pairs.counts[pair], left << 32 | right)
        return False
    spelling = tokens.hashes[left] * tokens.scales[right] + tokens.hashes[right]
    found = _bisect_left(tokens.taken, spelling, 0, len(tokens.taken))
    if found < len(tokens.taken) and tokens.taken[found] == spelling:
        # A vocabulary maps spellings to ids, so this token would replace a special token or an older one.
        return False
    tokens.parts[token, 0], tokens.parts[token, 1] = left, right
    tokens.widths[token] = tokens.widths[left] + tokens.widths[right]
    tokens.hashes[token] = spelling
    tokens.scales[token] = tokens.scales[left] * tokens.scales[right]
    return record_size(tokens.sizes, left, right, token)


@leaf
def apply(state: State, token: int) -> int:
    """Merge the token's parts throughout the text, and return the number of tokens that this saves."""
    _, tokens, pairs, _, _, _ = state
    pair = _find_pair(pairs, item_at(tokens.parts[token], 0), item_at(tokens.parts[token], 1))
    if pair < 0:
        pairs.first_of[token + 1] = pairs.first_of[token]
        return 0
    positions = pairs.positions[pairs.starts[pair] : pairs.starts[pair + 1]]
    merged, saved = _replace(state, token, positions)
    pairs.counts[pair] = 0
    _index_token(state, token, positions[:merged])
    return saved


@leaf
def _merge(state: State, token: int, stop: int, compact_above: int, saved: Int64s) -> int:
    """Learn tokens until `stop`, or until the arrays need to grow or be compacted. Return the next token's id."""
    pairs, heap = state.pairs, state.heap
    while (
        token < stop
        and heap.size[0]
        and _has_room(state, token)
        and pairs.starts[pairs.first_of[token]] <= compact_above
    ):
        if propose(state, token):
            saved[0] += apply(state, token)
            token += 1
    return token


@leaf
def _drop_stale_positions(state: State, token_count: int) -> None:
    """Compact the positions, by dropping those at which a pair no longer stands."""
    text, tokens, pairs, _, _, min_count = state
    next_free = start = 0
    for owner in range(token_count):
        for pair in range(pairs.first_of[owner], pairs.first_of[owner + 1]):
            left, right = _left_and_right(owner, item_at(pairs.codes, pair))
            end = pairs.starts[pair + 1]
            for index in range(start, end if pairs.counts[pair] >= min_count else start):
                prefetch(text.symbols, item_at(pairs.positions, min(index + _LOOK_AHEAD, len(pairs.positions) - 1)))
                at = pairs.positions[next_free] = item_at(pairs.positions, index)
                next_free += text.symbols[at] == left and text.symbols[at + tokens.widths[left]] == right
            start, pairs.starts[pair + 1] = end, next_free
