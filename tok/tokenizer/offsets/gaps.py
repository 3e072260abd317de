"""Placing tokens that leave gaps in their text, because some stand for unknown characters or bytes were dropped.

The library shows the pre-tokens that its model was given, so nothing about them has to be guessed.
"""

from bisect import bisect
from itertools import accumulate

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

Span = tuple[int, int]


def place_in_pretokens(backend: TokenizersBackend, text: str, ids: list[int]) -> tuple[bytes, list[Span]] | None:
    """Return the text as the model saw it, and each token's bytes in that. Return None if there is no gap or no fit."""
    if not (backend.missing_bytes or backend.unknown_id in ids):
        return None
    allow_special = backend.encode_ordinary([text])[0] != ids
    pretokens = backend.pretokenizer.pretokens(text, allow_special=allow_special)
    if not backend.is_byte_level:
        pretokens = [pretoken.replace(SPACE_MARK.encode(), b" ") for pretoken in pretokens]
    cursor = _Cursor(backend, pretokens, allow_special=allow_special)
    spans = []
    for token_id, next_id in zip(ids, [*ids[1:], None], strict=False):
        span = cursor.pass_unknown(next_id) if token_id == backend.unknown_id else cursor.pass_token(token_id)
        if span is None:
            return None
        spans.append(span)
    return cursor.data, spans


class _Cursor:
    """A position in the joined pre-tokens, which moves past one token at a time."""

    def __init__(self, backend: TokenizersBackend, pretokens: list[bytes], *, allow_special: bool) -> None:
        self.data = b"".join(pretokens)
        self._at = 0
        self._pretoken_ends = list(accumulate(map(len, pretokens)))
        self._backend = backend
        self._dropped_bytes = bytes(backend.missing_bytes)
        self._added_ids = set(backend.added_tokens.values())
        # The unknown token can stand for its own name, unless it is a special token that is read as plain text.
        is_special = backend.model_type == "Unigram" and backend.unknown_id in backend.special_tokens.values()
        self._unknown_name = b"" if is_special and not allow_special else backend.token_bytes[backend.unknown_id or 0]

    def pass_token(self, token_id: int) -> Span | None:
        """Move past a token and any dropped bytes before or within it, and return its span."""
        token = self._backend.token_bytes[token_id]
        # An added token may hold bytes that are dropped elsewhere, and a merge may reach across dropped ones.
        is_unbroken = token_id in self._added_ids or self._is_next(token)
        parts = [token] if is_unbroken else [bytes([byte]) for byte in token]
        starts = []
        for part in parts:
            while not self._is_next(part):
                if self._at == len(self.data) or self.data[self._at] not in self._dropped_bytes:
                    return None
                self._at += 1
            starts.append(self._at)
            self._at += len(part)
        return min(starts, default=self._at), self._at

    def pass_unknown(self, next_id: int | None) -> Span | None:
        """Move past the text that one unknown token stands for, and return its span."""
        backend = self._backend
        start = self._at
        if start == len(self.data):
            return None
        pretoken_end = self._pretoken_ends[bisect(self._pretoken_ends, start)]
        if backend.model_type in ("WordPiece", "WordLevel"):
            self._at = pretoken_end
        else:
            self._pass_symbol()
        fuses_unknowns = backend.model_type == "Unigram" or backend.spec["model"].get("fuse_unk")
        while fuses_unknowns and self._at < pretoken_end and not self._is_known_token_next(next_id):
            self._pass_symbol()
        return start, self._at

    def _pass_symbol(self) -> None:
        """Move past the unknown token's own name, or else past one byte or character, whichever the model reads."""
        if self._is_unknown_name_next():
            self._at += len(self._unknown_name)
        elif self._backend.is_byte_level:
            self._at += 1
        else:
            character = self.data[self._at : self._at + 4].decode(errors="ignore")[:1]
            self._at += len(character.encode()) or 1

    def _is_known_token_next(self, token_id: int | None) -> bool:
        if token_id is None or token_id == self._backend.unknown_id or self._is_unknown_name_next():
            return False
        token = self._backend.token_bytes[token_id]
        return bool(token) and self._is_next(token)

    def _is_unknown_name_next(self) -> bool:
        return bool(self._unknown_name) and self._is_next(self._unknown_name)

    def _is_next(self, data: bytes) -> bool:
        return self.data.startswith(data, self._at)
