"""Choosing the `room` tokens that spell a text in the fewest, as the linear program of ConvexTok relaxes that problem.

Let each occurrence of a candidate have a price, and call the sum of its prices the candidate's revenue. With any
vocabulary, the text's tokens are what its splits cost at 1 plus the price for each token, less the prices paid. The
first is at least the cost of the cheapest splits, and the second at most the `room` largest revenues. So their
difference is a lower bound whatever the prices are, and the solver only makes it tighter.

It raises the prices of the occurrences that are used, and lowers those of the candidates that are selected. A
selection is between 0 and 1, and grows while its candidate's revenue is above a threshold.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.kernels.jit import Int64s
from tok.training.optimum import paths
from tok.training.optimum.candidates import Candidates, Text, list_candidates
from tok.training.optimum.paths import Floats, Path

# These were tuned on the benchmark corpus. They decide how tight the bound is, and never whether it holds.
_BYTES_PER_THRESHOLD = 16  # for each token of room
_TRIAL_STEPS = 10
_FIRST_STEP_SIZE = 1.5
_LAST_STEP_SIZE = 0.025
_SELECTION_RATE = 0.15
_LOOK_AHEAD = 3  # Following the revenues' trend damps the swings between prices and selections.
_RECENCY = 6  # The mean selection weighs a new step this many times as much as a plain mean would.
_MOST_NEWTON_STEPS = 12
_ROOM_TOLERANCE = 0.001  # relative

_SLICES = 4  # Their bounds do not depend on the number of threads, so neither does the rounding.
_EDGES_FOR_THREADS = 200_000
_ROUNDING_ERROR = 1e-9  # relative, and far above that of the sums


@dataclass(frozen=True)
class Proof:
    """What one set of prices shows, for a vocabulary of any size."""

    cost: float  # of the cheapest splits
    revenues: Floats  # those above the floor
    floor: float  # No other substring has a revenue above this, whether it was listed or not.

    def min_tokens(self, rooms: Int64s) -> Int64s:
        largest_sums = np.append(0, np.cumsum(np.sort(self.revenues)[::-1]))
        listed = np.minimum(rooms, len(self.revenues))
        paid = largest_sums[listed] + (rooms - listed) * self.floor
        return np.ceil(self.cost * (1 - _ROUNDING_ERROR) - paid).astype(np.int64)


class Solver:
    def __init__(self, candidates: Candidates, room: int, threshold: float, threads: int) -> None:
        """Start from a guess at the threshold, which is what one more token of room would save."""
        self.candidates = candidates
        self.room = room
        self.threshold = threshold
        self.steps_taken = 0
        self.mean_selection = np.zeros(len(candidates))  # The later steps weigh more.
        self.proof = Proof(0, np.zeros(0), candidates.floor)  # the best so far
        self._best_bound = 0.0
        self._selection = np.zeros(len(candidates), np.float32)

        text, edges = candidates.text, candidates.edges
        # A pre-token whose candidates are not all listed may be one token, for all that is known.
        self._counts = text.counts * candidates.is_complete
        self._incomplete = int(text.counts.sum() - self._counts.sum())
        # A frequent pre-token takes small steps, or each would move its candidates' revenues far past the threshold.
        self._step_sizes: Floats = threshold / (threshold + text.counts)
        self._sensitivities = self._sums_by_candidate(self._step_sizes * text.counts)
        # Each candidate starts with the threshold as its revenue, spread evenly over its uses.
        first_prices = np.minimum(threshold / candidates.uses, candidates.lengths - 1).astype(np.float32)
        self._prices = first_prices[edges.candidates]
        self._revenues = first_prices * self._sums_by_candidate(self._counts.astype(float))

        slices = _SLICES if len(self._prices) > _EDGES_FOR_THREADS else 1
        cuts = np.searchsorted(edges.first[text.bounds], np.linspace(0, len(self._prices), slices + 1)[1:-1])
        self._slices = list(pairwise([0, *cuts.tolist(), len(text.counts)]))
        self._threads = min(threads, slices)

    def run(self, steps: int) -> None:
        """Take this many steps, which get smaller and smaller."""
        for done, step_size in enumerate(np.geomspace(_FIRST_STEP_SIZE, _LAST_STEP_SIZE, steps)):
            progress.report(f"Searching for the best {self.room:,} tokens", done, steps)
            self.step(step_size)

    def ranking(self) -> Int64s:
        """Return the candidates' numbers, the most selected first, and among equals the most frequent."""
        return np.lexsort((-self.candidates.uses, -self.mean_selection))

    def step(self, step_size: float, decisiveness: float = 0) -> None:
        """Move the prices, and then the selections. `decisiveness` drives each selection to the nearer of 0 and 1."""
        cost, revenues = self._reprice(step_size)
        self._keep_if_better(cost)
        expected = revenues + _LOOK_AHEAD * (revenues - self._revenues)
        if decisiveness:
            expected += decisiveness * self.threshold * (2 * self.mean_selection - 1)
        rates = _SELECTION_RATE / step_size / self._sensitivities
        self._fill_room(self._selection + rates * expected, rates)
        self._revenues = revenues
        self.steps_taken += 1
        self.mean_selection += (self._selection - self.mean_selection) * min(1, _RECENCY / self.steps_taken)

    def _reprice(self, step_size: float) -> tuple[float, Floats]:
        """Return the cost of the cheapest splits at the old prices, and the revenues at the new ones."""
        edges, bounds = self.candidates.edges, self.candidates.text.bounds

        def reprice_slice(span: tuple[int, int]) -> tuple[float, Floats]:
            first, last = span
            revenues = np.zeros(len(self.candidates))
            pretokens = bounds[first : last + 1], self._counts[first:last], step_size * self._step_sizes[first:last]
            return paths.reprice(edges, *pretokens, self._selection, Path.empty(), self._prices, revenues), revenues

        costs, revenues = zip(*ordered_map(reprice_slice, self._slices, self._threads), strict=True)
        return self._incomplete + sum(costs), sum(revenues[1:], revenues[0])

    def _keep_if_better(self, cost: float) -> None:
        floor = self.candidates.floor
        threshold = max(floor, self.threshold)
        bound = cost - self.room * threshold - np.maximum(self._revenues - threshold, 0).sum()
        if bound > self._best_bound:
            self._best_bound = bound
            self.proof = Proof(cost, self._revenues[self._revenues > floor], floor)

    def _fill_room(self, targets: Floats, rates: Floats) -> None:
        """Find the threshold at which the selections add up to the room, by Newton's method within a bracket."""
        low, high = 0.0, np.inf
        for _ in range(_MOST_NEWTON_STEPS):
            total, slope = paths.select(targets, rates, self.threshold, self._selection)
            excess = total - self.room
            if abs(excess) <= _ROOM_TOLERANCE * self.room:
                return
            low, high = (self.threshold, high) if excess > 0 else (low, self.threshold)
            proposed = self.threshold + excess / slope if slope else low
            self.threshold = proposed if low < proposed < high else min(2 * low + 1, (low + high) / 2)

    def _sums_by_candidate(self, weights: Floats) -> Floats:
        totals = np.zeros(len(self.candidates))
        paths.add_by_candidate(self.candidates.edges, self.candidates.text.bounds, weights, totals)
        return totals


def started_solver(text: Text, room: int, threads: int, *, for_training: bool = False, min_uses: int = 1) -> Solver:
    """Start a solver on as few candidates as will do: those that may save a good part of the threshold."""
    threshold = max(1.0, text.total_bytes / (_BYTES_PER_THRESHOLD * max(1, room)))
    while True:
        floor = threshold // 2
        progress.report("Listing substrings")
        solver = Solver(
            list_candidates(text, floor, for_training=for_training, min_uses=min_uses), room, threshold, threads
        )
        for _ in range(_TRIAL_STEPS):
            solver.step(_FIRST_STEP_SIZE)
        if floor < min_uses or solver.threshold >= floor:
            return solver
        threshold = max(1.0, threshold / 8, solver.threshold)
        del solver  # The next one needs its memory.
