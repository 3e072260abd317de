"""The tokenizers library. This is the only module that knows how 0.23 and 1.x differ."""

import threading
import uuid
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import tokenizers
from numpy.typing import NDArray

from tok.base.errors import explain_library_errors
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.spec import Spec

Ids = NDArray[np.int32]

IS_VERSION_1 = not tokenizers.__version__.startswith("0.")


class Engine:
    """Encodes with no truncation, padding, dropout or post-processor."""

    def __init__(self, spec: Spec) -> None:
        model = {**spec["model"], "dropout": None} if spec["model"].get("dropout") else spec["model"]
        plain = {**spec, "model": model, "truncation": None, "padding": None, "post_processor": None}
        self._spec, self._json = plain, orjson.dumps(plain).decode()
        self._built: dict[bool, Any] = {}
        self._lock = threading.Lock()
        self._get(allow_special=False)

    def _get(self, *, allow_special: bool) -> Any:
        key = allow_special and not IS_VERSION_1  # 0.23 keeps this choice in the object, and 1.x takes it by call
        with self._lock, explain_library_errors("tokenizers cannot load it"):
            if key not in self._built:
                built: Any = tokenizers.Tokenizer.from_str(self._json)
                if IS_VERSION_1:
                    built = built.compile()
                else:
                    built.encode_special_tokens = not allow_special
                self._built[key] = built
            return self._built[key]

    def encode(self, texts: Sequence[str], *, allow_special: bool = False) -> list[Ids]:
        """Unless `allow_special` is given, a special token's string is plain text."""
        encoded = self.encode_as_library(texts, allow_special=allow_special)
        if allow_special or not self._found_in_text:
            return encoded
        if affected := [index for index, row in enumerate(encoded) if self._has_special(texts[index], row)]:
            again = self._without_specials.encode_as_library([texts[index] for index in affected])
            for index, row in zip(affected, again, strict=True):
                encoded[index] = row
        return encoded

    def encode_as_library(self, texts: Sequence[str], *, allow_special: bool = False) -> list[Ids]:
        """Without `allow_special` the library does not look for special tokens, but its model may still find them."""
        built = self._get(allow_special=allow_special)
        with explain_library_errors("tokenizers cannot encode the text"):
            if IS_VERSION_1:
                encodings = built.encode_batch(texts, add_special_tokens=False, encode_special_tokens=not allow_special)
                return [np.from_dlpack(encoding.ids_dlpack).astype(np.int32) for encoding in encodings]
            return [np.array(found.ids, np.int32) for found in built.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, ids: Sequence[int]) -> str:
        built = self._get(allow_special=False)
        with explain_library_errors("tokenizers cannot decode the ids"):
            return built.decode(ids, skip_special_tokens=False)

    @cached_property
    def _found_in_text(self) -> dict[str, int]:
        """The special tokens that the model looks up as it does any other, as a Unigram does. A BPE needs a merge."""
        if specs.model_type(self._spec) == "BPE":
            return {}
        vocab, unknown = specs.model_vocab(self._spec), self._spec["model"].get("unk_token")
        names = (token["content"] for token in self._spec["added_tokens"] if token["special"])
        # A single character has no other spelling, and a model that names its unknown token needs that name.
        return {name: vocab[name] for name in names if name in vocab and len(name) > 1 and name != unknown}

    def _has_special(self, text: str, ids: Ids) -> bool:
        """The unknown token's id counts only where the text spells its name, as it also stands for unknown text."""
        present, unknown = set(ids.tolist()), self._spec["model"].get("unk_id")
        return any(i in present and (i != unknown or name in text) for name, i in self._found_in_text.items())

    @cached_property
    def _without_specials(self) -> "Engine":
        """The same ids and scores, with those special tokens under names that no text holds."""
        unguessable = uuid.uuid4().hex
        names = {name: f"{unguessable}{token_id}" for name, token_id in self._found_in_text.items()}
        vocab = self._spec["model"]["vocab"]
        if isinstance(vocab, dict):
            vocab = {names.get(token, token): token_id for token, token_id in vocab.items()}
        else:
            vocab = [[names.get(token, token), score] for token, score in vocab]
        added = [token for token in self._spec["added_tokens"] if token["content"] not in names]
        return Engine(specs.with_model(self._spec, vocab=vocab) | {"added_tokens": added})
