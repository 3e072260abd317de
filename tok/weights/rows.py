"""The rows of an adapted matrix: a kept token's row is copied, and a new token's is the mean of its old spelling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.vocabulary.id_map import IdMap
from tok.weights.safetensors import CHUNK_BYTES, Tensor, to_floats, to_stored

_LARGEST_PADDING = 128  # Matrices are padded to a multiple of a power of two, which is seldom more than this.
_NO_ROW = -1


@dataclass(frozen=True)
class RowPlan:
    """Where each row of the new tensors comes from."""

    old_count: int
    copied_from: NDArray[np.int64]  # for each new row, an old row or _NO_ROW
    spellings: dict[int, list[int]]  # the old rows to average; a row with neither source gets the mean of all

    @classmethod
    def of(cls, ids: IdMap, old_count: int) -> "RowPlan":
        copied_from = np.arange(_new_count(ids, old_count))  # An id that has no token before or after keeps its row.
        copied_from[old_count:] = _NO_ROW
        copied_from[list(ids.new_tokens)] = _NO_ROW
        for old_id, new_id in enumerate(ids.old_to_new):
            if new_id is not None:
                copied_from[new_id] = old_id if old_id < old_count else _NO_ROW
        # Training has taught the model never to predict a spare row. A row of zeros could outscore every real token.
        spare_rows = np.arange(ids.old_size, old_count)
        copied_from[ids.new_size :] = np.resize(spare_rows, len(copied_from) - ids.new_size)
        spellings = {
            new_id: [old_id for old_id in old_ids if old_id < old_count] for new_id, old_ids in ids.new_tokens.items()
        }
        return cls(old_count, copied_from, spellings)

    @property
    def new_count(self) -> int:
        return len(self.copied_from)

    def resized(self, tensor: Tensor) -> Tensor:
        """Describe the tensor as it will be written."""
        shape = list(tensor.shape)
        shape[shape.index(self.old_count)] = self.new_count
        return replace(tensor, shape=tuple(shape), byte_count=tensor.byte_count // self.old_count * self.new_count)

    def chunks(self, tensor: Tensor) -> Iterator[bytes]:
        """Yield the bytes of the new tensor, a few rows at a time."""
        old = np.asarray(tensor.mapped()).reshape(self.old_count, -1)
        step = max(1, CHUNK_BYTES // old[0].nbytes)
        mean_of_all = cache(lambda: _mean_row(old, step))  # It reads the whole matrix, and is seldom needed.
        for first in range(0, self.new_count, step):
            sources = self.copied_from[first : first + step]
            rows = old[sources]
            for index in np.flatnonzero(sources == _NO_ROW).tolist():
                if spelling := self.spellings.get(first + index):
                    mean = to_floats(old[spelling]).mean(axis=0, dtype=np.float64)
                else:
                    mean = mean_of_all()
                rows[index] = to_stored(mean, tensor.dtype)
            yield rows.tobytes()


def _new_count(ids: IdMap, old_count: int) -> int:
    """Return the number of rows. A padded matrix stays padded, and its spare rows are used before it grows."""
    if old_count <= ids.old_size:
        return ids.new_size
    if ids.old_size <= ids.new_size <= old_count:
        return old_count
    multiple = math.gcd(old_count, _LARGEST_PADDING)
    return math.ceil(ids.new_size / multiple) * multiple


def _mean_row(matrix: NDArray[Any], step: int) -> NDArray[np.float64]:
    starts = range(0, len(matrix), step)
    sums = [to_floats(matrix[first : first + step]).sum(axis=0, dtype=np.float64) for first in starts]
    return np.sum(sums, axis=0) / len(matrix)
