"""Choosing a size: the compute that a model spends on one byte of text, at each vocabulary size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tok.analysis import metrics
from tok.analysis.measurement import Counts
from tok.base.errors import TokError

STEP = 128  # embedding matrices are fastest at multiples of this
UINT16_SIZE = 65536
TOLERANCE = 0.01
_TOKENS_AN_ENTRY = 100  # in less text than this, many common tokens never occur


@dataclass(frozen=True)
class Model:
    parameters: int  # apart from the vocabulary's
    width: int
    token_budget: int

    def __post_init__(self) -> None:
        if min(self.parameters, self.width, self.token_budget) < 1:
            raise TokError("The model's parameters, width and token budget must each be at least 1.")

    def cost(self, vocab_size: int, bytes_per_token: float) -> float:
        """Training FLOPs for one byte of text."""
        return 6 * (self.parameters + vocab_size * self.width) / bytes_per_token

    @property
    def published_estimate(self) -> int:
        """Tao et al. 2024, approach 2, which was fitted on English."""
        return int(3_145_728 * (self.parameters / 33_000_000) ** 0.8353974 / self.width)


@dataclass
class Advice:
    model: Model
    recommended: int  # the smallest size within 1% of the least cost
    cheapest: int
    embedding_parameters_tied: int
    embedding_parameters_untied: int
    rare_share: float
    fits_uint16: bool
    published_estimate: int
    costs: list[tuple[int, float]]
    limits: list[str]


def advise(bytes_per_token: Mapping[int, float], model: Model, histogram_at: Callable[[int], Counts]) -> Advice:
    offered = [size for size in bytes_per_token if size % STEP == 0] or list(bytes_per_token)
    costs = {size: model.cost(size, bytes_per_token[size]) for size in sorted(offered)}
    cheapest = min(costs, key=costs.__getitem__)
    recommended = next(size for size, cost in costs.items() if cost <= costs[cheapest] * (1 + TOLERANCE))
    limits = ["This measures compute per byte of this text, not the model's loss."]
    if cheapest == max(costs):
        limits.append("The least cost lies at the curve's end, so a larger vocabulary may be cheaper still.")
    elif cheapest == min(costs):
        limits.append("The least cost lies at the curve's start: this model is too small to pay for more tokens.")
    if recommended > UINT16_SIZE:
        limits.append(f"Above {UINT16_SIZE:,} entries, ids need 32 bits, which doubles the shards.")
    if (tokens := int((counts := histogram_at(recommended)).sum())) < _TOKENS_AN_ENTRY * recommended:
        limits.append(f"The rare share is overstated: it rests on only {tokens:,} tokens, and unseen ones count.")
    return Advice(
        model=model,
        recommended=recommended,
        cheapest=cheapest,
        embedding_parameters_tied=recommended * model.width,
        embedding_parameters_untied=2 * recommended * model.width,
        rare_share=metrics.rare_share(counts, recommended, model.token_budget),
        fits_uint16=recommended <= UINT16_SIZE,
        published_estimate=model.published_estimate,
        costs=list(costs.items()),
        limits=limits,
    )
