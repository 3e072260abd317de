"""Declarations and parsers that several option groups use."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

from tok.base import limits
from tok.base.errors import OptionError
from tok.base.units import quantity
from tok.options.declaration import option

PATTERN_HELP = (
    "How text is split into pre-tokens, roughly words, which no token crosses: "
    "gpt2, llama3, cl100k, qwen2, qwen35, nanochat, o200k or a regular expression."
)


def count_option(help: str, default: Any = None, minimum: int = 1, **details: Any) -> Any:
    """Declare a whole number that may be written like 50k or 7B."""
    details = {"parse": quantity, "metavar": "N", **details}
    return option(default, help, minimum=minimum, **details)


def corpus_name(given: Any) -> Any:
    """Name a path or a `Corpus`. A request keeps the `Corpus` itself beside the option."""
    return ", ".join(given.description) if hasattr(given, "description") else os.fspath(given)


def allow_special_option() -> Any:
    return option(
        False,
        "Give text such as <|endoftext|> its special id. Otherwise it is plain text.",
        label="Match special tokens",
    )


def seq_len_option() -> Any:
    help = "Your model's context length. Shows what it would truncate, and how much would be padding."
    return count_option(help, label="Sequence length", limit=limits.SEQ_LEN)


def mix_option(help: str) -> Any:
    return option(None, f"{help} A group that is not named is left out.", label="Shares", metavar="GROUP=NUMBER")


def check_mix(mix: Mapping[str, float] | None) -> None:
    if mix is not None and not mix:
        raise OptionError("mix", "names no group. Give at least one a share.")
    for group, weight in (mix or {}).items():
        if not 0 < weight < math.inf:
            raise OptionError("mix", f"gives {group!r} the weight {weight:g}, which is not a positive number.")


def quantities(typed: Any) -> Any:
    """Parse a list of whole numbers, or a string that has commas between them."""
    items = typed.split(",") if isinstance(typed, str) else typed
    return [quantity(item) for item in items] if isinstance(items, Iterable) else items
