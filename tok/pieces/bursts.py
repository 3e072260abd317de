"""Pieces that recur in a few documents only, or amid the same text. Counting notes them, as it cannot look back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.pieces.characters import END
from tok.pieces.jit import WORD, Bytes, Int32s, Int64s, item_at, leaf, prefetch
from tok.pieces.piece_table import with_room
from tok.pieces.scanner import Block

FEW_DOCUMENTS, LEAST_USES = 2, 5
_MOST_NOTED = 1000  # of one batch. Rarer ones are unlikely to become tokens
_REACH = 64  # bytes on each side of a use
_TRACE = np.dtype([(name, np.uint32) for name in ("first", "last", "uses", "documents")])
_LOOK_AHEAD = 24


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
    """Follows the blocks of one batch. It counts uses too, since that needs the same trip to memory."""

    def __init__(self, room: int) -> None:
        self._traces, self._document_start, self._data = np.zeros(room, _TRACE), 0, np.zeros(WORD, np.uint8)

    def follow(self, block: Block, numbers: Int32s, distinct: int) -> None:
        self._traces, self._data = with_room(self._traces, distinct), block.data
        self._document_start = _trace(block.data, block.bounds, numbers, self._document_start, self._traces)

    def uses(self, distinct: int) -> Int64s:
        return self._traces["uses"][:distinct].astype(np.int64)

    def bursts(self, counts: Int64s, lengths: Int64s) -> dict[int, Burst]:
        """By piece number."""
        numbers = np.flatnonzero((counts >= LEAST_USES) & (lengths > 1))
        words = np.ndarray(len(self._data) - WORD + 1, np.uint64, self._data, strides=(1,))  # one at every byte
        first, last, documents = (
            self._traces[name][numbers].astype(np.int64) for name in ("first", "last", "documents")
        )
        length = lengths[numbers]
        is_alike = (words[first + length] == words[last + length]) | (
            words[(first - WORD).clip(0)] == words[(last - WORD).clip(0)]
        )
        rows = np.flatnonzero(is_alike | (documents <= FEW_DOCUMENTS))
        rows = rows[np.argsort(-counts[numbers[rows]], kind="stable")[:_MOST_NOTED]]
        amid = (self._amid(starts[rows], length[rows]) for starts in (first, last))
        bursts = map(Burst, counts[numbers[rows]].tolist(), documents[rows].tolist(), *amid)
        return dict(zip(numbers[rows].tolist(), bursts, strict=True))

    def _amid(self, starts: Int64s, lengths: Int64s) -> list[bytes]:
        """Padded with spaces, where the text ends within reach."""
        text, spans = (
            self._data.data,
            zip((starts - _REACH).tolist(), (starts + lengths + _REACH).tolist(), strict=True),
        )
        return [(b" " * -start + text[max(start, 0) : end]).ljust(end - start) for start, end in spans]


@leaf
def _trace(data: Bytes, bounds: Int64s, numbers: Int32s, document_start: int, traces: NDArray[Any]) -> int:
    for index in range(len(numbers)):
        prefetch(traces, item_at(numbers, min(index + _LOOK_AHEAD, len(numbers) - 1)))
        at, trace = item_at(bounds, index), traces[np.uint32(item_at(numbers, index))]
        document_start = at if item_at(data, at) == END else document_start
        trace.first |= at & -int(trace.uses == 0)  # with no branch to mispredict
        trace.documents += (trace.uses == 0) | (trace.last < document_start)
        trace.last, trace.uses = at, trace.uses + 1
    return document_start
