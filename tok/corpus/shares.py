"""The groups that a mix names, and the share that each is to have."""

import difflib
import math
from collections.abc import Collection, Mapping

from tok.base.errors import OptionError, listed
from tok.base.messages import Wording, opt, quoted

Mix = Mapping[str, float] | float  # the weight of each group, or a temperature


def check_named(named: Collection[str], groups: Collection[str], option: str = "mix") -> None:
    """Refuse a name that is not one of the corpus's groups."""
    if unknown := sorted(set(named) - set(groups)):
        advice = "".join(f" Did you mean {name!r}?" for name in difflib.get_close_matches(unknown[0], groups, 1))
        if not advice and len(groups) == 1:
            advice = Wording(f" Groups are folders or files, or come from {opt('group_column')}.")
        problem = f"names {unknown[0]!r}, which is not one of the groups: {listed(sorted(groups))}."
        raise OptionError(option, f"{problem}{quoted(advice)}")


def shares_of(mix: Mapping[str, float], sizes: Mapping[str, float]) -> dict[str, float]:
    """Return the mix's weights as shares that add up to 1. `sizes` says how much training text each group has."""
    check_named(mix, sizes)
    if empty := [name for name in mix if not sizes[name]]:
        raise OptionError(
            "mix", f"names {empty[0]!r}, which has no training text. Leave it out, or lower {opt('val_frac')}."
        )
    scaled = {name: mix[name] / max(mix.values()) for name in sorted(mix)}  # so that the sum cannot overflow
    total = sum(scaled.values())
    return {name: weight / total for name, weight in scaled.items()}


def weights_of(mix: Mix, sizes: Mapping[str, float]) -> Mapping[str, float]:
    """Return the weight of each group. A temperature makes them from the groups' sizes in the whole corpus."""
    if isinstance(mix, Mapping):
        return mix
    most = max(sizes.values())
    return {name: (size / most) ** (1 / mix) for name, size in sizes.items() if size}


def shared_out(total: float, sizes: Mapping[str, int], mix: Mapping[str, float]) -> dict[str, int]:
    """Share `total` bytes among the groups that the mix names. What one is too small to take goes to the others."""
    named = sorted(filter(mix.get, sizes), key=lambda name: (sizes[name] / mix[name], name))
    portions = {}
    for place, name in enumerate(named):
        share = 1 / sum(mix[other] / mix[name] for other in named[place:])
        portions[name] = min(sizes[name], max(1, math.floor(total * share)))
        total -= portions[name]
    return portions


def left_out(mix: Collection[str] | None, groups: Collection[str]) -> list[str]:
    """Return a note on the groups that a mix does not name, if there are any."""
    unnamed = sorted(set(groups) - set(mix or groups))
    return [f"Left out of the mix: {listed(unnamed)}."] if unnamed else []
