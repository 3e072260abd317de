"""What comes before splitting: cutting out added tokens, adding a prefix space, and setting unusual texts aside."""

import sys
from typing import NamedTuple

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import Classes
from tok.kernels.characters import is_surely_composed
from tok.kernels.jit import (
    LANES,
    WORD,
    Bytes,
    Int32s,
    Int64s,
    copy_eight,
    inlined,
    item_at,
    leaf,
    lowest_bit,
)
from tok.kernels.packing import END, PADDING
from tok.pipeline.documents import Documents
from tok.tokenizer.fast.spec import FastPathSpec, Prefix, Role
from tok.tokenizer.fast.string_trie import NO_MATCH, StringTrie, longest_match, possible_starts

NO_TOKEN = NO_MATCH
_SPACE = ord(" ")
_ROLES = len(Role)
_IGNORED, _UNUSUAL = int(Role.IGNORED), int(Role.UNUSUAL)
_ALWAYS, _UNLESS_THERE = int(Prefix.ALWAYS), int(Prefix.UNLESS_THERE)


class Sifted(NamedTuple):
    data: Bytes  # packed, with an END in place of each added token too
    marks: Int32s  # for each END, that token's id, or NO_TOKEN where a text ends
    set_aside: Int64s  # the texts that were left empty, for the library


class AddedTokenSplitter:
    def __init__(self, outline: FastPathSpec, allow_special: bool) -> None:
        ids = {bytes([Role.UNUSUAL]) + string: 0 for string in outline.unusual}
        for token in outline.added:
            role = Role.IGNORED if token.is_special and not allow_special else token.role
            ids[bytes([role]) + token.content.encode()] = token.id
        if not any(key[0] in (Role.RAW, Role.NORMALISED) for key in ids):  # then a special can hide no other token
            ids = {key: token_id for key, token_id in ids.items() if key[0] != Role.IGNORED}
        self._strings, self._prefix = StringTrie.of(ids, _ROLES), int(outline.prefix)
        self._combining = character_classes.combining_classes() if outline.composes else np.zeros(0, np.uint16)
        self._shortest = min((len(token.content.encode()) for token in outline.added), default=sys.maxsize)
        self.is_idle = not (ids or outline.prefix or outline.composes)

    def sift(self, documents: Documents) -> Sifted:
        data = documents.packed()
        if self.is_idle:
            return Sifted(data, np.full(len(documents), NO_TOKEN, np.int32), np.zeros(0, np.int64))
        ends = np.cumsum(documents.sizes + 1) - 1
        out = np.empty((2 if self._prefix else 1) * len(data), np.uint8)
        marks = np.empty(len(documents) + len(data) // self._shortest, np.int32)
        is_unusual = np.empty(len(documents), np.uint8)
        size, count = _sift(data, ends, self._strings, self._combining, self._prefix, out, marks, is_unusual)
        return Sifted(out[: size + PADDING], marks[:count], np.flatnonzero(is_unusual))


@inlined
def _match(data: Bytes, at: int, strings: StringTrie, roles: int) -> tuple[int, int, int]:
    """The role, id and end of a string that starts at `at` and has one of the roles, which are bits."""
    roles &= item_at(strings.roots_by_byte, item_at(data, at))
    while roles:
        role = lowest_bit(np.uint64(roles))
        found, end = longest_match(data, at, strings, role)
        if found != NO_TOKEN:
            return role, found, end
        roles &= roles - 1
    return _ROLES, NO_TOKEN, at


@inlined
def _is_contested(data: Bytes, start: int, end: int, strings: StringTrie, role: int) -> bool:
    """Whether a string of another role starts in this match. Which then wins is for the library to say."""
    for at in range(start, end):
        rivals = -1 if role == _IGNORED and at > start else ~(1 << role)  # ignored ones are of both rounds
        if _match(data, at, strings, rivals)[1] != NO_TOKEN:
            return True
    return False


@inlined
def _copy_stretch(data: Bytes, start: int, end: int, prefix: int, out: Bytes, free: int) -> int:
    if end > start and (prefix == _ALWAYS or (prefix == _UNLESS_THERE and item_at(data, start) != _SPACE)):
        out[free] = _SPACE
        free += 1
    for offset in range(0, end - start, WORD):
        copy_eight(data, start + offset, out, free + offset)
    out[free + end - start] = END
    return free + end - start + 1


@inlined
def _cut_text(
    data: Bytes,
    start: int,
    end: int,
    strings: StringTrie,
    prefix: int,
    out: Bytes,
    free: int,
    marks: Int32s,
    count: int,
) -> tuple[bool, int, int]:
    """Whether the text is usual, and then how full `out` and `marks` are."""
    copied = matched = start
    for row in range(start, end, LANES):
        starts = possible_starts(data, row, strings.openings)
        while starts:
            at = row + lowest_bit(starts)
            starts &= starts - np.uint64(1)
            if not matched <= at < end:
                continue
            role, found, matched = _match(data, at, strings, -1)
            if role == _UNUSUAL or _is_contested(data, at, matched, strings, role):
                return False, free, count
            if found != NO_TOKEN and role != _IGNORED:
                free, marks[count] = _copy_stretch(data, copied, at, prefix, out, free), found
                copied, count = matched, count + 1
    return True, _copy_stretch(data, copied, end, prefix, out, free), count


@leaf
def _sift(
    data: Bytes,
    ends: Int64s,
    strings: StringTrie,
    combining: Classes,
    prefix: int,
    out: Bytes,
    marks: Int32s,
    is_unusual: Bytes,
) -> tuple[int, int]:
    start = free = count = 0
    for text in range(len(ends)):
        is_usual, filled, marked = len(combining) == 0 or is_surely_composed(data, start, ends[text], combining), 0, 0
        if is_usual:
            is_usual, filled, marked = _cut_text(data, start, ends[text], strings, prefix, out, free, marks, count)
        free, count = (filled, marked) if is_usual else (free + 1, count)
        out[free - 1], marks[count], is_unusual[text] = END, NO_TOKEN, not is_usual
        start, count = ends[text] + 1, count + 1
    return free, count
