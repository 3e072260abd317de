"""Aligning what a normalizing tokenizer made of a text with the text itself.

Both sides are folded (NFKD, then case), which undoes nearly every normalizer, and matched from left to right.
A unit is one character of folded text.
"""

import unicodedata
from functools import lru_cache

from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

Span = tuple[int, int]

_LOOK_AHEAD = 8


def align(text: str, output: str, known: frozenset[str] | None) -> list[Span]:
    """Return, for each character of `output`, the span of `text` that it came from. It is empty for an added one.

    `known` holds the characters that `output` can have, and is None if it can have any.
    """
    source = _FoldedText(text, known)
    spans = []
    for character in output:
        found = [owner for unit in _fold(character) if (owner := source.match(unit)) is not None]
        spans.append((found[0], found[-1] + 1) if found else (0, 0))
    return spans


class _FoldedText:
    """The units of a text, and how far they have been matched."""

    def __init__(self, text: str, known: frozenset[str] | None) -> None:
        self._known = known
        self._lowercases = known is not None and "A" not in known
        # Each unit remembers its character in the text, and the composed character that a vocabulary would need.
        entries = [(unit, at, composed) for at, character in enumerate(text) for unit, composed in _units(character)]
        self._units = "".join(unit for unit, _, _ in entries)
        self._owners = [owner for _, owner, _ in entries]
        self._composed = [composed for _, _, composed in entries]
        self._at = 0

    def match(self, unit: str) -> int | None:
        """Move past the next unit that matches, and return the index of its character in the text, if there is one."""
        if unit.isspace():
            return self._match_space()
        units = self._units
        at = self._at
        while at < len(units) and units[at] != unit:
            if not self._may_vanish(at):
                if _is_combining_mark(unit):  # Composition reorders marks, so this one may have been passed.
                    return self._owners[self._at - 1] if self._at else None
                # If the unit is not just ahead, then the normalizer has put it in place of this one.
                at = max(at, units.find(unit, at, at + _LOOK_AHEAD))
                break
            at += 1
        return self._step_over(at) if at < len(units) else None

    def _match_space(self) -> int | None:
        """Match a space. Return None for one that the tokenizer added."""
        for at, unit in enumerate(self._units[self._at : self._at + _LOOK_AHEAD], self._at):
            if _is_blank(unit):
                return self._step_over(at)
            if not (_is_invisible(unit) or _is_combining_mark(unit)):
                break
        return None

    def _step_over(self, at: int) -> int:
        self._at = at + 1
        return self._owners[at]

    def _may_vanish(self, at: int) -> bool:
        """Say whether a tokenizer may have left this unit out."""
        unit = self._units[at]
        known = self._known
        character = self._composed[at].lower() if self._lowercases else self._composed[at]
        is_unknown = known is not None and character not in known and unit not in known
        return is_unknown or _is_invisible(unit) or _is_combining_mark(unit)


@lru_cache(1 << 16)
def _fold(character: str) -> str:
    case_folded = unicodedata.normalize("NFKD", character).casefold()
    return unicodedata.normalize("NFKD", case_folded).replace(SPACE_MARK, " ")


@lru_cache(1 << 16)
def _units(character: str) -> tuple[tuple[str, str], ...]:
    """Return the units of a character, each with the composed character that it is part of."""
    return tuple((unit, composed) for composed in unicodedata.normalize("NFKC", character) for unit in _fold(composed))


def _is_blank(character: str) -> bool:
    """Say whether SentencePiece's normalizer turns this character into a space."""
    return character.isspace() or character in "\u200b\u200c\u200d\u200e\u200f\ufeff\ufffd"


def _is_invisible(character: str) -> bool:
    return character.isspace() or character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf", "Co")


def _is_combining_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
