"""The named split patterns, their variants, and which of them have a compiled scanner."""

import re
from collections.abc import Iterable

from tok.base.errors import TokError, listed
from tok.pretokens.regex_checks import find_matching, unportable

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def _llama(number: str, *, with_marks: bool = False) -> str:
    """Return Llama 3's pattern with another way to match numbers, and perhaps with combining marks as letters."""
    letter = r"[\p{L}\p{M}]" if with_marks else r"\p{L}"
    punctuation = r"[^\s\p{L}\p{M}\p{N}]" if with_marks else r"[^\s\p{L}\p{N}]"
    return rf"{_CONTRACTION}|{_PREFIX}{letter}+|{number}| ?{punctuation}+[\r\n]*|{_SPACES}"


# tokenizers 1.0 has fast paths for most of these spellings, to the letter.
NAMED = {
    "o200k": (
        f"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTION}?|"
        r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _SPACES
    ),
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "cl100k": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+|"
        r"\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "llama3": _llama(r"\p{N}{1,3}"),
    "qwen2": _llama(r"\p{N}"),
    "qwen35": _llama(r"\p{N}", with_marks=True),
    "nanochat": _llama(r"\p{N}\p{N}?"),  # not {1,2}: the fast path of tokenizers 1.0 miscounts non-ASCII digits
}

# For --digits. Only the first digit of a number looks ahead to its end, so that a long one takes linear time.
DIGIT_RUNS = {
    "1": r"\p{N}",
    "2": r"\p{N}\p{N}?",
    "3": r"\p{N}{1,3}",
    "3-right": r"(?:(?<=\p{N})\p{N}{3}|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N})))",
}
_DIGIT_RUN = re.compile(r"\\p\{N\}[^|\]]*(?=\|)")
WITH_DIGITS = {
    (name, digits): run.join(_DIGIT_RUN.split(expression))
    for name, expression in NAMED.items()
    for digits, run in DIGIT_RUNS.items()
}


def of_phrases(expression: str) -> str:
    """Return SuperBPE's second pattern, which splits only at numbers and at runs of punctuation or spaces.

    The paper's pattern counts combining marks as punctuation, which splits Hindi and Thai words wherever two of them
    stand together.
    """
    number = next((each for each in NUMBERS.values() if f"|{each}|" in f"|{expression}|"), DIGIT_RUNS["3"])
    return number + r"| ?[^\s\p{L}\p{M}\p{N}]{2,}[\r\n/]*| +(?!\S)"


def phrase_scanner_name(digits: str, has_space: bool) -> str:
    return f"phrases/{digits}/led" if has_space else f"phrases/{digits}"


# The ways in which the named patterns match a number, by its digits and by whether a space may come before it.
NUMBERS = {
    (digits, bool(space)): space + run for digits, run in {**DIGIT_RUNS, "0": r"\p{N}+"}.items() for space in ("", " ?")
}
PHRASES = {phrase_scanner_name(*key): of_phrases(number) for key, number in NUMBERS.items()}

# Other ways to split that have a scanner, each as the expressions that it applies in turn.
Split = str | int
DIGITS = 1  # the library's own step that sets each digit apart
UNNAMED: dict[str, tuple[Split, ...]] = {
    "tekken": (NAMED["o200k"].replace(_CONTRACTION + "?", "").replace("{1,3}", ""),),
    "smollm2": (DIGITS, NAMED["gpt2"]),
    "deepseek3": (
        r"\p{N}{1,3}",
        "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+|"""
        r" ?[\p{P}\p{S}]+[\r\n]*|" + _SPACES,
    ),
}

_SCANNER_OF: dict[tuple[Split, ...], str] = {
    **{(each,): f"{name}/{digits}" for (name, digits), each in WITH_DIGITS.items()},
    **{(each,): name for name, each in PHRASES.items()},
    **{splits: name for name, splits in UNNAMED.items()},
    **{(each,): name for name, each in NAMED.items()},
}
_NAME_OF = {expression: name for name, expression in NAMED.items()}
_OTHER_SPELLINGS = {
    _llama(r"\p{N}{1,2}"): "nanochat",
    NAMED["cl100k"].replace("{1,3}", "{1,3}+"): "cl100k",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s": "gpt2",
}

# A pattern that backtracks badly takes too long on one of these.
_TRIAL_TEXTS = [unit * 3000 + end for unit in ("a", " ", "1", "ab ", "\n", "A") for end in ("!", "x")]


def name_of(expression: str | None) -> str | None:
    """Return the name of the pattern with exactly this expression, if there is one."""
    return _NAME_OF.get(expression or "")


def scanner_of(expressions: Iterable[Split]) -> str | None:
    """Return the name of the scanner that splits as these expressions do in turn, if there is one."""
    # Some files hold line ends themselves where others escape them.
    escaped = (each.replace("\r\n", r"\r\n") if isinstance(each, str) else each for each in expressions)
    return _SCANNER_OF.get(tuple(escaped))


def resolve(pattern: str) -> str:
    """Return the regular expression that a user's pattern stands for, or refuse a pattern that is not safe."""
    pattern = _OTHER_SPELLINGS.get(pattern, pattern)
    if pattern in NAMED or pattern in _NAME_OF:
        return NAMED.get(pattern, pattern)
    if re.fullmatch(r"[\w-]*", pattern):
        raise TokError(f"Unknown pattern {pattern!r}. Give a regular expression, or one of {listed(NAMED)}.")
    if reason := unportable(pattern):
        raise TokError(reason)
    find_matching(pattern, _TRIAL_TEXTS, every_match=True)
    return pattern
