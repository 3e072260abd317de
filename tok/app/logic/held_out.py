"""Converts between the held-out share and the percentage that forms show, and explains a share that differs."""

from contextlib import suppress
from typing import NamedTuple

from tok.base.errors import OptionError
from tok.base.units import short
from tok.corpus.split.default_rule import ENOUGH_BYTES
from tok.corpus.split.rules import Split
from tok.options.split import USUAL_VAL_FRAC

_MAX_PERCENT = 90
_TOLERANCE = 0.25  # This is relative to the share that was asked for.


class Percentage(NamedTuple):
    """The held-out percentage as it was typed into a form."""

    typed: str
    usual: float  # A command that is given no share takes this one.

    def share(self) -> float | None:
        """Return the share, or None if leaving the option out means the same."""
        if self.typed == as_percentage(self.usual):
            return None if self.usual == USUAL_VAL_FRAC else self.usual
        with suppress(ValueError):
            number = float(self.typed.strip().removesuffix("%").replace(",", "."))
            if 0 <= number <= _MAX_PERCENT:
                return round(number / 100, 12)
        raise OptionError("val_frac", f"is a number from 0 to {_MAX_PERCENT}, not {self.typed!r}.")


def why_another_share(split: Split, held_out: int, training: int) -> str | None:
    """Give the true share and the reason for it, where it is far from the one asked for. Sizes are in any one unit."""
    share = held_out / max(1, held_out + training)
    if abs(share - split.val_frac) <= _TOLERANCE * split.val_frac:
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
