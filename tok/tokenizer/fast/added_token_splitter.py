"""The fast path's first step: cutting out added tokens, adding a prefix space, and setting unusual texts aside."""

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
from tok.tokenizer.fast.spec import FastPathSpec, MatchKind, Prefix
from tok.tokenizer.fast.string_trie import NO_MATCH, StringTrie, longest_match, possible_starts

NO_TOKEN = NO_MATCH
_SPACE = ord(" ")
_KIND_COUNT = len(MatchKind)
_ANY_KIND = -1  # a mask with a bit for every kind
# The kernels take these as plain numbers.
_IGNORED, _UNUSUAL = int(MatchKind.IGNORED), int(MatchKind.UNUSUAL)
_ALWAYS, _UNLESS_THERE = int(Prefix.ALWAYS), int(Prefix.UNLESS_THERE)


class SplitDocuments(NamedTuple):
    data: Bytes  # the packed texts, with an END byte in place of each added token too
    end_ids: Int32s  # for each END byte, that token's id, or NO_TOKEN where a text ends
    set_aside: Int64s  # the documents that were left empty, for the library to encode


class AddedTokenSplitter:
    def __init__(self, spec: FastPathSpec, allow_special: bool) -> None:
        ids = _strings_to_find(spec, allow_special)
        self._trie = StringTrie.of(ids, _KIND_COUNT)
        self._prefix = int(spec.prefix)
        self._combining = character_classes.combining_classes() if spec.composes else np.zeros(0, np.uint16)
        self._shortest_token = min((len(token.content.encode()) for token in spec.added_tokens), default=sys.maxsize)
        self.is_idle = not (ids or spec.prefix or spec.composes)  # Then every text passes through unchanged.

    def split(self, documents: Documents) -> SplitDocuments:
        data = documents.packed()
        if self.is_idle:
            return SplitDocuments(data, np.full(len(documents), NO_TOKEN, np.int32), np.zeros(0, np.int64))
        ends = np.cumsum(documents.sizes + 1) - 1
        out = np.empty(2 * len(data) if self._prefix else len(data), np.uint8)
        end_ids = np.empty(len(documents) + len(data) // self._shortest_token, np.int32)
        is_unusual = np.empty(len(documents), np.uint8)
        size, end_count = _split_texts(data, ends, self._trie, self._combining, self._prefix, out, end_ids, is_unusual)
        return SplitDocuments(out[: size + PADDING], end_ids[:end_count], np.flatnonzero(is_unusual))


def _strings_to_find(spec: FastPathSpec, allow_special: bool) -> dict[bytes, int]:
    """Return the id of each string to look for. A key is the string's kind, as one byte, and then the string."""
    ids = {bytes([MatchKind.UNUSUAL]) + string: 0 for string in spec.unusual}
    for token in spec.added_tokens:
        kind = MatchKind.IGNORED if token.is_special and not allow_special else token.kind
        ids[bytes([kind]) + token.content.encode()] = token.id
    # An ignored special token matters only because it can hide another added token.
    if any(key[0] in (MatchKind.RAW, MatchKind.NORMALIZED) for key in ids):
        return ids
    return {key: token_id for key, token_id in ids.items() if key[0] != MatchKind.IGNORED}


@inlined
def _match(data: Bytes, at: int, trie: StringTrie, kinds: int) -> tuple[int, int, int]:
    """Return the kind, id and end of a string that starts at `at`. `kinds` has a bit for each kind to look for."""
    kinds &= item_at(trie.roots_by_byte, item_at(data, at))
    while kinds:
        kind = lowest_bit(np.uint64(kinds))
        token_id, end = longest_match(data, at, trie, kind)
        if token_id != NO_TOKEN:
            return kind, token_id, end
        kinds &= kinds - 1
    return _KIND_COUNT, NO_TOKEN, at


@inlined
def _is_contested(data: Bytes, start: int, end: int, trie: StringTrie, kind: int) -> bool:
    """Say whether a string of another kind starts within this match. Only the library knows which of them wins."""
    for at in range(start, end):
        # Some ignored tokens are matched before normalizing and some after, so they can contest each other too.
        rivals = _ANY_KIND if kind == _IGNORED and at > start else ~(1 << kind)
        if _match(data, at, trie, rivals)[1] != NO_TOKEN:
            return True
    return False


@inlined
def _copy_stretch(data: Bytes, start: int, end: int, prefix: int, out: Bytes, size: int) -> int:
    """Append the text between two added tokens to `out`, with its prefix space and an END. Return the new size."""
    if end > start and (prefix == _ALWAYS or (prefix == _UNLESS_THERE and item_at(data, start) != _SPACE)):
        out[size] = _SPACE
        size += 1
    length = end - start
    for offset in range(0, length, WORD):
        copy_eight(data, start + offset, out, size + offset)
    out[size + length] = END
    return size + length + 1


@inlined
def _split_text(
    data: Bytes,
    start: int,
    end: int,
    trie: StringTrie,
    prefix: int,
    out: Bytes,
    size: int,
    end_ids: Int32s,
    end_count: int,
) -> tuple[bool, int, int]:
    """Append one text to `out`. Return whether the fast path can take it, and the new sizes of `out` and `end_ids`."""
    copied_to = matched_to = start
    for block in range(start, end, LANES):
        starts = possible_starts(data, block, trie.openings)
        while starts:
            at = block + lowest_bit(starts)
            starts &= starts - np.uint64(1)
            if not matched_to <= at < end:
                continue
            kind, token_id, matched_to = _match(data, at, trie, _ANY_KIND)
            if kind == _UNUSUAL or _is_contested(data, at, matched_to, trie, kind):
                return False, size, end_count
            if token_id != NO_TOKEN and kind != _IGNORED:
                size = _copy_stretch(data, copied_to, at, prefix, out, size)
                end_ids[end_count] = token_id
                end_count += 1
                copied_to = matched_to
    return True, _copy_stretch(data, copied_to, end, prefix, out, size), end_count


@leaf
def _split_texts(
    data: Bytes,
    ends: Int64s,
    trie: StringTrie,
    combining: Classes,
    prefix: int,
    out: Bytes,
    end_ids: Int32s,
    is_unusual: Bytes,
) -> tuple[int, int]:
    """Fill `out`, `end_ids` and `is_unusual`, and return the sizes of the first two."""
    start = size = end_count = 0
    for text in range(len(ends)):
        end = ends[text]
        new_size = new_count = 0
        is_usual = len(combining) == 0 or is_surely_composed(data, start, end, combining)
        if is_usual:
            is_usual, new_size, new_count = _split_text(data, start, end, trie, prefix, out, size, end_ids, end_count)
        if is_usual:
            size = new_size
            end_count = new_count
        else:  # The text is left empty, in place of whatever was written of it.
            out[size] = END
            size += 1
        is_unusual[text] = not is_usual
        end_ids[end_count] = NO_TOKEN
        end_count += 1
        start = end + 1
    return size, end_count
