"""The figures, and the definitions that are shown beside them."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RENYI_ALPHA = 2.5
RARE_COUNT = 100
LEAST_DOCUMENTS_FOR_INTERVAL = 20
MOST_CHARACTERS_PER_WORD = 15  # spaced scripts average 5 to 10; Chinese, Japanese and Thai, 20 and more
_LEAST_TOKENS_PER_ID = 10
_RESAMPLES, _RESAMPLES_AT_ONCE = 1000, 50

Interval = tuple[float, float]

DEFINITIONS = {
    "tokens": "How many tokens the text takes, with no special tokens added. Fewer is better.",
    "bytes_per_token": "How much text one token holds: UTF-8 bytes ÷ tokens. Higher is better.",
    "weighted_bytes_per_token": "The same, with each group at its share of the whole corpus, not of the held-out text.",
    "chars_per_token": "Characters (code points) ÷ tokens.",
    "fertility": "Tokens ÷ words between spaces. It means nothing for text that is written without spaces.",
    "lossless": (
        "Whether decoding gives the text back. "
        "Text whose accents are only joined to their letters (Unicode NFC) is normalised, not lost."
    ),
    "lossless_share": "The share of documents that decode to exactly their original bytes.",
    "unknown_rate": "The share of tokens that are the unknown token, which stands for text that cannot be spelled.",
    "renyi_efficiency": "How evenly the vocabulary is used, from 0 (one token does it all) to 1 (all equally often).",
    "utilisation": "The share of the vocabulary that occurs in this text.",
    "rare_share": (
        "The share of the vocabulary that a model would see fewer than 100 times in training. A short text "
        "overstates it, so it is withheld until the text has 10 times as many tokens as the vocabulary."
    ),
    "fragment_rate": "The share of tokens that hold only some of a character's bytes.",
    "difference": (
        "How many more (+) or fewer (−) tokens than the baseline. From 20 documents on, a 95% confidence interval "
        "follows in brackets. If it includes zero, the two are tied."
    ),
    "premium": "On parallel text, a language's tokens ÷ those of the reference language for the same lines.",
    "gini": "How unequal the languages' token counts are on parallel text. 0 means that all cost the same.",
    "overlap": "Tokens that both vocabularies have ÷ tokens that either has, compared as bytes.",
}
SPLIT_TEXTS = {"all": "all text", "train": "training text", "val": "held-out text"}
WEIGHED = "with each group weighted by its share of the corpus"
CAVEAT = "Compression is not model quality: it says what a text costs, not what a model learns from it."


def ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else 0.0


def renyi_efficiency(counts: ArrayLike, vocab_size: int) -> float:
    counts = np.asarray(counts)
    if not counts.sum() or vocab_size < 2:
        return 0.0
    return math.log2(((counts / counts.sum()) ** RENYI_ALPHA).sum()) / (1 - RENYI_ALPHA) / math.log2(vocab_size)


def gini(costs: ArrayLike) -> NDArray[np.float64]:
    """Return the Gini coefficient of costs, over the last axis."""
    ordered = np.sort(np.asarray(costs, float))
    size = ordered.shape[-1]
    return ordered @ (2 * np.arange(size) - size + 1) / (size * np.maximum(ordered.sum(axis=-1), 1))


def tokens_for_rare_share(vocab_size: int, token_budget: int) -> int:
    """Return how many tokens of text it takes to tell which tokens are rare.

    In less text most tokens go unseen, and unseen is not rare, unless one use in it already means a common token.
    """
    return min(_LEAST_TOKENS_PER_ID * vocab_size, token_budget // RARE_COUNT)


def rare_share(counts: NDArray[np.int64], vocab_size: int, token_budget: int) -> float | None:
    """Return the share of the vocabulary that a model would rarely see, or None if the text is too short to tell."""
    if counts.sum() < tokens_for_rare_share(vocab_size, token_budget):
        return None
    common = np.count_nonzero(counts * float(token_budget) >= RARE_COUNT * max(1, int(counts.sum())))
    return 1 - int(common) / vocab_size


def resampled_totals(table: NDArray[Any], seed: int, strata: NDArray[Any] | None = None) -> NDArray[np.float64] | None:
    """Return the column totals of paired bootstrap samples, in which every column gets the same rows.

    With `strata`, a number for each row, every sample has as many rows of each number as the table does.
    """
    if (rows := len(table)) < LEAST_DOCUMENTS_FOR_INTERVAL:
        return None
    first, count = 0, rows
    if strata is not None:
        order = np.argsort(strata, kind="stable")
        table, strata = table[order], strata[order]
        first, count = np.searchsorted(strata, strata), np.bincount(strata)[strata]  # type: ignore[assignment]
    random = np.random.default_rng(seed)
    values = table.astype(float)
    totals = []
    offsets = first + rows * np.arange(_RESAMPLES_AT_ONCE)[:, None]  # so that one bincount keeps the resamples apart
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(count, size=(_RESAMPLES_AT_ONCE, rows)) + offsets
        times_drawn = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        totals.append(times_drawn @ values)
    return np.concatenate(totals)


def interval(replicates: NDArray[np.float64], on_sample: float, exact: float, sampled_share: float) -> Interval:
    """Return the 95% percentile interval, scaled from a sample to all documents and centred by the exact figure."""
    low, high = exact + (np.percentile(replicates, [2.5, 97.5]) - on_sample) * math.sqrt(min(1, sampled_share))
    return float(low), float(high)
