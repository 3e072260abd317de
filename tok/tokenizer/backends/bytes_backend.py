"""The tokenizer whose ids are bytes."""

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


class BytesBackend(Backend):
    """The id is the byte. The specials share the ids of the first bytes, and decode as those bytes."""

    file_name = "tokenizer_config.json"
    kind = "bytes"
    is_byte_level = decodes_by_joining = special_tokens_are_bytes = True
    why_no_json = "its special tokens share ids with bytes. For example, id 0 is both <eos> and NUL."
    CLASS_NAME = "CENOCharLevelTokenizer"

    def __init__(self, data: bytes = b"{}") -> None:
        stored = parse_json(data, "It")
        self.settings: dict[str, Any] = {
            "tokenizer_class": self.CLASS_NAME,
            **{key: stored.get(key, default) for key, default in (("vocab_size", 512), ("eos_id", 0), ("pad_id", 1))},
            **{f"{role}_token": stored.get(f"{role}_token") or f"<{role}>" for role in ("eos", "pad", "unk")},
        }
        self.data = to_json(self.settings)
        self.vocab_size, ids = self.settings["vocab_size"], (self.settings["eos_id"], self.settings["pad_id"], 2)
        specs.check_ids([self.vocab_size, *ids])
        if self.vocab_size < 256 or max(ids) > 255:
            raise TokError("A byte tokenizer needs a vocab_size of at least 256, and special ids below 256.")
        names = (self.settings[f"{role}_token"] for role in ("eos", "pad", "unk"))
        self.special_tokens = self.added_tokens = dict(zip(names, ids, strict=True))
        self.vocab = {chr(byte): byte for byte in range(256)} | self.special_tokens
        self.shared_ids = {}  # its special tokens share ids by design

    @cached_property
    def token_bytes(self) -> list[bytes]:
        return [bytes([byte]) for byte in range(256)] + [b""] * (self.vocab_size - 256)

    def files(self) -> dict[str, bytes]:
        return super().files() | {"vocab.json": to_json(self.vocab)}

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._around_specials(text, str.encode) for text in texts]
        return [np.frombuffer(text.encode(), np.uint8).astype(np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        return bytes(ids)

    def round_trip_change(self, text: bytes, ids: list[int]) -> Change | None:
        return None  # a matched special decodes as its byte, by design
