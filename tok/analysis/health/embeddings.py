"""A model's embedding matrix, mapped from its safetensors file. No other weight is read, and no pickle opened."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import OptionError, listed
from tok.base.files import parse_json
from tok.base.paths import exists, permit_remote, permitted
from tok.tokenizer.published import hub

# The output matrix comes first: every step of training pushes its unseen rows the same way, tied to the input or not.
_NAMES = (
    re.compile(r"(^|\.)(lm_head|embed_out)\.weight$|^output\.weight$"),
    re.compile(r"(^|\.)(wte|embed_tokens|tok_embeddings|word_embeddings|embed_in|shared|embeddings?)\.weight$"),
)
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_INDEX = ".safetensors.index.json"
_LARGEST_HEADER = 100_000_000  # the format's own limit


@dataclass(frozen=True)
class Embeddings:
    name: str
    stored: NDArray[Any]

    def rows(self, which: slice | list[int]) -> NDArray[np.float32]:
        rows = np.asarray(self.stored[which])
        is_bfloat16 = rows.dtype.kind == "u"  # the upper half of a float32
        return (rows.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else rows.astype(np.float32)


def open_embeddings(model: str) -> Embeddings:
    """From a file, a folder or a Hub id. Of a sharded model on the Hub, one shard is fetched."""
    if exists(model):
        path = permitted(model)
        folder, names = (path, [each.name for each in path.iterdir()]) if path.is_dir() else (path.parent, [path.name])
        return _among(model, names, lambda name: permitted(folder / name))
    if not hub.HUB_ID.fullmatch(model):
        raise OptionError("model", f"{model} is no file or folder, and no Hub id such as distilbert/distilgpt2.")
    permit_remote(model)
    return _among(model, *hub.model_files(model))


def _among(model: str, files: Collection[str], fetch: Callable[[str], Path]) -> Embeddings:
    if indexes := sorted((name for name in files if name.endswith(_INDEX)), key=len):
        index = parse_json(fetch(indexes[0]).read_bytes(), indexes[0])
        if not isinstance(index, dict) or not isinstance(homes := index.get("weight_map"), dict):
            raise OptionError(
                "model", f"{model} has an index without a weight_map. Give the shard with the embeddings."
            )
    elif shards := sorted(name for name in files if name.endswith(".safetensors")):
        shards = ["model.safetensors"] if "model.safetensors" in shards else shards
        homes = {tensor: shard for shard in shards for tensor in _header(fetch(shard))[0]}
    elif any(name.endswith(_PICKLES) for name in files):
        way_out = "Save it as safetensors, as transformers' save_pretrained does"
        raise OptionError("model", f"{model} is only a pickle, which can run code, so Tok does not open it. {way_out}.")
    else:
        raise OptionError("model", f"{model} has no safetensors file. Give one, its folder, or a Hub id that has one.")
    named = [name for pattern in _NAMES for name in sorted(filter(pattern.search, homes), key=len)]
    if not named and len(homes) != 1:
        way_out = "Give the model's whole folder, or a file that holds that matrix alone"
        raise OptionError(
            "model", f"{model} has no embedding matrix among {listed(homes, 3) or 'its tensors'}. {way_out}."
        )
    name = next(iter(named or homes))
    return _mapped(fetch(str(homes[name])), name)


def _header(path: Path) -> tuple[dict[str, Any], int]:
    """The tensors, and where their data begin."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = parse_json(file.read(length), path.name) if 0 < length <= _LARGEST_HEADER else None
    if not isinstance(header, dict):
        raise OptionError("model", f"{path.name} is not a safetensors file. Fetch it again.")
    return {name: entry for name, entry in header.items() if name != "__metadata__"}, 8 + length


def _mapped(path: Path, name: str) -> Embeddings:
    tensors, start = _header(path)
    try:
        dtype, (rows, width), (first, end) = (tensors[name][key] for key in ("dtype", "shape", "data_offsets"))
        if dtype not in _DTYPES:
            raise OptionError(
                "model", f"has {name} as {dtype}. Give weights that are not quantized: {listed(_DTYPES)}."
            )
        stored = np.memmap(path, np.uint8, "r", start + first, end - first).view(_DTYPES[dtype]).reshape(rows, width)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise OptionError("model", f"{path.name} is cut short, or its {name} is no matrix. Fetch it again.") from None
    return Embeddings(name, stored)
