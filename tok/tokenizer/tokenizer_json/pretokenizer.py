"""The pre-tokens of any `tokenizer.json`, exactly as the library that encodes sees them.

tokenizers 1.0 does not show its pre-tokens. So the file is given a model with no merges and an end-of-word suffix.
Each id is then one byte, and says whether that byte ends a pre-token.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.tokenizer.tokenizer_json.building import BYTE_LEVEL
from tok.tokenizer.tokenizer_json.engine import Engine

_SUFFIX = "</piece>"
# The ids from 0 are bytes within a pre-token. Then come bytes that end one, and then the added tokens.
_FIRST_ENDING_ID = 256
_FIRST_ADDED_ID = 512


class SplitTexts(NamedTuple):
    """The pre-tokens that reach the model, and the added tokens, which do not."""

    data: NDArray[np.uint8]  # the bytes of the pre-tokens
    bounds: NDArray[np.int64]  # where each pre-token starts in `data`, and where the last ends
    added_bytes: NDArray[np.uint8]  # the bytes of the added tokens
    added_places: NDArray[np.int64]  # for each of those bytes, the place in `data` before which it stood


class PreTokenizer:
    def __init__(self, spec: specs.Spec) -> None:
        tokens = [*CHARACTERS, *(character + _SUFFIX for character in CHARACTERS)]
        vocab = {token: token_id for token_id, token in enumerate(tokens)}
        model: dict[str, object] = {"type": "BPE", "vocab": vocab, "merges": [], "end_of_word_suffix": _SUFFIX}

        steps = list(specs.steps(spec.get("pre_tokenizer")))
        if spec.get("version") == "2.0":
            model["byte_level"] = True
        elif not any(step["type"] == "ByteLevel" for step in steps):
            steps.append(BYTE_LEVEL)
        pre_tokenizer = {"type": "Sequence", "pretokenizers": steps}

        added = [token for token in spec["added_tokens"] if token["content"] not in vocab]
        renumbered = [{**token, "id": token_id} for token_id, token in enumerate(added, _FIRST_ADDED_ID)]
        self._added_bytes = {token["id"]: token["content"].encode() for token in renumbered}
        self._engine = Engine({**spec, "model": model, "added_tokens": renumbered, "pre_tokenizer": pre_tokenizer})

    def pretokens(self, text: str, *, allow_special: bool = False) -> list[bytes]:
        """Return the pre-tokens of one text. An added token counts as one."""
        [ids] = self._engine.encode([text], allow_special=allow_special)
        pretokens = []
        current = bytearray()
        for token_id in ids.tolist():
            if token_id >= _FIRST_ADDED_ID:
                current += self._added_bytes[token_id]
            else:
                current.append(token_id & 0xFF)
            if token_id >= _FIRST_ENDING_ID:
                pretokens.append(bytes(current))
                current.clear()
        return pretokens

    def split(self, texts: Sequence[str]) -> SplitTexts:
        """Split many texts into arrays. Between two texts stands the byte 0xFF, as it does in a scanner's output."""
        separator = np.array([_FIRST_ENDING_ID + 0xFF], np.int32)
        rows = [row for ids in self._engine.encode(texts) for row in (ids, separator)]
        ids = np.concatenate([np.zeros(0, np.int32), *rows[:-1]])

        added_at = np.flatnonzero(ids >= _FIRST_ADDED_ID)
        added = [self._added_bytes[token_id] for token_id in ids[added_at].tolist()]
        added_bytes = np.frombuffer(b"".join(added), np.uint8)
        places = added_at - np.arange(len(added_at))
        added_places = np.repeat(places, np.array(list(map(len, added)), np.int64))

        ids = np.delete(ids, added_at)
        bounds = np.append(0, np.flatnonzero(ids >= _FIRST_ENDING_ID) + 1)
        return SplitTexts(ids.astype(np.uint8), bounds, added_bytes, added_places)
