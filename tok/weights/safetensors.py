"""The safetensors format: the length of a JSON header, the header, and then each tensor's bytes.

The format's own library gives NumPy no bfloat16, and writes a file only from tensors that are all in memory.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from tok.base.errors import OptionError, listed

FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # A bfloat16 is the upper half of a float32.
CHUNK_BYTES = 8 << 20

_METADATA = "__metadata__"
_LARGEST_HEADER = 100_000_000  # the format's own limit


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    path: Path
    offset: int  # of its first byte in the file
    byte_count: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def mapped(self) -> NDArray[Any]:
        """Return the values as they are stored, without reading them yet. `to_floats` makes numbers of them."""
        if self.dtype not in FLOATS:
            advice = f"Give weights that are not quantized: {listed(FLOATS)}"
            raise OptionError("model", f"has {self.name} as {self.dtype}. {advice}.")
        return np.memmap(self.path, FLOATS[self.dtype], "r", self.offset, self.shape)

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for done in range(0, self.byte_count, CHUNK_BYTES):
                wanted = min(CHUNK_BYTES, self.byte_count - done)
                chunk = file.read(wanted)
                if len(chunk) < wanted:
                    raise _damaged(self.path)
                yield chunk


@dataclass(frozen=True)
class TensorFile:
    tensors: dict[str, Tensor]  # in the order of their bytes
    metadata: Mapping[str, str] | None


def read_header(path: Path) -> TensorFile:
    """Describe a file's tensors, and refuse a file that does not hold them all."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        text = file.read(length) if length <= _LARGEST_HEADER else b""
    try:
        header = dict(orjson.loads(text))
        metadata = header.pop(_METADATA, None)
        tensors = [_described(name, entry, path, 8 + length) for name, entry in header.items()]
    except (KeyError, TypeError, ValueError):
        raise _damaged(path) from None
    tensors.sort(key=lambda tensor: tensor.offset)
    if any(tensor.offset + tensor.byte_count > path.stat().st_size for tensor in tensors):
        raise _damaged(path)
    return TensorFile({tensor.name: tensor for tensor in tensors}, metadata)


def header_of(tensors: Iterable[Tensor], metadata: Mapping[str, str] | None) -> bytes:
    """Return the start of a file in which these tensors follow one another."""
    header: dict[str, Any] = {} if metadata is None else {_METADATA: metadata}
    end = 0
    for tensor in tensors:
        start, end = end, end + tensor.byte_count
        header[tensor.name] = {"dtype": tensor.dtype, "shape": tensor.shape, "data_offsets": [start, end]}
    text = orjson.dumps(header)
    text += b" " * (-len(text) % 8)  # Readers map the data, so it must be aligned.
    return len(text).to_bytes(8, "little") + text


def to_floats(stored: NDArray[Any]) -> NDArray[np.floating[Any]]:
    """Return stored values as floats of at least 32 bits."""
    if stored.dtype == FLOATS["BF16"]:
        return (np.asarray(stored, np.uint32) << 16).view(np.float32)
    return np.asarray(stored, np.promote_types(stored.dtype, np.float32))


def to_stored(values: NDArray[np.floating[Any]], dtype: str) -> NDArray[Any]:
    """Round floats to the nearest value that a tensor of this type can hold, and ties to the even one."""
    if dtype != "BF16":
        return values.astype(FLOATS[dtype])
    bits = values.astype(np.float32).view(np.uint32)
    is_odd = (bits >> 16) & 1
    return ((bits + 0x7FFF + is_odd) >> 16).astype(FLOATS[dtype])


def _described(name: str, entry: Mapping[str, Any], path: Path, data_offset: int) -> Tensor:
    start, end = map(int, entry["data_offsets"])
    tensor = Tensor(name, str(entry["dtype"]), tuple(map(int, entry["shape"])), path, data_offset + start, end - start)
    if min(start, tensor.byte_count, *tensor.shape) < 0:
        raise _damaged(path)
    if tensor.dtype in FLOATS and tensor.byte_count != tensor.size * np.dtype(FLOATS[tensor.dtype]).itemsize:
        raise _damaged(path)
    return tensor


def _damaged(path: Path) -> OptionError:
    return OptionError("model", f"has {path.name}, which is cut short or is no safetensors file. Fetch it again.")
