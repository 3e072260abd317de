"""Where each token lies in the original text."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.backends.backend import Backend, split_at
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.offsets import alignment, gaps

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


def locate(backend: Backend, text: str, ids: list[int]) -> Spans:
    """`ids` must be the encoding of `text`."""
    data, surfaces = text.encode(), [backend.token_bytes[token_id] for token_id in ids]
    if backend.special_tokens_are_bytes and len(ids) != len(data):
        surfaces = _with_matched_specials(backend, data, ids)
    if b"".join(surfaces) == data:
        return _exact(ids, data, _end_to_end(surfaces))
    if isinstance(backend, TokenizersBackend) and (placed := gaps.place_in_pieces(backend, text, ids)):
        seen, bounds = placed[0], np.array(placed[1], np.int64).reshape(-1, 2)
        return _exact(ids, data, bounds) if seen == data else _traced(text, ids, seen, bounds)
    if isinstance(backend, SentencePieceBackend):
        for parts in ([text], split_at(backend.special_tokens, text)):
            own_ids, own = _sentencepiece_offsets(backend, parts)
            if own_ids == ids:
                return _from_sentencepiece(backend, data, ids, own)
    return _aligned(backend, text, ids, [b"" if i == backend.unknown_id else backend.token_bytes[i] for i in ids])


def locate_decoded(backend: Backend, ids: list[int]) -> Spans:
    data, surfaces = backend.decode(ids), [backend.token_bytes[token_id] for token_id in ids]
    if backend.decodes_by_joining:
        return _exact(ids, data, _end_to_end(surfaces))
    return _aligned(backend, data.decode(errors="replace"), ids, surfaces)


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


def _end_to_end(surfaces: list[bytes]) -> Positions:
    bounds = np.cumsum([0, *map(len, surfaces)])
    return np.column_stack([bounds[:-1], bounds[1:]])


def _characters(bounds: Positions, starts: Positions) -> Positions:
    return np.column_stack([np.searchsorted(starts, bounds[:, 0], "right") - 1, np.searchsorted(starts, bounds[:, 1])])


def _exact(ids: list[int], data: bytes, bounds: Positions) -> Spans:
    return Spans(ids, bounds, _characters(bounds, character_starts(data)))


def _with_matched_specials(backend: Backend, data: bytes, ids: list[int]) -> list[bytes]:
    surfaces, at = [], 0
    for token_id in ids:
        name = (backend.token_strings[token_id] or "").encode()
        surfaces.append(name if data.startswith(name, at) else bytes([token_id]))
        at += len(surfaces[-1])
    return surfaces


def _sentencepiece_offsets(backend: SentencePieceBackend, parts: list[str]) -> tuple[list[int], list[tuple[int, int]]]:
    """Of text and matched specials by turns, since the library knows nothing of those."""
    ids, spans, at = [], [], 0
    for index, part in enumerate(parts):
        if index % 2:
            own: Any = {"ids": [backend.special_tokens[part]], "offsets": [(0, len(part))]}
        else:
            own = backend.processor.encode(part, return_type="offset_mapping")
        ids += own["ids"]
        spans += [(at + start, at + end) for start, end in own["offsets"]]
        at += len(part)
    return ids, spans


def _from_sentencepiece(
    backend: SentencePieceBackend, data: bytes, ids: list[int], own: list[tuple[int, int]]
) -> Spans:
    """The library gives a character spelled in bytes to the last of them. Here each has it, and its own byte."""
    starts, chars = character_starts(data), np.array(own, np.int64).reshape(-1, 2)
    spans, first = starts[chars], 0
    for last, token_id in enumerate(ids):
        is_byte = backend.processor.is_byte(token_id)
        if is_byte and chars[last, 0] == chars[last, 1]:
            continue
        if is_byte:
            start, end = spans[last]
            chars[first:last], spans[first:last] = chars[last], spans[last]
            if end - start == last + 1 - first:
                spans[first : last + 1] = np.arange(start, end)[:, None] + [0, 1]
        first = last + 1
    return Spans(ids, spans, chars)


def _aligned(backend: Backend, text: str, ids: list[int], surfaces: list[bytes]) -> Spans:
    known = None if backend.is_byte_level else backend.characters
    return _traced(text, ids, b"".join(surfaces), _end_to_end(surfaces), known)


def _traced(text: str, ids: list[int], changed: bytes, bounds: Positions, known: frozenset[str] | None = None) -> Spans:
    """From where the tokens lie in what the tokenizer made of the text, to where they lie in the text."""
    output = changed.decode(errors="replace")
    output_starts, starts = character_starts(changed), character_starts(text.encode())
    sources = alignment.align(text, output, known)
    chars, spans, position = [], [], 0
    rows = zip(bounds.tolist(), _characters(bounds, output_starts).tolist(), strict=True)
    for (byte_start, byte_end), (first, end) in rows:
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
