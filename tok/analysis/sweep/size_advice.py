"""Advising a vocabulary size, by the compute that a model spends on one byte of text at each size."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tok.analysis.measure import metrics
from tok.analysis.measure.measurement import Counts
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.messages import Wording, opt
from tok.base.units import short

STEP = 128  # embedding matrices are fastest at multiples of this
TOLERANCE = 0.01
LEAST_BYTES = 8_000  # on less, chance moves the curve by more than the tolerance
BYTES_PER_LEARNED_TOKEN = 200  # below this much text for each token, a corpus runs out of pairs
_TEXT_TOKENS_PER_ID = 100  # with fewer than this for each id, many common tokens never occur


@dataclass(frozen=True)
class Model:
    """The language model that a vocabulary is sized for."""

    parameters: int  # apart from the vocabulary's
    width: int
    token_budget: int

    def cost(self, vocab_size: int, bytes_per_token: float) -> float:
        """Return the training FLOPs for one byte of text."""
        return 6 * (self.parameters + vocab_size * self.width) / bytes_per_token

    @property
    def published_estimate(self) -> int:
        """The best size by approach 2 of Tao et al. 2024, which was fitted on English."""
        return int(3_145_728 * (self.parameters / 33_000_000) ** 0.8353974 / self.width)


@dataclass
class Advice:
    """The advised size. If the curve supports none, `withheld` says why, and the figures of that size are None."""

    model: Model
    cheapest: int
    published_estimate: int
    costs: list[tuple[int, float]]
    limits: list[str]
    recommended: int | None = None  # the smallest size within 1% of the least cost
    embedding_parameters_tied: int | None = None
    embedding_parameters_untied: int | None = None
    rare_share: float | None = None
    fits_uint16: bool | None = None
    withheld: str | None = None


def advise(
    bytes_per_token: Mapping[int, float], text_bytes: int, model: Model, histogram_at: Callable[[int], Counts]
) -> Advice:
    """Recommend the smallest size that costs within 1% of the cheapest, and say what the advice cannot tell."""
    offered = [size for size in bytes_per_token if size % STEP == 0] or list(bytes_per_token)
    costs = {size: model.cost(size, bytes_per_token[size]) for size in sorted(offered)}
    cheapest = min(costs, key=costs.__getitem__)
    limits = ["This measures compute per byte of this text, not the model's loss."]
    advice = Advice(model, cheapest, model.published_estimate, list(costs.items()), limits)
    advice.withheld = _why_withheld(text_bytes, cheapest, max(costs))
    if advice.withheld:
        return advice
    size = next(size for size, cost in costs.items() if cost <= costs[cheapest] * (1 + TOLERANCE))
    counts = histogram_at(size)
    advice.recommended = size
    advice.fits_uint16 = size <= UINT16_VOCAB_SIZE
    advice.embedding_parameters_tied = size * model.width
    advice.embedding_parameters_untied = 2 * size * model.width
    advice.rare_share = metrics.rare_share(counts, size, model.token_budget)
    tokens = int(counts.sum())
    if cheapest == min(costs):
        limits.append("The smallest size is the cheapest: this model is too small to gain from a larger vocabulary.")
    if not advice.fits_uint16:
        limits.append(f"Above {UINT16_VOCAB_SIZE:,} tokens, ids need 32 bits, which doubles the size of shards.")
    if advice.rare_share is None:
        needed = metrics.tokens_for_rare_share(size, model.token_budget)
        limits.append(f"Rare tokens are not counted: that needs {needed:,} tokens of text, and this has {tokens:,}.")
    elif tokens < _TEXT_TOKENS_PER_ID * size:
        limits.append(f"The share of rare tokens is overstated: a text of only {tokens:,} tokens misses many.")
    return advice


def _why_withheld(text_bytes: int, cheapest: int, largest: int) -> str | None:
    if text_bytes < LEAST_BYTES:
        return Wording(
            f"No size is advised from {short(text_bytes, 'B')} of text: it needs at least {short(LEAST_BYTES, 'B')}. "
            f"Use a larger corpus, or train with a larger {opt('val_frac')}."
        )
    if cheapest == largest:
        needed = short(BYTES_PER_LEARNED_TOKEN * 2 * largest, "B")
        return (
            f"No size is advised: the compute to train a model still falls at the largest size, {largest:,}. Train a "
            f"vocabulary of twice that or more, which needs at least {needed} of text, and measure its sizes."
        )
    return None
