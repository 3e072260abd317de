"""Placing tokens that do not spell out their text: some stand for unknown characters, or bytes were dropped.

The library shows the pieces that its model was given, so nothing about them need be guessed.
"""

from bisect import bisect
from itertools import accumulate

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend


def place_in_pieces(
    backend: TokenizersBackend, text: str, ids: list[int]
) -> tuple[bytes, list[tuple[int, int]]] | None:
    """The text as the model saw it, and each token's bytes in that. None where there is no gap, or no fit."""
    if not (backend.missing_bytes or backend.unknown_id in ids):
        return None
    matched_specials = backend.plain_ids([text])[0] != ids
    pieces = backend.pretokenizer.pretokens(text, allow_special=matched_specials)
    if not backend.is_byte_level:
        pieces = [piece.replace("▁".encode(), b" ") for piece in pieces]
    walk, bounds = _Walk(backend, pieces, matched_specials=matched_specials), []
    for token_id, following in zip(ids, [*ids[1:], None], strict=False):
        span = walk.over_unknown(following) if token_id == backend.unknown_id else walk.over(token_id)
        if span is None:
            return None
        bounds.append(span)
    return walk.data, bounds


class _Walk:
    def __init__(self, backend: TokenizersBackend, pieces: list[bytes], *, matched_specials: bool) -> None:
        self._backend, self._dropped = backend, bytes(backend.missing_bytes)
        self._added = set(backend.added_tokens.values())
        # The unknown token can stand for its own name, except where that is a special token read as plain text.
        is_plain = backend.model_type == "Unigram" and backend.unknown_id in backend.special_tokens.values()
        self._unknown_name = b"" if is_plain and not matched_specials else backend.token_bytes[backend.unknown_id or 0]
        self.data, self._piece_ends, self._at = b"".join(pieces), list(accumulate(map(len, pieces))), 0

    def over(self, token_id: int) -> tuple[int, int] | None:
        surface, starts = self._backend.token_bytes[token_id], []
        # An added token may hold bytes that are dropped elsewhere, and a merge may reach across dropped ones.
        is_whole = token_id in self._added or self._sees(surface)
        for part in [surface] if is_whole else [bytes([byte]) for byte in surface]:
            while not self._sees(part):
                if self._at == len(self.data) or self.data[self._at] not in self._dropped:
                    return None
                self._at += 1
            starts.append(self._at)
            self._at += len(part)
        return min(starts, default=self._at), self._at

    def over_unknown(self, following: int | None) -> tuple[int, int] | None:
        backend, start = self._backend, self._at
        if start == len(self.data):
            return None
        piece_end = self._piece_ends[bisect(self._piece_ends, start)]
        own = self._unknown_name
        stop = b"" if following in (None, backend.unknown_id) else backend.token_bytes[following or 0]
        self._at = piece_end if backend.model_type in ("WordPiece", "WordLevel") else self._after_one(own)
        if backend.model_type == "Unigram" or backend.spec["model"].get("fuse_unk"):
            while self._at < piece_end and not (stop and self._sees(stop) and not (own and self._sees(own))):
                self._at = self._after_one(own)
        return start, self._at

    def _sees(self, surface: bytes) -> bool:
        return self.data.startswith(surface, self._at)

    def _after_one(self, spelling: bytes) -> int:
        """Past one of the model's symbols, or the unknown token's own spelling."""
        if spelling and self._sees(spelling):
            return self._at + len(spelling)
        character = self.data[self._at : self._at + 4].decode(errors="ignore")[:1]
        return self._at + (1 if self._backend.is_byte_level else len(character.encode()) or 1)
