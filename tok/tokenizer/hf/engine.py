"""The tokenizers library. This is the only module that knows how 0.23 and 1.x differ."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import tokenizers
from numpy.typing import NDArray

from tok.base.errors import explain_library_errors
from tok.tokenizer.hf.spec import Spec

Ids = NDArray[np.int32]

IS_VERSION_1 = not tokenizers.__version__.startswith("0.")


class Engine:
    """Encodes with no truncation, padding, dropout or post-processor."""

    def __init__(self, spec: Spec) -> None:
        model = {**spec["model"], "dropout": None} if spec["model"].get("dropout") else spec["model"]
        plain = {**spec, "model": model, "truncation": None, "padding": None, "post_processor": None}
        self._json = orjson.dumps(plain).decode()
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
