"""The held-out share as forms have it."""

from contextlib import suppress
from typing import NamedTuple

from tok.base.errors import OptionError
from tok.options.groups import USUAL_VAL_FRAC

_MOST = 90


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


def as_percentage(share: float) -> str:
    return f"{100 * share:g}"
