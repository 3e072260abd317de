"""Aligns what a normalising tokenizer made of a text with the text itself.

Both sides are folded (NFKD, then case), which undoes nearly every normalizer, and matched from left to right.
"""

import string
import unicodedata
from collections.abc import Callable
from functools import lru_cache

UNKNOWN = "\U0010ffff"  # stands for the unknown token in the output

Span = tuple[int, int]

_LOOK_AHEAD = 8
_IDEOGRAPHS = ((0x4E00, 0x9FFF), (0x3400, 0x4DBF), (0xF900, 0xFAFF), (0x20000, 0x2CEAF), (0x2F800, 0x2FA1F))


def align(text: str, output: str, known: frozenset[str] | None, *, by_word: bool) -> list[Span]:
    """For each character of `output`, the characters of `text` that it came from; empty if the tokenizer added it.

    `known` holds the characters that the vocabulary can spell, and is None if it can spell all. With `by_word`, an
    unknown token stands for one word, and otherwise for a run of characters that are not known.
    """
    source = _Source(text, known)
    spans = []
    for index, character in enumerate(output):
        if character == UNKNOWN and known is not None:
            alone = output[index + 1 : index + 2] == UNKNOWN
            spans.append(source.take_word() if by_word else source.take_unknown(alone=alone))
            continue
        found = [owner for unit in _fold(character) if (owner := source.take(unit)) is not None]
        spans.append((found[0], found[-1] + 1) if found else (0, 0))
    return spans


class _Source:
    """The folded text, and how far it has been matched."""

    def __init__(self, text: str, known: frozenset[str] | None) -> None:
        self._text, self._known = text, known
        self._lowercases = known is not None and "A" not in known
        # Each unit remembers its character in the text, and the composed character that a vocabulary would need.
        entries = [
            (unit, owner, composed) for owner, character in enumerate(text) for unit, composed in _units(character)
        ]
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

    def _skip(self, applies: Callable[[str], bool]) -> int:
        while self._at < len(self._units) and applies(self._units[self._at]):
            self._at += 1
        return self._at

    def take_word(self) -> Span:
        start = self._skip(lambda unit: _is_invisible(unit) or unicodedata.category(unit) == "Mn")
        self._advance()
        if start < len(self._units) and not _stands_alone(self._text[self._owners[start]]):
            while self._at < len(self._units):
                character = self._text[self._owners[self._at]]
                if character.isspace() or _stands_alone(character):
                    break
                self._advance()
        while self._at > start + 1 and _is_invisible(self._units[self._at - 1]):
            self._at -= 1
        return self._span_from(start)

    def take_unknown(self, *, alone: bool) -> Span:
        start = self._skip(_is_blank)
        self._advance()
        while (
            not alone
            and self._at < len(self._units)
            and self._is_unknown(self._at)
            and not _is_blank(self._units[self._at])
        ):
            self._advance()
        return self._span_from(start)

    def _advance(self) -> None:
        """Past one composed character."""
        if self._at < len(self._units):
            whole = self._owners[self._at], self._composed[self._at]
            while self._at < len(self._units) and (self._owners[self._at], self._composed[self._at]) == whole:
                self._at += 1

    def _span_from(self, start: int) -> Span:
        return (self._owners[start], self._owners[self._at - 1] + 1) if self._at > start else (0, 0)

    def _is_unknown(self, at: int) -> bool:
        character = self._composed[at].lower() if self._lowercases else self._composed[at]
        return self._known is not None and character not in self._known

    def _may_vanish(self, at: int) -> bool:
        unit = self._units[at]
        return _is_invisible(unit) or _is_mark(unit) or (self._is_unknown(at) and unit not in (self._known or ()))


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


@lru_cache(1 << 16)
def _stands_alone(character: str) -> bool:
    """BERT makes a word of each punctuation mark and each ideograph."""
    is_ideograph = any(first <= ord(character) <= last for first, last in _IDEOGRAPHS)
    return is_ideograph or character in string.punctuation or unicodedata.category(character)[0] == "P"
