"""A folder."""

import codecs
import io
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tok.base import limits
from tok.base.errors import TokError
from tok.base.files import parse_json
from tok.base.paths import permitted
from tok.base.units import short
from tok.tokenizer import config as configs
from tok.tokenizer.io import gguf_metadata as metadata
from tok.tokenizer.saving import named_templates_in

RANK_SETTINGS_FILE = "tiktoken.json"
MODEL_FILE = "config.json"


@dataclass
class Folder:
    path: Path
    trusted: bool  # one of Tok's own downloads, which may lie outside a data root
    has_side_files: bool = True

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def read(self, name: str) -> bytes:
        path = self.path / name if self.trusted else permitted(self.path / name)
        if not path.is_file():
            raise TokError(f"There is no file {name}.")
        with path.open("rb") as file:
            if file.peek().startswith(metadata.MAGIC):
                return metadata.head(file)
        if path.stat().st_size > limits.TOKENIZER_FILE_BYTES:
            raise TokError(f"{name} is over {short(limits.TOKENIZER_FILE_BYTES, 'B')}, the limit for tokenizer files.")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)

    def json(self, name: str, *, always: bool = False) -> dict[str, Any]:
        return dict(parse_json(self.read(name), name)) if (self.has_side_files or always) and self.has(name) else {}

    def settings(self) -> dict[str, Any]:
        stored, roles = self.json(configs.FILE_NAME), self.json("special_tokens_map.json")
        is_newer = "added_tokens_decoder" in stored  # transformers then prefers it to the older map
        settings = self.json(RANK_SETTINGS_FILE) | (roles | stored if is_newer else stored | roles)
        if templates := self._templates():
            settings["chat_template"] = templates
        model = self.model_settings()  # which names the class where the tokenizer's own files do not
        return {key: model[key] for key in ("model_type", "tokenizer_class") if key in model} | settings

    def model_settings(self) -> dict[str, Any]:
        if not (self.has_side_files and self.has(MODEL_FILE)):
            return {}
        content = json.loads(self.read(MODEL_FILE))  # some hold Infinity, which only Python's own parser takes
        return content if isinstance(content, dict) else {}

    def _templates(self) -> dict[str, str]:
        if not self.has_side_files:
            return {}
        files = {"default": configs.TEMPLATE_FILE} if self.has(configs.TEMPLATE_FILE) else {}
        files |= {Path(file).stem: file for file in named_templates_in(self.path)}
        return {name: self.read(file).decode() for name, file in files.items()}


@dataclass
class MainFile:
    folder: Folder
    name: str
    data: bytes

    @cached_property
    def json(self) -> dict[str, Any]:
        """Empty where the file is no JSON object."""
        return parse_json(self.data, self.name) if self.data.lstrip()[:1] == b"{" else {}

    @cached_property
    def gguf(self) -> metadata.Metadata:
        return metadata.parse(io.BytesIO(self.data))
