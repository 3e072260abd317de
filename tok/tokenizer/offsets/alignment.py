"""Aligns what a normalising tokenizer made of a text with the text itself.

Both sides are folded (NFKD, then case), which undoes nearly every normalizer, and matched from left to right.
"""

import unicodedata
from functools import lru_cache

Span = tuple[int, int]

_LOOK_AHEAD = 8


def align(text: str, output: str, known: frozenset[str] | None) -> list[Span]:
    """For each character of `output`, the characters of `text` that it came from; empty if the tokenizer added it.

    `known` holds the characters that `output` can have, and is None if it can have any.
    """
    source = _Source(text, known)
    spans = []
    for character in output:
        found = [owner for unit in _fold(character) if (owner := source.take(unit)) is not None]
        spans.append((found[0], found[-1] + 1) if found else (0, 0))
    return spans


class _Source:
    """The folded text, and how far it has been matched."""

    def __init__(self, text: str, known: frozenset[str] | None) -> None:
        self._text, self._known = text, known
        self._lowercases = known is not None and "A" not in known
        # Each unit remembers its character in the text, and the composed character that a vocabulary would need.
        entries = [(unit, at, composed) for at, character in enumerate(text) for unit, composed in _units(character)]
        self._units = "".join(unit for unit, _, _ in entries)
        self._owners = [owner for _, owner, _ in entries]
        self._composed = [composed for _, _, composed in entries]
        self._at = 0

    def take(self, unit: str) -> int | None:
        if unit.isspace():
            return self._take_space()
        units, at = self._units, self._at
        while at < len(units) and units[at] != unit:
            if not self._may_vanish(at):
                if _is_mark(unit):  # composition reorders marks, so this one may have been passed
                    return self._owners[self._at - 1] if self._at else None
                at = max(at, units.find(unit, at, at + _LOOK_AHEAD))  # if absent, the normalizer replaced this unit
                break
            at += 1
        return self._step_over(at) if at < len(units) else None

    def _take_space(self) -> int | None:
        """None for a space that the tokenizer added."""
        for at, unit in enumerate(self._units[self._at : self._at + _LOOK_AHEAD], self._at):
            if _is_blank(unit):
                return self._step_over(at)
            if not (_is_invisible(unit) or _is_mark(unit)):
                break
        return None

    def _step_over(self, at: int) -> int:
        self._at = at + 1
        return self._owners[at]

    def _may_vanish(self, at: int) -> bool:
        unit, known = self._units[at], self._known
        character = self._composed[at].lower() if self._lowercases else self._composed[at]
        is_unknown = known is not None and character not in known and unit not in known
        return is_unknown or _is_invisible(unit) or _is_mark(unit)


@lru_cache(1 << 16)
def _fold(character: str) -> str:
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()).replace("▁", " ")


@lru_cache(1 << 16)
def _units(character: str) -> tuple[tuple[str, str], ...]:
    return tuple((unit, composed) for composed in unicodedata.normalize("NFKC", character) for unit in _fold(composed))


def _is_blank(character: str) -> bool:
    """What SentencePiece's normalizer makes a space of."""
    return character.isspace() or character in "\u200b\u200c\u200d\u200e\u200f\ufeff\ufffd"


def _is_invisible(character: str) -> bool:
    return character.isspace() or character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf", "Co")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
