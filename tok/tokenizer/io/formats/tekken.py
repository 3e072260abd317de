"""Mistral's `tekken.json`: ranks, after a block of specials."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any

from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind, cached_backend
from tok.tokenizer.io.formats.tiktoken_ranks import from_ranks
from tok.tokenizer.tokenizer_json import spec as specs

# What a tekken.json up to v7 implies.
_TEKKEN_SPECIALS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)


class Tekken(FileKind):
    description = "a tekken.json"
    main_files = ("tekken.json",)

    def recognises(self, file: MainFile) -> bool:
        return isinstance(file.json.get("config"), dict)

    def read(self, file: MainFile, hints: RankFileOptions) -> TokenizersBackend:
        return cached_backend(hashlib.sha256(file.data).hexdigest(), lambda: _rebuilt(file.json))


def _rebuilt(content: Mapping[str, Any]) -> TokenizersBackend:
    config = content["config"]
    slots, size = config["default_num_special_tokens"], config["default_vocab_size"]
    specs.check_ids([slots, size])
    names = dict(enumerate(_TEKKEN_SPECIALS))
    if content.get("special_tokens"):
        names = {entry["rank"]: entry["token_str"] for entry in content["special_tokens"]}
    entries = content["vocab"][: size - slots]
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + slots for entry in entries}
    return from_ranks(ranks, config["pattern"], {names.get(slot, f"<SPECIAL_{slot}>"): slot for slot in range(slots)})
