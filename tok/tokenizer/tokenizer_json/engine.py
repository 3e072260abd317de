"""Running a `tokenizer.json` in the tokenizers library. This is the only module that knows how 0.23 and 1.x differ."""

import threading
import uuid
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import tokenizers
from numpy.typing import NDArray

from tok.base.errors import UnencodableText, explain_library_errors
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.spec import Spec

Ids = NDArray[np.int32]

IS_VERSION_1 = not tokenizers.__version__.startswith("0.")


class Engine:
    """The library's tokenizer, with no truncation, padding, dropout or post-processor. Any thread may use it."""

    def __init__(self, spec: Spec) -> None:
        if spec["model"].get("dropout"):
            spec = specs.with_model(spec, dropout=None)
        self._spec: Spec = {**spec, "truncation": None, "padding": None, "post_processor": None}
        self._json = orjson.dumps(self._spec).decode()
        self._tokenizers: dict[bool, Any] = {}
        self._lock = threading.Lock()
        self._tokenizer(allow_special=False)  # This refuses a damaged file now, and not at the first text.

    def encode(self, texts: Sequence[str], *, allow_special: bool = False) -> list[Ids]:
        """Return the ids of each text. Without `allow_special`, a special token in a text is plain text."""
        rows = self.encode_as_library(texts, allow_special=allow_special)
        if allow_special or not self._special_tokens_in_model:
            return rows
        affected = [index for index, ids in enumerate(rows) if self._has_special_token(texts[index], ids)]
        if affected:
            corrected = self._without_special_tokens.encode_as_library([texts[index] for index in affected])
            for index, ids in zip(affected, corrected, strict=True):
                rows[index] = ids
        return rows

    def encode_as_library(self, texts: Sequence[str], *, allow_special: bool = False) -> list[Ids]:
        """Return the library's own ids. Even without `allow_special`, its model may find special tokens in a text."""
        tokenizer = self._tokenizer(allow_special=allow_special)
        with explain_library_errors("tokenizers cannot encode the text", UnencodableText):
            if IS_VERSION_1:
                encodings = tokenizer.encode_batch(
                    texts, add_special_tokens=False, encode_special_tokens=not allow_special
                )
                return [np.from_dlpack(encoding.ids_dlpack).astype(np.int32) for encoding in encodings]
            encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            return [np.array(encoding.ids, np.int32) for encoding in encodings]

    def decode(self, ids: Sequence[int]) -> str:
        tokenizer = self._tokenizer(allow_special=False)
        with explain_library_errors("tokenizers cannot decode the ids"):
            return tokenizer.decode(ids, skip_special_tokens=False)

    def _tokenizer(self, *, allow_special: bool) -> Any:
        """Return the library's object. 0.23 needs one for each value of `allow_special`, which 1.x takes by call."""
        key = allow_special and not IS_VERSION_1
        with self._lock, explain_library_errors("tokenizers cannot load it"):
            if key not in self._tokenizers:
                tokenizer: Any = tokenizers.Tokenizer.from_str(self._json)
                if IS_VERSION_1:
                    tokenizer = tokenizer.compile()
                else:
                    tokenizer.encode_special_tokens = not allow_special
                self._tokenizers[key] = tokenizer
            return self._tokenizers[key]

    @cached_property
    def _special_tokens_in_model(self) -> dict[str, int]:
        return _special_tokens_in_model(self._spec)

    def _has_special_token(self, text: str, ids: Ids) -> bool:
        present = set(ids.tolist())
        unknown_id = self._spec["model"].get("unk_id")
        # The unknown token also stands for unknown text, so it counts only if the model may have seen its name.
        normalizes = bool(self._spec.get("normalizer"))
        return any(
            token_id in present and (token_id != unknown_id or name in text or normalizes)
            for name, token_id in self._special_tokens_in_model.items()
        )

    @cached_property
    def _without_special_tokens(self) -> "Engine":
        return Engine(with_special_tokens_hidden(self._spec))


def with_special_tokens_hidden(spec: Spec) -> Spec:
    """Return a file with the same ids and scores, whose model has its special tokens under names that no text holds."""
    unguessable = uuid.uuid4().hex
    names = {name: f"{unguessable}{token_id}" for name, token_id in _special_tokens_in_model(spec).items()}
    added_tokens = [token for token in spec["added_tokens"] if token["content"] not in names]
    return specs.with_vocab_renamed(spec, names) | {"added_tokens": added_tokens}


def _special_tokens_in_model(spec: Spec) -> dict[str, int]:
    """Return the special tokens that the model looks up in text like any other. A BPE would need a merge for that."""
    if specs.model_type(spec) == "BPE":
        return {}
    vocab = specs.model_vocab(spec)
    unknown_token = spec["model"].get("unk_token")
    names = (token["content"] for token in spec["added_tokens"] if token["special"])
    # A single character has no other encoding, and a model that names its unknown token needs that name.
    return {name: vocab[name] for name in names if name in vocab and len(name) > 1 and name != unknown_token}
