"""Narrowing a vocabulary to one short text. The library takes far longer to load a large one than to encode a page."""

import numpy as np

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, bytes_to_token
from tok.tokenizer.tokenizer_json.engine import Ids

_END_BYTES = 4  # A token is kept if the text holds this many of its first bytes, and of its last.


def narrowed(backend: Backend, text: bytes) -> tuple[Backend, Ids] | None:
    """Return a backend without the tokens that the text cannot hold, and the real id of each token that it keeps.

    Return None unless the merges see the text's own bytes and nothing else, since the result could then differ.
    """
    if (
        not isinstance(backend, TokenizersBackend)
        or not backend.is_byte_level
        or not backend.pattern
        or backend.normalizers
        or backend.missing_bytes
    ):
        return None
    model = backend.spec["model"]
    substrings = _short_substrings(bytes_to_token(text))
    kept = [token for token in model["vocab"] if token[:_END_BYTES] in substrings and token[-_END_BYTES:] in substrings]
    kept += [token for token in (*backend.added_tokens, model.get("unk_token")) if token in model["vocab"]]
    vocab = {token: token_id for token_id, token in enumerate(dict.fromkeys(kept))}
    pairs = specs.as_pairs(model["merges"])
    try:
        merges = [(left, right) for left, right in pairs if right in vocab and left in vocab and left + right in vocab]
    except (TypeError, ValueError):  # The merges are malformed, which the library will report.
        return None

    new_ids = {token: token_id for token_id, token in enumerate({**vocab, **backend.added_tokens})}
    added_tokens = [entry | {"id": new_ids[entry["content"]]} for entry in backend.spec["added_tokens"]]
    spec = specs.with_model(backend.spec, vocab=vocab, merges=merges) | {"added_tokens": added_tokens}
    real_ids = np.array([backend.vocab[token] for token in new_ids], np.int32)
    return TokenizersBackend.of(spec), real_ids


def _short_substrings(text: str) -> set[str]:
    substrings = {text[start : start + length] for length in range(2, _END_BYTES + 1) for start in range(len(text))}
    return substrings.union(CHARACTERS)
