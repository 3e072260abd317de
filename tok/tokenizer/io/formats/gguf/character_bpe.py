"""Writing a BPE over characters as the kind of vocabulary that llama.cpp calls `llama`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.io.formats.file_kind import Inexact, conversion_changes
from tok.tokenizer.io.formats.gguf import added_tokens
from tok.tokenizer.io.formats.sentencepiece_model import backend_of
from tok.tokenizer.tokenizer_json.building import merges_that_build
from tok.tokenizer.tokenizer_json.from_sentencepiece import (
    BYTE,
    CONTROL,
    NORMAL,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    ScoredPieces,
)


def vocabulary(model: ScoredPieces) -> dict[str, Any]:
    """Return the keys that describe the vocabulary, without their common prefix."""
    if BYTE not in model.types:
        raise Inexact("it does not fall back on bytes, which llama.cpp needs for a character that has no token.")
    return {
        "model": "llama",
        "pre": "default",
        "tokens": list(model.pieces),
        "scores": list(model.scores),
        "token_type": list(model.types),
        "unknown_token_id": model.types.index(UNKNOWN),
        "add_space_prefix": bool(model.add_dummy_prefix),
    }


def changes(backend: Backend, model: ScoredPieces, reasons: list[str]) -> list[str]:
    """Compare the backend with what llama.cpp makes of these pieces. `reasons` are those that are known already."""
    # llama.cpp merges as SentencePiece does. But it has no normalizer, and it finds the added tokens beforehand.
    types = [CONTROL if kind == USER_DEFINED else kind for kind in model.types]
    merger = backend_of(replace(model, types=types, charsmap=b"", remove_extra_whitespaces=False))
    encoder = added_tokens.encoder_around(
        merger.vocab, model.of_type(USER_DEFINED), model.of_type(CONTROL, UNKNOWN), merger.encode_ordinary
    )
    return conversion_changes(backend, encoder, [*reasons, *_merges_into_reserved_pieces(model)])


def _merges_into_reserved_pieces(model: ScoredPieces) -> Iterator[str]:
    ordinary = model.of_type(NORMAL)
    for piece in model.of_type(CONTROL, UNKNOWN, UNUSED, BYTE):
        for left, right in merges_that_build(piece, ordinary):
            yield f"llama.cpp would join {left!r} and {right!r} in ordinary text, which gives the token {piece}."
