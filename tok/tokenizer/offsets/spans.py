"""The span of each token in its text, in bytes and in characters."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.displayed import DisplayedList
from tok.tokenizer.backends.backend import Backend, split_at
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.offsets import alignment, gaps

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Token:
    """A token and its half-open spans. One that holds part of a character has that whole character in `chars`."""

    id: int
    bytes: tuple[int, int]
    chars: tuple[int, int]


class Tokens(DisplayedList[Token]):
    """A list of tokens, which a notebook shows in colours."""

    backend: Backend  # which spells them

    @classmethod
    def of(cls, tokens: list[Token], backend: Backend) -> "Tokens":
        listed = cls(tokens)
        listed.backend = backend
        return listed

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # A copy should not carry the whole vocabulary along.


class Spans(NamedTuple):
    """The tokens of a text. Each array has a row for each token, with its start and its end."""

    ids: list[int]
    bytes: Positions
    chars: Positions

    def tokens(self) -> list[Token]:
        rows = zip(self.ids, self.bytes.tolist(), self.chars.tolist(), strict=True)
        return [Token(token_id, tuple(byte_span), tuple(char_span)) for token_id, byte_span, char_span in rows]


def locate(backend: Backend, text: str, ids: list[int]) -> Spans:
    """Find where the tokens of a text lie in it. `ids` must be the encoding of `text`."""
    data = text.encode()
    if backend.special_tokens_are_bytes and len(ids) != len(data):
        tokens = _bytes_with_special_tokens(backend, data, ids)
    else:
        tokens = [backend.token_bytes[token_id] for token_id in ids]
    if b"".join(tokens) == data:
        return _from_byte_spans(ids, data, _end_to_end(tokens))

    # The tokenizer has changed the text. Ask its library what happened if possible, and otherwise align the two.
    if isinstance(backend, TokenizersBackend) and (placed := gaps.place_in_pretokens(backend, text, ids)):
        seen, byte_spans = placed
        if seen == data:
            return _from_byte_spans(ids, data, _as_rows(byte_spans))
        return _traced_to_text(text, ids, seen, _as_rows(byte_spans))
    if isinstance(backend, SentencePieceBackend):
        for parts in ([text], split_at(backend.special_tokens, text)):
            library_ids, char_spans = _sentencepiece_offsets(backend, parts)
            if library_ids == ids:
                return _from_sentencepiece(backend, data, ids, _as_rows(char_spans))
    tokens = [b"" if token_id == backend.unknown_id else backend.token_bytes[token_id] for token_id in ids]
    return _aligned(backend, text, ids, tokens)


def locate_decoded(backend: Backend, ids: list[int]) -> Spans:
    """Find where some tokens lie in the text that they decode to."""
    data = backend.decode(ids)
    tokens = [backend.token_bytes[token_id] for token_id in ids]
    if backend.decodes_by_joining:
        return _from_byte_spans(ids, data, _end_to_end(tokens))
    return _aligned(backend, data.decode(errors="replace"), ids, tokens)


def with_bos_and_eos(tokens: list[Token], text: str, before: list[int], after: list[int]) -> list[Token]:
    """Put ids before and after the tokens of a text, with empty spans at its ends."""
    byte_count = len(text.encode())
    first = [Token(token_id, (0, 0), (0, 0)) for token_id in before]
    last = [Token(token_id, (byte_count, byte_count), (len(text), len(text))) for token_id in after]
    return first + tokens + last


def _character_starts(data: bytes) -> Positions:
    """Return where each character starts, and then the end. A broken sequence is one character, as in `decode`."""
    try:
        data.decode()
    except UnicodeDecodeError:
        starts = [0]
        while starts[-1] < len(data):
            starts.append(starts[-1] + _first_character_length(data[starts[-1] : starts[-1] + 4]))
        return np.array(starts)
    is_first_byte = np.frombuffer(data, np.uint8) & 0xC0 != 0x80
    return np.append(np.flatnonzero(is_first_byte), len(data))


def _first_character_length(data: bytes) -> int:
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        if error.start == 0:
            return error.end
        text = data[: error.start].decode()
    return len(text[0].encode())


def _as_rows(spans: list[tuple[int, int]]) -> Positions:
    return np.array(spans, np.int64).reshape(-1, 2)


def _end_to_end(tokens: list[bytes]) -> Positions:
    """Return the byte spans of tokens that follow one another with no gaps."""
    bounds = np.cumsum([0, *map(len, tokens)])
    return np.column_stack([bounds[:-1], bounds[1:]])


def _char_spans(byte_spans: Positions, character_starts: Positions) -> Positions:
    """Return the characters that each span of bytes touches."""
    starts = np.searchsorted(character_starts, byte_spans[:, 0], "right") - 1
    ends = np.searchsorted(character_starts, byte_spans[:, 1])
    return np.column_stack([starts, ends])


def _from_byte_spans(ids: list[int], data: bytes, byte_spans: Positions) -> Spans:
    return Spans(ids, byte_spans, _char_spans(byte_spans, _character_starts(data)))


def _bytes_with_special_tokens(backend: Backend, data: bytes, ids: list[int]) -> list[bytes]:
    """Return what each id stands for in this text, where an id may be either a byte or a special token."""
    tokens = []
    at = 0
    for token_id in ids:
        name = (backend.token_strings[token_id] or "").encode()
        token = name if data.startswith(name, at) else bytes([token_id])
        tokens.append(token)
        at += len(token)
    return tokens


def _sentencepiece_offsets(backend: SentencePieceBackend, parts: list[str]) -> tuple[list[int], list[tuple[int, int]]]:
    """Return the library's ids and character spans. The odd parts are special tokens, which it cannot match."""
    ids = []
    spans = []
    at = 0
    for index, part in enumerate(parts):
        if index % 2:
            ids.append(backend.special_tokens[part])
            spans.append((at, at + len(part)))
        else:
            encoded = backend.processor.encode(part, return_type="offset_mapping")
            ids += encoded["ids"]
            spans += [(at + start, at + end) for start, end in encoded["offsets"]]
        at += len(part)
    return ids, spans


