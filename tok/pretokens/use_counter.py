"""Counting how often each pre-token or token is used, and in how many documents.

Something that is used often but in very few documents comes from a log, a table or spam. Training looks for such
pre-tokens as it counts, since it reads the corpus only once, and `tok check` looks for such tokens.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf, prefetch
from tok.kernels.packing import END
from tok.pretokens.blocks import Block
from tok.pretokens.table import with_room

FEW_DOCUMENTS = 2
_ROW = np.dtype([("last_position", np.uint32), ("uses", np.uint32), ("documents", np.uint32)])
_LOOK_AHEAD = 24


class UseCounter:
    """Counts within one batch of documents. Both counts share a row, so that one trip to memory serves them."""

    def __init__(self, capacity: int) -> None:
        self._rows = np.zeros(capacity, _ROW)
        self._document_start = 0

    @classmethod
    def of_ids(cls, ids: NDArray[np.integer[Any]], lengths: Int64s) -> "UseCounter":
        """Count the token ids of encoded documents. `lengths` has the number of ids in each document."""
        counter = cls(int(ids.max(initial=0)) + 1)
        _count_ids(ids.astype(np.int32), lengths.astype(np.int64), counter._rows)
        return counter

    def add_pretokens(self, block: Block, numbers: Int32s, table_size: int) -> None:
        """Count the next block of a packed text, given the number of each of its pre-tokens in a table."""
        self._rows = with_room(self._rows, table_size)
        self._document_start = _count_pretokens(block.data, block.bounds, numbers, self._document_start, self._rows)

    @property
    def uses(self) -> NDArray[np.uint32]:
        """The uses of each id or number. The array may end in spare zeros."""
        return self._rows["uses"]

    @property
    def documents(self) -> NDArray[np.uint32]:
        """The number of documents that use each id or number."""
        return self._rows["documents"]


@inlined
def _count_use(row: Any, position: int, document_start: int) -> None:
    row.documents += (row.uses == 0) | (row.last_position < document_start)
    row.last_position = position
    row.uses += 1


@leaf
def _count_pretokens(data: Bytes, bounds: Int64s, numbers: Int32s, document_start: int, rows: NDArray[Any]) -> int:
    """Count a block, and return where its last document starts."""
    for index in range(len(numbers)):
        prefetch(rows, item_at(numbers, min(index + _LOOK_AHEAD, len(numbers) - 1)))
        at = item_at(bounds, index)
        document_start = at if item_at(data, at) == END else document_start
        _count_use(rows[np.uint32(item_at(numbers, index))], at, document_start)
    return document_start


@leaf
def _count_ids(ids: Int32s, lengths: Int64s, rows: NDArray[Any]) -> None:
    document_start = 0
    for length in lengths:
        for at in range(document_start, document_start + length):
            _count_use(rows[np.uint32(item_at(ids, at))], at, document_start)
        document_start += length
