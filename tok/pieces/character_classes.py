"""What kind of character each code point is, according to tokenizers 0.23.

Regex engines ship different Unicode versions, so Python's own tables would split some text differently from the
library that encodes. To renew the table, run `python -m tok.pieces.character_classes` beside tokenizers 0.23.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Bits, so that one mask tests for any class that a pattern uses.
UPPER, LOWER, CASELESS, MARK, NUMBER, BLANK, NEWLINE, SYMBOL = (1 << bit for bit in range(8))
LETTER = UPPER | LOWER | CASELESS
SPACE = BLANK | NEWLINE

CODE_POINTS = 0x110000
_TABLE = Path(__file__).with_name("character_classes.txt")
_EXPRESSIONS = {
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"\p{Ll}",
    CASELESS: r"[\p{Lm}\p{Lo}]",
    MARK: r"\p{M}",
    NUMBER: r"\p{N}",
    BLANK: r"[^\S\r\n]",
    NEWLINE: r"[\r\n]",
}


@cache
def table() -> NDArray[np.uint8]:
    """The class of every code point. The file holds runs, each as `first code point in hex:class`."""
    runs = [run.split(":") for run in _TABLE.read_text().split()]
    starts = [int(start, 16) for start, _ in runs]
    return np.repeat(np.array([int(kind) for _, kind in runs], np.uint8), np.diff([*starts, CODE_POINTS]))


def ask_tokenizers() -> NDArray[np.uint8]:
    import tokenizers

    everything = "".join(chr(code) for code in range(CODE_POINTS) if not 0xD800 <= code <= 0xDFFF)
    classes = np.full(CODE_POINTS, SYMBOL, np.uint8)
    for kind, expression in _EXPRESSIONS.items():
        keep = tokenizers.pre_tokenizers.Split(tokenizers.Regex(expression + "+"), "removed", invert=True)
        for run, _ in keep.pre_tokenize_str(everything):  # type: ignore[attr-defined]
            classes[[ord(character) for character in run]] = kind
    return classes


if __name__ == "__main__":
    import textwrap

    found = ask_tokenizers()
    firsts = [0, *(np.flatnonzero(found[1:] != found[:-1]) + 1)]
    _TABLE.write_text(textwrap.fill(" ".join(f"{first:x}:{found[first]}" for first in firsts), 120) + "\n")
