"""Finding a model's files, on this machine or on the Hub. No pickle is opened, and no code is run."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tok.base.errors import OptionError
from tok.base.paths import exists, permit_remote, permitted
from tok.base.redaction import starts_as_url
from tok.tokenizer.published import hub
from tok.weights.safetensors import read_header

ADAPTER_FILE = "adapter_config.json"
CONFIG_FILE = "config.json"
GENERATION_FILE = "generation_config.json"
SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"

_INDEX_SUFFIX = ".safetensors.index.json"
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")


def local_path(model: str) -> Path | None:
    """Return the path of a model on this machine, or None for one that the Hub may be asked for. Refuse any other."""
    if starts_as_url(model):
        raise OptionError("model", "cannot be a URL. Give a folder, or a Hub id such as distilbert/distilgpt2.")
    if exists(model):
        return permitted(model)
    if not hub.HUB_ID.fullmatch(model):
        raise OptionError("model", f"{model} is no file or folder, and no Hub id such as distilbert/distilgpt2.")
    permit_remote(model)
    return None


@dataclass(frozen=True)
class ModelFiles:
    model: str  # as the user named it
    names: list[str]
    fetch: Callable[[str], Path]  # returns a file's path, after downloading it if need be
    has: Callable[[str], bool]  # says whether there is a file at a path below the folder

    @classmethod
    def find(cls, model: str) -> "ModelFiles":
        """List a folder, a single file or a Hub id."""
        if path := local_path(model):
            folder = path if path.is_dir() else path.parent
            names = [each.name for each in path.iterdir()] if path.is_dir() else [path.name]
            return cls(model, names, lambda name: permitted(folder / name), lambda name: (folder / name).is_file())
        return cls(model, *hub.model_files(model))

    def json(self, name: str, kind: type = dict) -> Any:
        try:
            content = json.loads(self.fetch(name).read_bytes())  # Some hold Infinity, which only this parser accepts.
        except ValueError:
            content = None
        if not isinstance(content, kind):
            raise OptionError("model", f"{self.model} has a damaged {name}. Fetch it again.")
        return content

    @property
    def index_name(self) -> str | None:
        """The file that lists a sharded model's tensors. As in transformers, a single file comes before it."""
        if SINGLE_FILE in self.names:
            return None
        indexes = [name for name in self.names if name.endswith(_INDEX_SUFFIX)]
        return min(indexes, key=len, default=None)

    def file_of_each_tensor(self) -> dict[str, str]:
        """Return the name of the file that holds each tensor. With an index, no weights are fetched for that."""
        if self.index_name:
            weight_map = self.json(self.index_name).get("weight_map")
            if not isinstance(weight_map, dict):
                raise OptionError("model", f"{self.model} has an index without a weight_map. Fetch it again.")
            return {tensor: str(shard) for tensor, shard in weight_map.items()}
        if shards := sorted(name for name in self.names if name.endswith(".safetensors")):
            if SINGLE_FILE in shards:
                shards = [SINGLE_FILE]
            return {tensor: shard for shard in shards for tensor in read_header(self.fetch(shard)).tensors}
        if any(name.endswith(_PICKLES) for name in self.names):
            problem = "is only a pickle, which can run code, so Tok does not open it"
            advice = "Save it as safetensors, as transformers' save_pretrained does"
            raise OptionError("model", f"{self.model} {problem}. {advice}.")
        advice = "Give a folder or a Hub id that has one"
        raise OptionError("model", f"{self.model} has no safetensors file. {advice}.")
