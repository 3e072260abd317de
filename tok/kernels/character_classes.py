"""What kind of character each code point is, according to tokenizers 0.23.

Regex engines ship different Unicode versions, so Python's own tables would split some text differently from the
library that encodes. To renew the tables, run `python -m tok.kernels.character_classes` beside tokenizers 0.23.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Each class is a bit, so that one mask tests for any class that a pattern uses.
UPPER, LOWER, CASELESS, MARK, NUMBER, BLANK, NEWLINE, SYMBOL, OTHER = (1 << bit for bit in range(9))
LETTER = UPPER | LOWER | CASELESS
SPACE = BLANK | NEWLINE

UNSTABLE = 255  # in place of a combining class: NFC may change the character, or Unicode has yet to assign it

Classes = NDArray[np.uint16]

CODE_POINTS = 0x110000
_TABLE = Path(__file__).with_name("character_classes.txt")
_COMBINING = Path(__file__).with_name("combining_classes.txt")
_EXPRESSIONS = {
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"\p{Ll}",
    CASELESS: r"[\p{Lm}\p{Lo}]",
    MARK: r"\p{M}",
    NUMBER: r"\p{N}",
    BLANK: r"[^\S\r\n]",
    NEWLINE: r"[\r\n]",
    SYMBOL: r"[\p{P}\p{S}]",
}


@cache
def table() -> Classes:
    """Return the class of every code point."""
    return _read(_TABLE)


@cache
def combining_classes() -> Classes:
    """Return the combining class of every code point, for NFC's quick check.

    Unicode promises that text which passes the check is composed by the rules of every version.
    """
    return _read(_COMBINING)


def _read(path: Path) -> Classes:
    """Read a table from a file of runs, each written as `first code point in hex:class`."""
    runs = [run.split(":") for run in path.read_text().split()]
    starts = [int(start, 16) for start, _ in runs]
    classes = np.array([int(kind) for _, kind in runs], np.uint16)
    return np.repeat(classes, np.diff([*starts, CODE_POINTS]))


def _write(path: Path, classes: Classes) -> None:
    import textwrap

    firsts = [0, *(np.flatnonzero(classes[1:] != classes[:-1]) + 1)]
    runs = " ".join(f"{first:x}:{classes[first]}" for first in firsts)
    path.write_text(textwrap.fill(runs, 120) + "\n")


def ask_tokenizers() -> Classes:
    """Find the class of every code point by splitting all of them with the installed tokenizers."""
    import tokenizers

    everything = "".join(chr(code) for code in range(CODE_POINTS) if not 0xD800 <= code <= 0xDFFF)
    classes = np.full(CODE_POINTS, OTHER, np.uint16)
    for kind, expression in _EXPRESSIONS.items():
        keep = tokenizers.pre_tokenizers.Split(tokenizers.Regex(expression + "+"), "removed", invert=True)
        for run, _ in keep.pre_tokenize_str(everything):  # type: ignore[attr-defined]
            classes[[ord(character) for character in run]] = kind
    return classes


def _ask_regex() -> Classes:
    """Find the combining class of every code point with the regex module."""
    import regex

    everything = "".join(map(chr, range(CODE_POINTS)))
    classes = np.full(CODE_POINTS, UNSTABLE, np.uint16)
    stable = "".join(regex.findall(r"(?V1)[\p{NFC_QC=Y}--\p{Cn}]+", everything))
    for combining in range(UNSTABLE):
        with suppress(regex.error):  # most numbers name no class
            classes[list(map(ord, regex.findall(rf"\p{{ccc={combining}}}", stable)))] = combining
    return classes


if __name__ == "__main__":
    _write(_TABLE, ask_tokenizers())
    _write(_COMBINING, _ask_regex())
