"""How much each group's text counts in training, from --weight or --mix."""

from collections.abc import Mapping

from tok.base import progress
from tok.base.errors import OptionError
from tok.corpus.shares import left_out, shares_of
from tok.pipeline.corpus_stats import CorpusStats

WEIGHT_UNIT = 1000  # weights are kept in thousandths, so that counts stay whole numbers


def given_weights(weights: Mapping[str, float]) -> dict[str, int]:
    """Check the weights that the user gave, and return them in thousandths."""
    for group, weight in weights.items():
        if not (weight == 0 or 1 / WEIGHT_UNIT <= weight <= 10_000):
            raise OptionError("weight", f"of {group!r} must be 0, or from 0.001 to 10,000, not {weight}.")
    return {group: round(weight * WEIGHT_UNIT) for group, weight in weights.items()}


def training_sizes(stats: CorpusStats) -> dict[str, int]:
    """Return the bytes of training text in each group."""
    return {name: size - stats.held_out_bytes[name] for name, size in stats.group_bytes.items()}


def weights_for_mix(mix: Mapping[str, float], stats: CorpusStats, copied_bytes: Mapping[str, int]) -> dict[str, int]:
    """Return the weights, in thousandths, that give each group its share of the training bytes, less its copies."""
    sizes = {name: size - copied_bytes.get(name, 0) for name, size in training_sizes(stats).items()}
    weights = {name: share / sizes[name] for name, share in shares_of(mix, sizes).items()}
    lowest = min(weights.values())
    if max(weights.values()) > 100_000 * lowest:
        raise OptionError("mix", "would count one group's text over 100,000 times as much as another's. Even it out.")
    # The total of bytes stays as it is, unless a weight would then be too small to keep in thousandths.
    scale = max(sum(sizes[name] for name in mix), 0.1 / lowest)
    for note in left_out(mix, sizes):
        progress.note(note)
    return {name: round(weight * scale * WEIGHT_UNIT) for name, weight in weights.items()}
