"""Mapping a model's embedding matrix from its safetensors file. No other weight is read, and no pickle is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import OptionError, listed
from tok.base.paths import exists
from tok.weights.files import ModelFiles
from tok.weights.layout import INPUT_MATRIX, OUTPUT_MATRIX, UNRELATED
from tok.weights.safetensors import Tensor, read_header, to_floats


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
        return to_floats(self.stored[which]).astype(np.float32)


def open_embeddings(model: str, fits: Callable[[int], bool]) -> Embeddings:
    """Find the embeddings in a file, a folder or a Hub model. `fits` says whether a row count suits the vocabulary.

    The output matrix is preferred, since every step of training pushes its unseen rows the same way. Of a sharded model
    on the Hub, only the shard that holds it is fetched.
    """
    files = ModelFiles.find(model)
    tensor_files = files.file_of_each_tensor()
    related = sorted((name for name in tensor_files if not UNRELATED.search(name)), key=len)
    outputs = [name for name in related if OUTPUT_MATRIX.search(name)]
    inputs = [name for name in related if INPUT_MATRIX.search(name) and name not in outputs]
    if len(tensor_files) == 1 and not outputs:
        inputs = list(tensor_files)
    if not outputs and not inputs:
        advice = "Give the model's whole folder, or a file that holds that matrix alone"
        raise OptionError(
            "model", f"{model} has no embedding matrix among {listed(tensor_files, 3) or 'its tensors'}. {advice}."
        )

    @cache
    def shard(file: str) -> dict[str, Tensor]:
        path = files.fetch(file)
        if not path.is_file():
            raise OptionError("model", f"{model} lacks {file}, which may hold its output matrix. Fetch that too.")
        return read_header(path).tensors

    def tensor(name: str) -> Tensor:
        file = tensor_files[name]
        if name not in shard(file):
            raise OptionError("model", f"has {file}, which lacks {name}. Fetch it again.")
        return shard(file)[name]

    def shape(name: str) -> tuple[int, ...]:
        return tensor(name).shape

    def mapped(name: str, *, is_output: bool) -> Embeddings:
        if len(shape(name)) != 2 or 0 in shape(name):
            raise OptionError("model", f"has {name}, which is no matrix. Give the model's whole folder.")
        return Embeddings(name, tensor(name).mapped(), is_output)

    def first_that_fits(names: list[str]) -> str | None:
        return next((name for name in names if len(shape(name)) == 2 and fits(shape(name)[0])), None)

    if name := first_that_fits(outputs):
        return mapped(name, is_output=True)
    # If none fits, the likeliest is returned, and the caller explains why it does not fit.
    name = first_that_fits(inputs) or [*inputs, *outputs][0]
    # An output matrix with an unknown name is recognised by its shape, where that needs no download.
    local_files = files.names if exists(model) else [tensor_files[name]]
    others = (other for other in related if other not in inputs and tensor_files[other] in local_files)
    same_shape = [other for other in others if other != name and shape(other) == shape(name)]
    if len(same_shape) == 1:
        return mapped(same_shape[0], is_output=True)
    return mapped(name, is_output=name in outputs)
