"""Pieces that recur in a few documents only, or amid the same text. Counting notes them, as it cannot look back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.pieces.jit import Bytes, Int32s, Int64s, item_at, leaf
from tok.pieces.piece_table import with_room
from tok.pieces.scanner import END, Block

FEW_DOCUMENTS, LEAST_USES = 2, 5
_MOST_NOTED = 1000  # of one batch. Rarer ones are unlikely to become tokens
_REACH, _ALIKE = 64, 6  # bytes on each side of a use: those that are kept, and those that are compared
_ENDS = "first", "last"
_TRACE = np.dtype([("first", np.uint32), ("last", np.uint32), ("documents", np.int32), ("latest", np.int32)])


class Context(NamedTuple):
    before: bytes
    own: bytes
    after: bytes


class Burst(NamedTuple):
    uses: int
    documents: int
    first: bytes  # the piece amid its text. Few of these are ever looked at, so they are not cut up yet
    last: bytes

    @property
    def piece(self) -> bytes:
        return self.first[_REACH:-_REACH]

    @property
    def contexts(self) -> list[Context]:
        return [Context(text[:_REACH], self.piece, text[-_REACH:]) for text in (self.first, self.last)]

    def then(self, later: "Burst") -> "Burst":
        return Burst(self.uses + later.uses, self.documents + later.documents, self.first, later.last)


class Tracer:
    """Follows the blocks of one batch."""

    def __init__(self) -> None:
        self._traces, self._document, self._data = np.zeros(0, _TRACE), 1, np.zeros(1, np.uint8)

    def follow(self, block: Block, numbers: Int32s, distinct: int) -> None:
        self._traces, self._data = with_room(self._traces, distinct), block.data
        self._document = _trace(block.data, block.bounds, numbers, self._document, self._traces)

    def bursts(self, counts: Int64s, lengths: Int64s) -> dict[int, Burst]:
        """By piece number."""
        numbers = np.flatnonzero((counts >= LEAST_USES) & (lengths > 1))
        traces, is_alike = self._traces[numbers], np.zeros(len(numbers), bool)
        for steps in (np.arange(-_ALIKE, 0), np.arange(_ALIKE) + lengths[numbers, None]):
            first, last = (self._data.take(traces[end][:, None] + steps, mode="clip") for end in _ENDS)
            is_alike |= (first == last).all(axis=1)
        numbers = numbers[is_alike | (traces["documents"] <= FEW_DOCUMENTS)]
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:_MOST_NOTED]]
        traces, text = self._traces[numbers], bytes(_REACH).join([b"", self._data.data, b""])
        sizes = (lengths[numbers] + 2 * _REACH).tolist()
        amid = ([text[at : at + size] for at, size in zip(traces[end].tolist(), sizes, strict=True)] for end in _ENDS)
        bursts = map(Burst, counts[numbers].tolist(), traces["documents"].tolist(), *amid)
        return dict(zip(numbers.tolist(), bursts, strict=True))


@leaf
def _trace(data: Bytes, bounds: Int64s, numbers: Int32s, document: int, traces: NDArray[Any]) -> int:
    for index in range(len(numbers)):
        at, trace = bounds[index], traces[np.uint32(numbers[index])]
        document += item_at(data, at) == END
        if not trace.documents:
            trace.first = at
        trace.documents += trace.latest != document
        trace.last, trace.latest = at, document
    return document
