"""How far a candidate's figure might move if other documents had been held out."""

import numpy as np

from tok.analysis.measure import metrics
from tok.analysis.measure.measurement import Measurement


def margin_of_error(measured: Measurement, seed: int) -> float | None:
    """Return half the 95% interval of bytes per token over other held-out documents, relative to the figure."""
    sample, weights = measured.sample, measured.weights
    groups = sample["group"] if weights else np.zeros(len(sample), int)
    # A group's share is fixed, so a document counts only by how far its tokens are from what is usual in its group.
    tokens_per_byte = np.bincount(groups, sample["tokens"])[groups] / np.bincount(groups, sample["bytes"])[groups]
    table = np.column_stack([sample["bytes"] * tokens_per_byte, sample["tokens"]])
    if weights:
        table *= np.array([weights[name] for name in measured.groups])[groups, None]
    totals = metrics.resampled_totals(table, seed, groups)
    if totals is None:
        return None
    figures = totals[:, 0] / totals[:, 1]
    low, high = metrics.interval(figures / figures.mean(), 1, 1, len(sample) / measured.total("documents"))
    return (high - low) / 2
