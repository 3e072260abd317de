"""Quantities as people type and read them. k, M, G and T are powers of 1,000."""

import re
from decimal import Decimal

from tok.base.errors import TokError

_POWERS = {"": 0, "k": 3, "m": 6, "g": 9, "t": 12}
_QUANTITY = re.compile(r"(\d+(?:_\d+)*(?:\.\d+)?(?:e\d{1,2})?) ?(?:([kmgt])b?)?", re.IGNORECASE)


def quantity(value: int | str) -> int:
    """Read `32768`, `100M`, `1.5GB` or `1e9`."""
    if not isinstance(value, str):
        return int(value)
    if match := _QUANTITY.fullmatch(value.strip()):
        number = Decimal(match[1]) * 10 ** _POWERS[(match[2] or "").lower()]
        if number == int(number):
            return int(number)
    raise TokError(f"{value!r} is not a whole quantity. Write it like 32768, 50k, 100M or 1.5G.")


def short(number: float, unit: str = "") -> str:
    """1.23M, or with a unit, 1.23 MB."""
    for prefix in ("", "k", "M", "G", "T"):
        if number < 999.5 or prefix == "T":
            break
        number /= 1000
    return f"{number:.3g}{' ' if unit else ''}{prefix}{unit}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
