"""Ranking the measured candidates by what they cost a model, and picking one."""

from collections.abc import Callable, Sequence

from tok.analysis.compare.result import Figures
from tok.analysis.sweep.size_advice import TOLERANCE, Model
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.choosing.result import Candidate
from tok.options.choosing import RUNTIMES

Narrowing = Callable[[list[Candidate]], list[Candidate]]

CLEARLY_FAIRER = 1.05  # to break a tie, a candidate's worst group must get this many times the bytes per token


def usual_width(parameters: int) -> int:
    """Estimate a model's hidden size, in steps of 64.

    The estimate is a power law through GPT-2 small (85M parameters, 768) and Llama 2 7B (6.5B, 4096).
    """
    return max(1, round(12 * (parameters / 85e6) ** 0.386)) * 64


def best_size(curve: Sequence[tuple[int, float]], model: Model) -> int:
    """Return the cheapest size. A smaller one that costs a little more would blur the comparison of candidates."""
    return min(curve, key=lambda point: model.cost(*point))[0]


def cheapest(candidates: Sequence[Candidate]) -> Candidate:
    return min((each for each in candidates if not each.why_excluded), key=lambda each: each.cost)


def mark_ties(candidates: Sequence[Candidate], against_cheapest: Sequence[Figures]) -> None:
    """Mark the candidates whose cost is within 1% of the lowest, or within what other held-out text could change."""
    best = cheapest(candidates)
    for each, figures in zip(candidates, against_cheapest, strict=True):
        lowest_difference = (figures.difference_interval or [figures.difference])[0]
        ratio = each.cost / best.cost
        is_within_tolerance = ratio <= 1 + TOLERANCE
        is_within_chance = ratio * (1 + lowest_difference) <= 1 + figures.difference
        each.ties_with_cheapest = (is_within_tolerance or is_within_chance) and not each.why_excluded


def pick(candidates: Sequence[Candidate]) -> Candidate:
    """Narrow the candidates that tie by each of TIE_BREAKS in turn, and take the cheapest of those that are left."""
    tied = [each for each in candidates if each.ties_with_cheapest]
    for narrow in TIE_BREAKS.values():
        tied = narrow(tied)
    return cheapest(tied)


def deciding_fact(candidates: Sequence[Candidate]) -> str:
    """Say what lets `pick` prefer its candidate to the last of the others that tie."""
    tied = [each for each in candidates if each.ties_with_cheapest]
    for fact, narrow in TIE_BREAKS.items():
        tied = narrow(tied)
        if len(tied) == 1:
            return fact
    return "is slightly cheaper than any that is as good in other ways"


def worst_group_figure(candidate: Candidate) -> float:
    """Return the bytes per token of the group that compresses worst."""
    return candidate.groups[candidate.worst_group]


def _fairest(tied: list[Candidate]) -> list[Candidate]:
    best = max(map(worst_group_figure, tied))
    return [each for each in tied if worst_group_figure(each) * CLEARLY_FAIRER > best]


def _those_that(holds: Callable[[Candidate], object]) -> Narrowing:
    """Return a tie-break that keeps the candidates of which a fact holds, or all if it holds of none."""
    return lambda tied: list(filter(holds, tied)) or tied


def _fewest_failed_runtimes(tied: list[Candidate]) -> list[Candidate]:
    counts = [len(each.fails.keys() & RUNTIMES) for each in tied]
    return [each for each, count in zip(tied, counts, strict=True) if count == min(counts)]


TIE_BREAKS: dict[str, Narrowing] = {
    "does better on the group that compresses worst": _fairest,
    "was trained on this text": _those_that(lambda each: each.method),
    "runs in more runtimes": _fewest_failed_runtimes,
    "keeps combining marks in their words": _those_that(lambda each: "marks" not in each.fails),
    "splits numbers evenly": _those_that(lambda each: "digits" not in each.fails),
    "has ids that fit 16 bits": _those_that(lambda each: each.vocab_size <= UINT16_VOCAB_SIZE),
    "is plain BPE": _those_that(lambda each: each.method == "bpe"),
}
