"""The backend whose ids are bytes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tok.base.errors import TokError
from tok.base.files import parse_json, to_json
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.engine import Ids

_UNKNOWN_ID = 2


class BytesBackend(Backend):
    """Each byte is its own id. The special tokens share the ids of the first bytes, and decode as those bytes."""

    CLASS_NAME = "CENOCharLevelTokenizer"

    file_name = "tokenizer_config.json"
    kind = "bytes"
    is_byte_level = True
    decodes_by_joining = True
    special_tokens_are_bytes = True
    why_no_json = "its special tokens share ids with bytes. For example, id 0 is both <eos> and NUL."

    def __init__(self, data: bytes = b"{}") -> None:
        stored = parse_json(data, "It")
        settings: dict[str, Any] = {
            "tokenizer_class": self.CLASS_NAME,
            "vocab_size": stored.get("vocab_size", 512),
            "eos_id": stored.get("eos_id", 0),
            "pad_id": stored.get("pad_id", 1),
            "eos_token": stored.get("eos_token") or "<eos>",
            "pad_token": stored.get("pad_token") or "<pad>",
            "unk_token": stored.get("unk_token") or "<unk>",
        }
        names = [settings["eos_token"], settings["pad_token"], settings["unk_token"]]
        ids = [settings["eos_id"], settings["pad_id"], _UNKNOWN_ID]
        specs.check_ids([settings["vocab_size"], *ids])
        if settings["vocab_size"] < 256 or max(ids) > 255:
            raise TokError("A byte tokenizer needs a vocab_size of at least 256, and special ids below 256.")

        self.settings = settings
        self.data = to_json(settings)
        self.vocab_size = settings["vocab_size"]
        self.special_tokens = dict(zip(names, ids, strict=True))
        self.added_tokens = self.special_tokens
        self.vocab = {chr(byte): byte for byte in range(256)} | self.special_tokens
        self.shared_ids = {}  # Its special tokens share ids by design, which is no fault to report.

    @cached_property
    def token_bytes(self) -> list[bytes]:
        return [bytes([byte]) for byte in range(256)] + [b""] * (self.vocab_size - 256)

    def files(self) -> dict[str, bytes]:
        return super().files() | {"vocab.json": to_json(self.vocab)}

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._encode_with_special_tokens(text, str.encode) for text in texts]
        return [np.frombuffer(text.encode(), np.uint8).astype(np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        return bytes(ids)

    def round_trip_change(self, text: bytes, ids: list[int]) -> Change | None:
        """Report nothing, since a matched special token decodes as its byte by design."""
        return None
