"""Split patterns that cut words at combining marks, such as the vowel signs of Hindi and Thai, and widening them."""

from collections.abc import Iterable
from itertools import groupby

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs

ALL_MARKS = r"\p{M}"


def cuts_at(backend: Backend, mark: str) -> bool:
    """Say whether the tokenizer's pattern cuts a word where it has this mark."""
    return len(backend.pretokens(f"x{mark}x") or ()) > 1


def as_ranges(marks: Iterable[str]) -> str:
    """Return the inside of a character class that matches these marks."""
    runs = groupby(enumerate(sorted(marks)), key=lambda item: ord(item[1]) - item[0])
    spans = ([mark for _, mark in run] for _, run in runs)
    return "".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else span[0] for span in spans)


def with_marks_as_letters(backend: Backend, marks: str = ALL_MARKS) -> TokenizersBackend | None:
    """Make the change that leads from Qwen2's pattern to Qwen3.5's, or return None if it does not fit this tokenizer.

    `marks` is the inside of a character class.
    """
    if not isinstance(backend, TokenizersBackend):
        return None
    splits, adds_space = specs.splits_of(backend.spec) or ([], False)
    widened = [_widened(split, marks) if isinstance(split, str) else split for split in splits]
    if widened == splits or adds_space:  # After a step of its own for the pattern, every word would get the space.
        return None
    steps = [
        building.split_step(each, "Isolated") if isinstance(each, str) else specs.SPLIT_EACH_DIGIT for each in widened
    ]
    *_, last = specs.steps(backend.spec["pre_tokenizer"])
    pre_tokenizer = building.sequence("pretokenizers", [*steps, last | {"use_regex": False}])
    return TokenizersBackend.of(backend.spec | {"pre_tokenizer": pre_tokenizer})


def _widened(expression: str, marks: str) -> str:
    with_letters = expression.replace(r"\p{L}+", rf"[\p{{L}}{marks}]+")
    if with_letters == expression:
        return expression
    return with_letters.replace(r"[^\s\p{L}\p{N}]", rf"[^\s\p{{L}}{marks}\p{{N}}]")
