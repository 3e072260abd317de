"""Where each token lies in the original text."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer import alignment
from tok.tokenizer.families import ByteFamily, Family, JsonFamily, SentencePieceFamily

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Token:
    """Spans are half-open. A token that holds part of a character has that whole character in `chars`."""

    id: int
    bytes: tuple[int, int]
    chars: tuple[int, int]


class Spans(NamedTuple):
    ids: list[int]
    bytes: Positions  # a row of start and end for each token
    chars: Positions

    def tokens(self) -> list[Token]:
        rows = zip(self.ids, self.bytes.tolist(), self.chars.tolist(), strict=True)
        return [Token(token_id, (b[0], b[1]), (c[0], c[1])) for token_id, b, c in rows]


def with_marks(tokens: list[Token], text: str, before: list[int], after: list[int]) -> list[Token]:
    size, length = len(text.encode()), len(text)
    first = [Token(token_id, (0, 0), (0, 0)) for token_id in before]
    return first + tokens + [Token(token_id, (size, size), (length, length)) for token_id in after]


def locate(family: Family, text: str, ids: list[int]) -> Spans:
    """`ids` must be the encoding of `text`."""
    data, surfaces = text.encode(), [family.surfaces[token_id] for token_id in ids]
    if isinstance(family, ByteFamily) and len(ids) != len(data):
        surfaces = _with_matched_specials(family, data, ids)
    if b"".join(surfaces) == data:
        return Spans(ids, *_tiling(surfaces, character_starts(data)))
    if isinstance(family, SentencePieceFamily):
        own = family.processor.encode(text, return_type="offset_mapping")
        if own["ids"] == ids:  # it knows nothing of specials matched in the text
            return _from_sentencepiece(family, data, ids, own["offsets"])
    return _aligned(family, text, ids, surfaces)


def locate_decoded(family: Family, ids: list[int]) -> Spans:
    data = family.decode(ids)
    if family.is_byte_level:
        return Spans(ids, *_tiling([family.surfaces[token_id] for token_id in ids], character_starts(data)))
    text = data.decode(errors="replace")
    return _aligned(family, text, ids, [family.surfaces[token_id] for token_id in ids], decoded=True)


def character_starts(data: bytes) -> Positions:
    """The first byte of each character, then the end. A broken sequence is one character, as `decode` has it."""
    try:
        data.decode()
    except UnicodeDecodeError:
        starts, at = [], 0
        while at < len(data):
            starts.append(at)
            try:
                at += len(data[at : at + 4].decode()[0].encode())
            except UnicodeDecodeError as error:
                at += len(data[at : at + error.start].decode()[:1].encode()) or error.end
        return np.array([*starts, len(data)])
    return np.append(np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80), len(data))


def _tiling(surfaces: list[bytes], starts: Positions) -> tuple[Positions, Positions]:
    bounds = np.cumsum([0, *map(len, surfaces)])
    chars = np.searchsorted(starts, bounds[:-1], "right") - 1, np.searchsorted(starts, bounds[1:])
    return np.column_stack([bounds[:-1], bounds[1:]]), np.column_stack(chars)


def _with_matched_specials(family: ByteFamily, data: bytes, ids: list[int]) -> list[bytes]:
    surfaces, at = [], 0
    for token_id in ids:
        name = (family.spellings[token_id] or "").encode()
        surfaces.append(name if data.startswith(name, at) else bytes([token_id]))
        at += len(surfaces[-1])
    return surfaces


def _from_sentencepiece(family: SentencePieceFamily, data: bytes, ids: list[int], own: list[tuple[int, int]]) -> Spans:
    """The library gives a character spelled in bytes to the last of them. Here each has it, and its own byte."""
    starts, chars = character_starts(data), np.array(own, np.int64).reshape(-1, 2)
    spans, first = starts[chars], 0
    for last, token_id in enumerate(ids):
        is_byte = family.processor.is_byte(token_id)
        if is_byte and chars[last, 0] == chars[last, 1]:
            continue
        if is_byte:
            start, end = spans[last]
            chars[first:last], spans[first:last] = chars[last], spans[last]
            if end - start == last + 1 - first:
                spans[first : last + 1] = np.arange(start, end)[:, None] + [0, 1]
        first = last + 1
    return Spans(ids, spans, chars)


def _aligned(family: Family, text: str, ids: list[int], surfaces: list[bytes], *, decoded: bool = False) -> Spans:
    if not decoded and family.unknown_id in ids and family.surfaces[family.unknown_id or 0].decode() not in text:
        unknown = alignment.UNKNOWN.encode()
        surfaces = [unknown if i == family.unknown_id else surface for i, surface in zip(ids, surfaces, strict=True)]
    joined = b"".join(surfaces)
    output = joined.decode(errors="replace")
    output_starts, starts = character_starts(joined), character_starts(text.encode())
    by_word = isinstance(family, JsonFamily) and family.model_type in ("WordPiece", "WordLevel")
    sources = alignment.align(text, output, None if family.is_byte_level else family.characters, by_word=by_word)
    chars, spans, position = [], [], 0
    for (byte_start, byte_end), (first, end) in zip(
        *(part.tolist() for part in _tiling(surfaces, output_starts)), strict=True
    ):
        found = [source for source in sources[first:end] if source[0] < source[1]]
        start, position = (found[0][0], found[-1][1]) if found else (position, position)
        chars.append((start, position))
        span = [starts[start], starts[position]]
        if found and output[first] == text[start]:  # then a token that holds part of it has just those bytes
            span[0] += byte_start - output_starts[first]
        if found and output[end - 1] == text[position - 1]:
            span[1] -= output_starts[end] - byte_end
        spans.append(span)
    return Spans(ids, np.array(spans, np.int64).reshape(-1, 2), np.array(chars, np.int64).reshape(-1, 2))
