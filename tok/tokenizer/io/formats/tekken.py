"""Mistral's `tekken.json`, which holds a block of special tokens and then tiktoken's ranks."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any

from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.folder import MainFile
from tok.tokenizer.io.formats.file_kind import FileKind
from tok.tokenizer.io.formats.tiktoken_ranks import backend_from_ranks, cached_backend
from tok.tokenizer.tokenizer_json import spec as specs

# Files up to version 7 do not list their special tokens, and have these.
_DEFAULT_SPECIAL_TOKENS = (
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
        return cached_backend(hashlib.sha256(file.data).hexdigest(), lambda: _build(file.json))


def _build(content: Mapping[str, Any]) -> TokenizersBackend:
    config = content["config"]
    special_count = config["default_num_special_tokens"]
    vocab_size = config["default_vocab_size"]
    specs.check_ids([special_count, vocab_size])
    if content.get("special_tokens"):
        names = {entry["rank"]: entry["token_str"] for entry in content["special_tokens"]}
    else:
        names = dict(enumerate(_DEFAULT_SPECIAL_TOKENS))
    special_tokens = {names.get(token_id, f"<SPECIAL_{token_id}>"): token_id for token_id in range(special_count)}
    entries = content["vocab"][: vocab_size - special_count]
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + special_count for entry in entries}
    return backend_from_ranks(ranks, config["pattern"], special_tokens)
