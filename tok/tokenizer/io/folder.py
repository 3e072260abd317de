"""Reading the files of a tokenizer's folder, within the limits on size and place."""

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
from tok.tokenizer.io import gguf_metadata
from tok.tokenizer.saving import named_templates_in

ADDED_TOKENS_FILE = "added_tokens.json"
MODEL_FILE = "config.json"
RANK_SETTINGS_FILE = "tiktoken.json"
ROLES_FILE = "special_tokens_map.json"


@dataclass
class Folder:
    """A folder with a main file, which holds the vocabulary, and perhaps side files, which hold settings."""

    path: Path
    trusted: bool  # whether it is one of Tok's own downloads, which may lie outside a data root
    has_side_files: bool = True  # If not, any side files belong to another tokenizer, and are ignored.

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def read(self, name: str) -> bytes:
        """Return a file's content. For a GGUF file, that is only the metadata at its start."""
        path = self.path / name if self.trusted else permitted(self.path / name)
        if not path.is_file():
            raise TokError(f"There is no file {name}.")
        with path.open("rb") as file:
            if file.peek().startswith(gguf_metadata.MAGIC):
                return gguf_metadata.head(file)
        if path.stat().st_size > limits.TOKENIZER_FILE_BYTES:
            raise TokError(f"{name} is over {short(limits.TOKENIZER_FILE_BYTES, 'B')}, the limit for tokenizer files.")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)

    def json(self, name: str, *, always: bool = False) -> dict[str, Any]:
        """Return a side file's content, or {} if it is absent. `always` reads it even where side files are ignored."""
        if not (self.has_side_files or always) or not self.has(name):
            return {}
        return dict(parse_json(self.read(name), name))

    def settings(self) -> dict[str, Any]:
        """Return the settings of all the side files, merged as transformers merges them."""
        stored = self.json(configs.FILE_NAME)
        roles = self.json(ROLES_FILE)
        settings = self.json(RANK_SETTINGS_FILE)
        if "added_tokens_decoder" in stored:  # This marks a newer file, which then wins over the older map of roles.
            settings |= roles | stored
        else:
            settings |= stored | roles
        if templates := self._templates():
            settings["chat_template"] = templates
        model = self.model_settings()  # These name the class if the tokenizer's own files do not.
        return {key: model[key] for key in ("model_type", "tokenizer_class") if key in model} | settings

    def model_settings(self) -> dict[str, Any]:
        """Return the content of the model's `config.json`, or {} if there is none."""
        if not (self.has_side_files and self.has(MODEL_FILE)):
            return {}
        content = json.loads(self.read(MODEL_FILE))  # Some hold Infinity, which only Python's own parser accepts.
        return content if isinstance(content, dict) else {}

    def _templates(self) -> dict[str, str]:
        if not self.has_side_files:
            return {}
        files = {"default": configs.TEMPLATE_FILE} if self.has(configs.TEMPLATE_FILE) else {}
        files |= {Path(file).stem: file for file in named_templates_in(self.path)}
        return {name: self.read(file).decode() for name, file in files.items()}


@dataclass
class MainFile:
    """The file that holds a tokenizer's vocabulary."""

    folder: Folder
    name: str
    data: bytes

    @cached_property
    def json(self) -> dict[str, Any]:
        """The parsed content, or {} if the file is not a JSON object."""
        return parse_json(self.data, self.name) if self.data.lstrip()[:1] == b"{" else {}

    @cached_property
    def gguf(self) -> gguf_metadata.Metadata:
        return gguf_metadata.parse(io.BytesIO(self.data))
