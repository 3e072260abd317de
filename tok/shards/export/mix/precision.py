"""Whether a sample of a group tells its size in tokens well enough for the shares that rest on that size."""

import math

import numpy as np

from tok.shards.runs import Run

_MOST_ERROR = 0.01 / 3  # the standard error of a share, so that it is hardly ever out by 1%
_FEWEST_DOCUMENTS = 30  # fewer do not show how much the documents differ


def shortfall(runs: list[Run], sizes: list[Run], share: float, temperature: float) -> float:
    """Return how many times as large the sample must be. `sizes` has the bytes of each document in `runs`."""
    documents = sum(run.documents for run in runs)
    if documents < _FEWEST_DOCUMENTS:
        return _FEWEST_DOCUMENTS / max(1, documents)
    error_of_share = _relative_error(runs, sizes) * share * (1 - share) / temperature
    return (error_of_share / _MOST_ERROR) ** 2


def _relative_error(runs: list[Run], sizes: list[Run]) -> float:
    """Return the standard error of the sample's tokens per byte, as a fraction of them."""
    tokens = sum(run.tokens for run in runs)
    tokens_per_byte = tokens / sum(int(run.lengths(0, run.documents).sum()) for run in sizes)
    squares = 0.0
    for run, own_sizes in zip(runs, sizes, strict=True):
        residuals = run.lengths(0, run.documents) - tokens_per_byte * own_sizes.lengths(0, run.documents)
        squares += float(np.square(residuals).sum())
    return math.sqrt(squares) / tokens
