"""The held-out share as forms have it."""

from contextlib import suppress
from typing import NamedTuple

from tok.base.errors import OptionError
from tok.base.units import short
from tok.corpus.split.default_rule import ENOUGH_BYTES
from tok.corpus.split.rules import Split
from tok.options.groups import USUAL_VAL_FRAC

_MOST = 90
_CLOSE_ENOUGH = 0.25  # of the share that was asked for


class Percentage(NamedTuple):
    typed: str
    usual: float  # the share that a command would take if it were given none

    def share(self) -> float | None:
        """None only where saying nothing means the same."""
        if self.typed == as_percentage(self.usual):
            return None if self.usual == USUAL_VAL_FRAC else self.usual
        with suppress(ValueError):
            if 0 <= (number := float(self.typed.strip().removesuffix("%").replace(",", "."))) <= _MOST:
                return round(number / 100, 12)
        raise OptionError("val_frac", f"is a number from 0 to {_MOST}, not {self.typed!r}.")


def why_another_share(split: Split, held_out: int, training: int) -> str | None:
    """Give the true share and the reason for it, where it is far from the one asked for. Sizes are in any one unit."""
    share = held_out / max(1, held_out + training)
    if abs(share - split.val_frac) <= _CLOSE_ENOUGH * split.val_frac:
        return None
    if split.by == "group" and share > split.val_frac:
        enough = short(ENOUGH_BYTES, "B")
        reason = f"to have enough to measure, each group (such as a language) gives about {enough}, at most a tenth"
    elif split.by == "tail":
        reason = "each document is cut at the nearest line end or space"
    else:
        reason = "whole documents are held out, and chance decides which"
    return f"{100 * share:.2g}% of the text is held out, not {as_percentage(split.val_frac)}%: {reason}."


def as_percentage(share: float) -> str:
    return f"{100 * share:g}"
