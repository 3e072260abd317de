"""The solver's kernels. A pre-token is a graph whose nodes lie between its bytes, and a split is a path through it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Int32s, Int64s, inlined, item_at, leaf, put
from tok.training.optimum.candidates import LONGEST_PRETOKEN, Edges

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

_BYTE = -1  # in place of an edge's number, for a single byte


class Path(NamedTuple):
    """Room for the cheapest path from each byte of a pre-token to its end: the cost, and the first edge."""

    costs: Floats
    edges: Int32s

    @classmethod
    def empty(cls) -> "Path":
        return cls(np.empty(LONGEST_PRETOKEN + 1), np.empty(LONGEST_PRETOKEN + 1, np.int32))


@inlined
def _find_cheapest(edges: Edges, prices: Singles, start: int, length: int, path: Path) -> float:
    """Return the cost of a pre-token's cheapest path, where a byte costs 1, and an edge 1 and its price."""
    rest = 0.0
    put(path.costs, length, rest)
    for at in range(length - 1, -1, -1):
        best = _BYTE
        for edge in range(item_at(edges.first, start + at), item_at(edges.first, start + at + 1)):
            cost = prices[np.uint32(edge)] + path.costs[np.uint32(at + item_at(edges.lengths, edge))]
            best = edge if cost < rest else best
            rest = min(cost, rest)
        rest += 1.0
        put(path.costs, at, rest)
        put(path.edges, at, best)
    return rest


@leaf
def reprice(
    edges: Edges, bounds: Int64s, counts: Int64s, steps: Floats, selection: Singles, path: Path, prices: Singles,
    revenues: Floats,
) -> float:  # fmt: skip
    """Take one step for some pre-tokens, and return the cost of their cheapest paths before it.

    An edge's price rises if the path uses it, and falls as far as its candidate is selected. The new prices, each
    times its pre-token's count, are added to the candidates' `revenues`.
    """
    total = 0.0
    for number in range(len(counts)):
        start, end = bounds[number], bounds[number + 1]
        count = float(counts[number])
        step = np.float32(steps[number])
        total += count * _find_cheapest(edges, prices, start, end - start, path)
        at = 0
        while at < end - start:
            edge = item_at(path.edges, at)
            if edge == _BYTE:
                at += 1
            else:
                prices[edge] += step
                at += item_at(edges.lengths, edge)
        for edge in range(item_at(edges.first, start), item_at(edges.first, end)):
            candidate = np.uint32(item_at(edges.candidates, edge))
            price = max(np.float32(0), prices[np.uint32(edge)] - step * selection[candidate])
            put(prices, edge, price)
            revenues[candidate] += count * price
    return total


@leaf
def select(targets: Floats, rates: Floats, threshold: float, selection: Singles) -> tuple[float, float]:
    """Set each selection to its target less its rate times the threshold, within 0 and 1.

    Return their sum, and how fast that falls as the threshold rises.
    """
    total = slope = 0.0
    for candidate in range(len(targets)):
        wanted = targets[candidate] - rates[candidate] * threshold
        allowed = min(1.0, max(0.0, wanted))
        selection[candidate] = allowed
        total += allowed
        slope += rates[candidate] if allowed == wanted else 0.0
    return total, slope


@leaf
def add_by_candidate(edges: Edges, bounds: Int64s, weights: Floats, totals: Floats) -> None:
    """Add, for each edge, the weight of its pre-token to the total of its candidate."""
    for number in range(len(weights)):
        for edge in range(edges.first[bounds[number]], edges.first[bounds[number + 1]]):
            totals[edges.candidates[edge]] += weights[number]
