"""Parses and formats quantities as people type and read them. k, M, G (or B) and T are powers of 1,000."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeVar

from tok.base.errors import OptionError, TokError

Value = TypeVar("Value")

_POWERS = {"": 0, "k": 3, "m": 6, "g": 9, "b": 9, "t": 12}
_QUANTITY = re.compile(r"(\d+(?:_\d+)*(?:\.\d+)?(?:e\d{1,2})?) ?(?:([kmgt])b?|(b))?", re.IGNORECASE)
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")


def without_separators(typed: str) -> str:
    """Turn 8,192 into 8192. Any other comma stays, since the one in 70,5 or 1,500M may be a decimal comma."""
    return typed.replace(",", "") if _IN_THOUSANDS.fullmatch(typed.strip()) else typed


def quantity(value: int | str) -> int:
    """Parse `32768`, `32,768`, `100M`, `7B`, `1.5GB` or `1e9`."""
    text = without_separators(str(value)).strip()
    if match := _QUANTITY.fullmatch(text.removeprefix("-")):
        suffix = (match[2] or match[3] or "").lower()
        number = Decimal(match[1]) * 10 ** _POWERS[suffix]
        if number == int(number) and number < 2**62:
            return -int(number) if text.startswith("-") else int(number)
    raise TokError(f"{value!r} is not a whole number, or is far too large. Write it like 32768, 50k, 100M or 7B.")


def byte_count(value: int | str) -> int:
    if re.search(r"[\d ]b$", str(value).strip(), re.IGNORECASE):
        raise TokError(f"{value!r} could be bytes or billions of them. Write it like 500, 500k, 500M or 500G.")
    return quantity(value)


def pairs(
    given: Iterable[str], option: str, shape: str, convert: Callable[[str], Value], *, at_first: bool = False
) -> dict[str, Value]:
    """Parse `KEY=VALUE` options. They are split at the last =, or with `at_first` at the first."""
    parsed = {}
    for item in given:
        key, equals, value = item.partition("=") if at_first else item.rpartition("=")
        if not key or not equals or key in parsed:
            raise OptionError(option, f"takes {shape}, each name once, and {item!r} is not that.")
        try:
            parsed[key] = convert(value)
        except ValueError:
            number = "a whole number" if convert is int else "a number such as 70 or 70.5"
            raise OptionError(option, f"needs {number} for {key!r}, not {value!r}.") from None
    return parsed


def short(number: float, unit: str = "") -> str:
    """Format a count as 1.23M or 7B, or with a unit as 1.23 MB or 7 GB."""
    for prefix in ("", "k", "M", "G" if unit else "B", "T"):
        if number < 999.5 or prefix == "T":
            break
        number /= 1000
    return f"{number:.3g}{' ' if unit else ''}{prefix}{unit}"


def typed_bytes(number: int) -> str:
    """Format a number of bytes as an option takes it, such as 2G."""
    return short(number, "B").removesuffix("B").replace(" ", "")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def percent(share: float) -> str:
    """Format a share so that only none is 0% and only all is 100%, since rounding must not hide a loss."""
    if 0 < share < 0.0001:
        return "under 0.01%"
    if 0.9999 < share < 1:
        return "over 99.99%"
    return f"{share:.2%}"


def signed_percent(difference: float) -> str:
    """Format a difference as +1.2% or -1.2%. One that rounds to zero has no sign."""
    return f"{difference:+.1%}" if round(difference * 100, 1) else "0.0%"


def change(before: int, after: int) -> str:
    return signed_percent(after / max(1, before) - 1)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
