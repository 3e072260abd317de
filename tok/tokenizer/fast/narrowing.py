"""A tokenizer for one short text. The library takes far longer to load a large vocabulary than to encode a page."""

import numpy as np

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS, spell
from tok.tokenizer.tokenizer_json.engine import Ids

_END = 4  # the bytes at each end of a token that are looked for


def narrowed(backend: Backend, text: bytes) -> tuple[Backend, Ids] | None:
    """Without tokens that the text cannot hold, and so with the same result; and the real id of each one that stays.

    None unless the merges see the text's own bytes, and nothing else.
    """
    if not (isinstance(backend, TokenizersBackend) and backend.pattern) or backend.normalizers or backend.missing_bytes:
        return None
    model, spelled = backend.spec["model"], spell(text)
    found = {spelled[at : at + size] for size in range(2, _END + 1) for at in range(len(spelled))} | {*CHARACTERS}
    kept = [token for token in model["vocab"] if token[:_END] in found and token[-_END:] in found]
    kept += [token for token in (*backend.added_tokens, model.get("unk_token")) if token in model["vocab"]]
    vocab = {token: index for index, token in enumerate(dict.fromkeys(kept))}
    pairs = specs.as_pairs(model["merges"])
    try:
        merges = [(left, right) for left, right in pairs if right in vocab and left in vocab and left + right in vocab]
    except (TypeError, ValueError):  # the library says what is wrong with them
        return None
    ids = {token: index for index, token in enumerate({**vocab, **backend.added_tokens})}
    added = [entry | {"id": ids[entry["content"]]} for entry in backend.spec["added_tokens"]]
    spec = specs.with_model(backend.spec, vocab=vocab, merges=merges) | {"added_tokens": added}
    return TokenizersBackend.of(spec), np.array([backend.vocab[token] for token in ids], np.int32)
