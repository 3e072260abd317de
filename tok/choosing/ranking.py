"""Ranking the measured candidates by what they cost a model, and picking one."""

from collections.abc import Sequence

from tok.analysis.compare.result import Figures
from tok.analysis.sweep.size_advice import TOLERANCE, Model
from tok.choosing.result import Candidate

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
    """Of the candidates that tie, pick one that is clearly the fairest, then by fewest drawbacks, then by cost."""
    tied = [each for each in candidates if each.ties_with_cheapest]
    fairest = max(map(worst_group_figure, tied))
    fair = [each for each in tied if worst_group_figure(each) * CLEARLY_FAIRER > fairest]
    return min(fair, key=lambda each: (len(each.gives_up), each.cost))


def worst_group_figure(candidate: Candidate) -> float:
    """Return the bytes per token of the group that compresses worst."""
    return candidate.groups[candidate.worst_group]
