"""Keeping new tokens to some Unicode scripts, so that text without those scripts keeps its ids."""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from tok.base.errors import OptionError, excerpt

_SHARED = r"[\p{Script=Common}\p{Script=Inherited}\p{Script=Unknown}]"
_LAST_CHARACTER = regex.compile(rb"[\xc0-\xff][\x80-\xbf]*\Z")


class Scripts:
    def __init__(self, names: Sequence[str]) -> None:
        self.characters = frozenset("".join(map(_characters_of, names)))
        others = set(regex.findall(r"\P{Script=Unknown}", _every_character())) - self.characters
        self._starts = _starts_of(self.characters) - _starts_of(others)

    def are_in(self, data: bytes) -> bool:
        """Say whether any text with these bytes has one of the scripts. They may begin or end inside a character."""
        if not self.characters.isdisjoint(data.decode(errors="ignore")):
            return True
        last = _LAST_CHARACTER.search(data)
        return bool(last and last[0] in self._starts)

    def pairs_to_avoid(
        self, symbols: NDArray[np.int32], spellings: Sequence[str], token_bytes: Sequence[bytes]
    ) -> list[str]:
        """Return the spellings of the neighbours in `symbols` whose merge could also apply to other text.

        Once those are ruled out, every merge of two old tokens has a script, and so has all that is built from it.
        """
        lacks_script = np.array([*(not self.are_in(data) for data in token_bytes), False])  # The last is for a gap.
        lefts, rights = symbols[:-1], symbols[1:]
        in_doubt = lacks_script[lefts] & lacks_script[rights]
        pairs = np.unique(lefts[in_doubt].astype(np.int64) * len(spellings) + rights[in_doubt])
        return [
            spellings[left] + spellings[right]
            for left, right in (divmod(pair, len(spellings)) for pair in pairs.tolist())
            if not self.are_in(token_bytes[left] + token_bytes[right])
        ]


def _characters_of(name: str) -> str:
    """Return the characters of a script, which is named as Unicode does it: Devanagari, or Deva."""
    try:
        found = regex.findall(rf"\p{{Script={name}}}", _every_character()) if regex.fullmatch(r"[\w -]+", name) else []
    except regex.error:
        found = []
    if not found or regex.match(_SHARED, found[0]):
        raise OptionError(
            "script",
            f"takes a Unicode script, such as Devanagari, Cyrillic, Arabic, Han or Latin, and not {excerpt(name)}.",
        )
    return "".join(found)


@cache
def _every_character() -> str:
    return np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", errors="ignore")


def _starts_of(characters: frozenset[str] | set[str]) -> set[bytes]:
    """Return the bytes with which the characters start, short of a whole one."""
    longest = {character.encode()[:-1] for character in characters}
    return {start[:length] for start in longest for length in range(1, len(start) + 1)}
