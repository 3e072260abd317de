"""Mapping a model's embedding matrix from its safetensors file. No other weight is read, and no pickle is opened."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import OptionError, listed
from tok.base.files import parse_json
from tok.base.paths import exists, permit_remote, permitted
from tok.tokenizer.published import hub

_OUTPUT = re.compile(
    r"(^|\.)(\w*lm_head(\.\w+)?|head|output|output_layer|output_projection|embed_out|unembed\w*|proj_out|ff_out"
    r"|predictions\.decoder|vocab_projector)\.weight$"
)
_INPUT = re.compile(r"(^|\.)(wte|shared|embed|emb|embed_in|embed_tokens|(\w+_)?embeddings?)\.weight$")
# A layer's own tensors, and the tables of what is not text. Some have the same names, or the same shape.
_UNRELATED = re.compile(
    r"\.\d+\.|^\d+\.|audio|speech|codec|vision|visual|image|patch|position|pos_emb|wpe|type_emb|per_layer|(^|\.)mtp"
)
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_INDEX = ".safetensors.index.json"
_LARGEST_HEADER = 100_000_000  # the format's own limit


@dataclass(frozen=True)
class Embeddings:
    name: str
    stored: NDArray[Any]
    is_output: bool

    @property
    def description(self) -> str:
        if self.is_output:
            return f"the output matrix, {self.name}"
        return f"the input matrix, {self.name}, as the model has no separate output matrix that Tok knows"

    def rows(self, which: slice | list[int]) -> NDArray[np.float32]:
        rows = np.asarray(self.stored[which])
        is_bfloat16 = rows.dtype.kind == "u"  # the upper half of a float32
        return (rows.astype(np.uint32) << 16).view(np.float32) if is_bfloat16 else rows.astype(np.float32)


def open_embeddings(model: str, fits: Callable[[int], bool]) -> Embeddings:
    """Find the embeddings in a file, a folder or a Hub model. `fits` says whether a row count suits the vocabulary.

    The output matrix is preferred, since every step of training pushes its unseen rows the same way. Of a sharded model
    on the Hub, only the shard that holds it is fetched.
    """
    files, fetch = _model_files(model)
    tensor_files = _tensor_files(model, files, fetch)
    related = sorted((name for name in tensor_files if not _UNRELATED.search(name)), key=len)
    outputs = [name for name in related if _OUTPUT.search(name)]
    inputs = [name for name in related if _INPUT.search(name) and name not in outputs]
    if len(tensor_files) == 1 and not outputs:
        inputs = list(tensor_files)
    if not outputs and not inputs:
        advice = "Give the model's whole folder, or a file that holds that matrix alone"
        raise OptionError(
            "model", f"{model} has no embedding matrix among {listed(tensor_files, 3) or 'its tensors'}. {advice}."
        )

    @cache
    def shard(file: str) -> Path:
        path = fetch(file)
        if not path.is_file():
            raise OptionError("model", f"{model} lacks {file}, which may hold its output matrix. Fetch that too.")
        return path

    def shape(name: str) -> list[int]:
        return _shape(shard(tensor_files[name]), name)

    def mapped(name: str, *, is_output: bool) -> Embeddings:
        return Embeddings(name, _map_tensor(shard(tensor_files[name]), name), is_output)

    def first_that_fits(names: list[str]) -> str | None:
        return next((name for name in names if len(shape(name)) == 2 and fits(shape(name)[0])), None)

    if name := first_that_fits(outputs):
        return mapped(name, is_output=True)
    # If none fits, the likeliest is returned, and the caller explains why it does not fit.
    name = first_that_fits(inputs) or [*inputs, *outputs][0]
    # An output matrix with an unknown name is recognised by its shape, where that needs no download.
    local_files = files if exists(model) else [tensor_files[name]]
    others = (other for other in related if other not in inputs and tensor_files[other] in local_files)
    same_shape = [other for other in others if other != name and shape(other) == shape(name)]
    if len(same_shape) == 1:
        return mapped(same_shape[0], is_output=True)
    return mapped(name, is_output=name in outputs)


def _model_files(model: str) -> tuple[list[str], Callable[[str], Path]]:
    """Return the names of the model's files, and a function that gives the path of each."""
    if exists(model):
        path = permitted(model)
        folder = path if path.is_dir() else path.parent
        names = [each.name for each in path.iterdir()] if path.is_dir() else [path.name]
        return names, lambda name: permitted(folder / name)
    if not hub.HUB_ID.fullmatch(model):
        raise OptionError("model", f"{model} is no file or folder, and no Hub id such as distilbert/distilgpt2.")
    permit_remote(model)
    return hub.model_files(model)


def _tensor_files(model: str, files: Collection[str], fetch: Callable[[str], Path]) -> dict[str, str]:
    """Return the name of the file that holds each tensor."""
    if indexes := sorted((name for name in files if name.endswith(_INDEX)), key=len):
        index = parse_json(fetch(indexes[0]).read_bytes(), indexes[0])
        tensor_files = index.get("weight_map") if isinstance(index, dict) else None
        if not isinstance(tensor_files, dict):
            raise OptionError(
                "model", f"{model} has an index without a weight_map. Give the shard with the embeddings."
            )
        return {tensor: str(shard) for tensor, shard in tensor_files.items()}
    if shards := sorted(name for name in files if name.endswith(".safetensors")):
        if "model.safetensors" in shards:
            shards = ["model.safetensors"]
        return {tensor: shard for shard in shards for tensor in _read_header(fetch(shard))[0]}
    if any(name.endswith(_PICKLES) for name in files):
        advice = "Save it as safetensors, as transformers' save_pretrained does"
        raise OptionError("model", f"{model} is only a pickle, which can run code, so Tok does not open it. {advice}.")
    raise OptionError("model", f"{model} has no safetensors file. Give one, its folder, or a Hub id that has one.")


def _shape(path: Path, name: str) -> list[int]:
    try:
        return [int(length) for length in _read_header(path)[0][name]["shape"]]
    except (KeyError, TypeError, ValueError):
        raise OptionError("model", f"{path.name} does not hold {name}. Fetch it again.") from None


def _read_header(path: Path) -> tuple[dict[str, Any], int]:
    """Return the description of each tensor in a safetensors file, and the offset at which their data begin."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = parse_json(file.read(length), path.name) if 0 < length <= _LARGEST_HEADER else None
    if not isinstance(header, dict):
        raise OptionError("model", f"{path.name} is not a safetensors file. Fetch it again.")
    return {name: entry for name, entry in header.items() if name != "__metadata__"}, 8 + length


def _map_tensor(path: Path, name: str) -> NDArray[Any]:
    tensors, start = _read_header(path)
    try:
        dtype = tensors[name]["dtype"]
        rows, width = tensors[name]["shape"]
        first, end = tensors[name]["data_offsets"]
        if dtype not in _DTYPES:
            raise OptionError(
                "model", f"has {name} as {dtype}. Give weights that are not quantized: {listed(_DTYPES)}."
            )
        data = np.memmap(path, np.uint8, "r", start + first, end - first)
        return data.view(_DTYPES[dtype]).reshape(rows, width)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise OptionError("model", f"{path.name} is cut short, or its {name} is no matrix. Fetch it again.") from None