def _from_sentencepiece(backend: SentencePieceBackend, data: bytes, ids: list[int], char_spans: Positions) -> Spans:
    """Correct the library's spans for a character that falls back on bytes.

    The library gives that character to the last of its byte tokens. Here each of them has it, and its own byte.
    """
    byte_spans = _character_starts(data)[char_spans]
    first = 0
    for last, token_id in enumerate(ids):
        if backend.processor.is_byte(token_id):
            if char_spans[last, 0] == char_spans[last, 1]:  # More bytes of this character follow.
                continue
            char_spans[first:last] = char_spans[last]
            byte_spans[first:last] = byte_spans[last]
            start, end = byte_spans[last]
            if end - start == last + 1 - first:  # Otherwise the normalizer has changed the character.
                byte_spans[first : last + 1] = np.arange(start, end)[:, None] + [0, 1]
        first = last + 1
    return Spans(ids, byte_spans, char_spans)


def _aligned(backend: Backend, text: str, ids: list[int], tokens: list[bytes]) -> Spans:
    known = None if backend.is_byte_level else backend.characters
    return _traced_to_text(text, ids, b"".join(tokens), _end_to_end(tokens), known)


def _traced_to_text(
    text: str, ids: list[int], changed: bytes, changed_spans: Positions, known: frozenset[str] | None = None
) -> Spans:
    """Turn spans in `changed`, which is what the tokenizer made of the text, into spans in the text itself."""
    output = changed.decode(errors="replace")
    output_starts = _character_starts(changed)
    text_starts = _character_starts(text.encode())
    sources = alignment.align(text, output, known)
    byte_spans = []
    char_spans = []
    end = 0
    rows = zip(changed_spans.tolist(), _char_spans(changed_spans, output_starts).tolist(), strict=True)
    for (changed_start, changed_end), (output_start, output_end) in rows:
        found = [source for source in sources[output_start:output_end] if source[0] < source[1]]
        # A token that came from nothing gets an empty span after the one before it.
        start, end = (found[0][0], found[-1][1]) if found else (end, end)
        byte_start, byte_end = text_starts[start], text_starts[end]
        # A token that holds part of an unchanged character gets just those bytes.
        if found and output[output_start] == text[start]:
            byte_start += changed_start - output_starts[output_start]
        if found and output[output_end - 1] == text[end - 1]:
            byte_end -= output_starts[output_end] - changed_end
        char_spans.append((start, end))
        byte_spans.append((byte_start, byte_end))
    return Spans(ids, _as_rows(byte_spans), _as_rows(char_spans))
