"""The pieces of any `tokenizer.json`, as the engine that encodes sees them.

tokenizers 1.0 does not show its pieces. But under a model with no merges and an end-of-word suffix, each id is one
byte, and says whether that byte ends a piece.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.tokenizer.tokenizer_json.engine import Engine

_SUFFIX = "</piece>"
_LAST_BYTES, _ADDED = 256, 512  # where those ids start


class SplitTexts(NamedTuple):
    data: NDArray[np.uint8]
    bounds: NDArray[np.int64]
    added_bytes: NDArray[np.uint8]  # of the added tokens, which are no pieces
    added_places: NDArray[np.int64]  # for each of those bytes, the place in `data` before which it stood


class PreTokenizer:
    def __init__(self, spec: specs.Spec) -> None:
        spellings = [*CHARACTERS, *(character + _SUFFIX for character in CHARACTERS)]
        added = [token for token in spec["added_tokens"] if token["content"] not in spellings]
        self._added = [token["content"].encode() for token in added]
        vocab = {spelling: token_id for token_id, spelling in enumerate(spellings)}
        model: dict[str, object] = {"type": "BPE", "vocab": vocab, "merges": [], "end_of_word_suffix": _SUFFIX}
        steps = list(specs.steps(spec.get("pre_tokenizer")))
        if spec.get("version") == "2.0":
            model["byte_level"] = True
        elif not any(step["type"] == "ByteLevel" for step in steps):
            steps.append(specs.BYTE_LEVEL)
        renumbered = [{**token, "id": _ADDED + index} for index, token in enumerate(added)]
        splits = {"type": "Sequence", "pretokenizers": steps}
        self._engine = Engine({**spec, "model": model, "added_tokens": renumbered, "pre_tokenizer": splits})

    def packed(self, texts: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """The bytes and bounds of the pieces that reach the merges, which leaves added tokens out.

        Between texts stands the piece that a scanner puts there.
        """
        split = self.split(texts)
        return split.data, split.bounds

    def split(self, texts: Sequence[str]) -> SplitTexts:
        """What `packed` gives, and the added tokens that it leaves out."""
        end = np.array([_LAST_BYTES + 0xFF], np.int32)  # UTF-8 never has this byte
        rows = [each for row in self._engine.encode(texts) for each in (row, end)]
        ids = np.concatenate([np.zeros(0, np.int32), *rows[:-1]])
        added = np.flatnonzero(ids >= _ADDED)
        contents = [self._added[index] for index in (ids[added] - _ADDED).tolist()]
        places = np.repeat(added - np.arange(len(added)), np.array(list(map(len, contents)), np.int64))
        ids = np.delete(ids, added)
        bounds = np.append(0, np.flatnonzero(ids >= _LAST_BYTES) + 1)
        return SplitTexts(ids.astype(np.uint8), bounds, np.frombuffer(b"".join(contents), np.uint8), places)

    def pretokens(self, text: str, *, allow_special: bool = False) -> list[bytes]:
        pieces, current = [], bytearray()
        for token_id in self._engine.encode([text], allow_special=allow_special)[0].tolist():
            current += self._added[token_id - _ADDED] if token_id >= _ADDED else bytes([token_id & 0xFF])
            if token_id >= _LAST_BYTES:
                pieces.append(bytes(current))
                current.clear()
        return pieces
