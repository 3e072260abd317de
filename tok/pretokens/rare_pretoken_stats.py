"""Pieces that recur in a few documents only. Counting notes them, as it cannot look back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s, item_at, leaf, prefetch
from tok.kernels.packing import END
from tok.pretokens.scanner import Block
from tok.pretokens.table import with_room

FEW_DOCUMENTS = 2
_LEAST_USES = 5
_MOST_NOTED = 1000  # of one batch. Rarer ones are unlikely to become tokens
_TRACE = np.dtype([(name, np.uint32) for name in ("last", "uses", "documents")])
_LOOK_AHEAD = 24


class Burst(NamedTuple):
    uses: int
    documents: int

    def then(self, later: "Burst") -> "Burst":
        return Burst(self.uses + later.uses, self.documents + later.documents)


class Tracer:
    """Follows the blocks of one batch. It counts uses too, since that needs the same trip to memory."""

    def __init__(self, room: int) -> None:
        self._traces, self._document_start = np.zeros(room, _TRACE), 0

    def follow(self, block: Block, numbers: Int32s, distinct: int) -> None:
        self._traces = with_room(self._traces, distinct)
        self._document_start = _trace(block.data, block.bounds, numbers, self._document_start, self._traces)

    def uses(self, distinct: int) -> Int64s:
        return self._traces["uses"][:distinct].astype(np.int64)

    def bursts(self, counts: Int64s, lengths: Int64s) -> dict[int, Burst]:
        """By piece number."""
        documents = self._traces["documents"][: len(counts)]
        numbers = np.flatnonzero((counts >= _LEAST_USES) & (lengths > 1) & (documents <= FEW_DOCUMENTS))
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:_MOST_NOTED]]
        bursts = map(Burst, counts[numbers].tolist(), documents[numbers].tolist())
        return dict(zip(numbers.tolist(), bursts, strict=True))


@leaf
def _trace(data: Bytes, bounds: Int64s, numbers: Int32s, document_start: int, traces: NDArray[Any]) -> int:
    for index in range(len(numbers)):
        prefetch(traces, item_at(numbers, min(index + _LOOK_AHEAD, len(numbers) - 1)))
        at, trace = item_at(bounds, index), traces[np.uint32(item_at(numbers, index))]
        document_start = at if item_at(data, at) == END else document_start
        trace.documents += (trace.uses == 0) | (trace.last < document_start)
        trace.last, trace.uses = at, trace.uses + 1
    return document_start
