"""Whether a sample of a group tells its size in tokens well enough for the shares that rest on that size."""

import math

import numpy as np

from tok.shards.runs import Run

_MOST_ERROR = 0.01 / 3  # the standard error of a share, so that it is hardly ever out by 1%
_FEWEST_DOCUMENTS = 30  # fewer do not show how much the documents differ


def shortfall(runs: list[Run], share: float, temperature: float) -> float:
    """Return how many times as large the sample must be."""
    documents = sum(run.documents for run in runs)
    if documents < _FEWEST_DOCUMENTS:
        return _FEWEST_DOCUMENTS / max(1, documents)
    error_of_share = _relative_error(runs) * share * (1 - share) / temperature
    return (error_of_share / _MOST_ERROR) ** 2


def _relative_error(runs: list[Run]) -> float:
    """Return the standard error of the sample's tokens per byte, as a fraction of them."""
    tokens = sum(run.tokens for run in runs)
    tokens_per_byte = tokens / sum(int(run.read("text_bytes").sum()) for run in runs)
    squares = 0.0
    for run in runs:
        residuals = run.read("lengths") - tokens_per_byte * run.read("text_bytes")
        squares += float(np.square(residuals).sum())
    return math.sqrt(squares) / tokens
