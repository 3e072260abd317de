"""Text as decontamination compares it: its letters and digits alone, without case or accents, and where its words lie.

The letters are never stored. In their place is a running polynomial hash, from which the hash of any stretch follows.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import CODE_POINTS, LETTER, MARK, NUMBER, SPACE
from tok.kernels.characters import character_at
from tok.kernels.jit import Bytes, Int32s, Int64s, Words, item_at, leaf, put
from tok.kernels.packing import END, PADDING
from tok.kernels.unspaced_scripts import UNSPACED_SCRIPTS
from tok.pipeline.columns import Array

BASE = np.uint64(0x9E3779B97F4A7C15)
BLOCK_LETTERS = 1 << 16  # whose hashes stay in the processor's cache

# Each letter has a byte of flags, which describe the place just before it. The rest of that byte is its weight: how
# many quarters of a word start there.
BREAK, ENDS_TEXT = 1, 2
WEIGHT_SHIFT = 2
WORD_WEIGHT = 4
_STARTS_WORD = BREAK | WORD_WEIGHT << WEIGHT_SHIFT

_IGNORED_MARKS = ((0x0300, 0x036F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))  # accents and variation selectors
_LONGEST_SPELLING = 32  # U+FDFA has 15 letters


class Alphabet(NamedTuple):
    """What each character becomes. That may be several letters, as for ß, or none."""

    entries: Int32s  # by code point: where its letters start in `letters`, times 256; plus its flags if it has none
    letters: Int32s  # each is a code point times 256, plus its flags; a zero follows each character's last


@cache
def alphabet() -> Alphabet:
    classes = character_classes.table()
    is_letter = classes & (LETTER | NUMBER | MARK) != 0
    codes = np.flatnonzero(is_letter).astype("<u4")
    for first, last in _IGNORED_MARKS:
        is_letter[first : last + 1] = False

    # All characters are folded as one text, with a NUL after each. Through upper case, dotless i becomes i too.
    text = np.column_stack([codes, np.zeros_like(codes)]).tobytes().decode("utf-32-le")
    folded = np.frombuffer(unicodedata.normalize("NFKD", text).upper().casefold().encode("utf-32-le"), "<u4")
    folded = np.append(0, folded[is_letter[folded] | (folded == 0)])

    flags = np.zeros(len(folded), np.int64)
    for script in UNSPACED_SCRIPTS:  # In these, a word may start at any character.
        is_within = (folded >= script.first) & (folded <= script.last)
        weight = WORD_WEIGHT // script.per_word_in_benchmarks
        flags[is_within] = np.where(classes[folded[is_within]] & MARK, BREAK, BREAK | weight << WEIGHT_SHIFT)
    entries = np.full(CODE_POINTS, BREAK, np.int32)
    entries[classes & SPACE != 0] = _STARTS_WORD
    entries[codes] = (np.flatnonzero(folded == 0)[:-1] + 1) << 8
    return Alphabet(entries, (folded.astype(np.int64) << 8 | flags).astype(np.int32))


@dataclass(frozen=True)
class Letters:
    """Consecutive letters of packed texts. Each text's end counts as a letter, so that no match reaches across it."""

    sums: Words  # the hash of the letters before each place; there is one more place than there are letters
    flags: Bytes  # of each place
    end: int  # the byte after the last of the letters

    @property
    def breaks(self) -> Int64s:
        """The places at which a word may start or end."""
        return np.flatnonzero(self.flags != 0)

    @property
    def text_ends(self) -> Int64s:
        return np.flatnonzero(self.flags & ENDS_TEXT != 0)

    @property
    def spells_a_word(self) -> Array:
        """For each letter, whether it is more than a digit or a Latin letter that stands alone."""
        codes = self.sums[1:] - self.sums[:-1] * BASE
        is_letter = (codes >= ord("a")) & (codes != CODE_POINTS)
        follows_a_letter = np.append(False, is_letter[:-1]) & (self.flags[:-1] == 0)
        return is_letter & (follows_a_letter | (codes > ord("z")))


def blocks(data: Bytes, alphabet: Alphabet, overlap: int) -> Iterator[Letters]:
    """Yield the letters of packed texts. Each block repeats `overlap` letters of the one before, and overwrites it."""
    limit = BLOCK_LETTERS + 2 * overlap
    sums, flags = np.empty(limit + _LONGEST_SPELLING, np.uint64), np.empty(limit + _LONGEST_SPELLING, np.uint8)
    sums[0], flags[0] = 0, _STARTS_WORD
    at, end, count = 0, len(data) - PADDING, 0
    while at < end:
        at, count = _fold(data, at, end, *alphabet, sums, flags, count, limit)
        yield Letters(sums[: count + 1], flags[: count + 1], at)
        kept = min(count, overlap)
        sums[: kept + 1], flags[: kept + 1] = sums[count - kept : count + 1], flags[count - kept : count + 1]
        count = kept


def powers_up_to(length: int) -> Words:
    """Return what `sums` is multiplied by over each length: a stretch's hash is `sums[end] - sums[start] * power`."""
    return np.append(np.uint64(1), np.cumprod(np.full(length, BASE)))


@leaf
def _fold(
    data: Bytes, at: int, end: int, entries: Int32s, letters: Int32s, sums: Words, flags: Bytes, count: int, limit: int
) -> tuple[int, int]:
    """Append letters to the `count` that there are, up to about `limit`. Return the next byte and the new count."""
    total, pending = sums[count], item_at(flags, count)
    while at < end and count < limit:
        byte = item_at(data, at)
        if byte < 0x80:  # without a branch on whether it is a letter, which would often be mispredicted
            entry = item_at(entries, byte)
            letter = item_at(letters, entry >> 8) >> 8
            is_letter = int(letter != 0)
            put(flags, count, pending)
            pending = (pending | entry & 0xFF) & (is_letter - 1)
            keep = np.uint64(is_letter - 1)
            total = total * (BASE & ~keep | np.uint64(1)) + np.uint64(letter)
            count += is_letter
            put(sums, count, total)
            at += 1
        elif byte == END:
            put(flags, count, BREAK | ENDS_TEXT)
            pending = _STARTS_WORD
            total = total * BASE + np.uint64(CODE_POINTS)
            count += 1
            put(sums, count, total)
            at += 1
        else:
            entry, at = character_at(data, at, entries)
            pending |= entry & 0xFF
            index = entry >> 8
            while item_at(letters, index):
                letter, own_flags = item_at(letters, index) >> 8, item_at(letters, index) & 0xFF
                put(flags, count, own_flags if own_flags else pending)
                pending = _STARTS_WORD if own_flags else 0
                total = total * BASE + np.uint64(letter)
                count += 1
                put(sums, count, total)
                index += 1
    put(flags, count, pending)
    return at, count
