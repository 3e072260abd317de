"""Encoding for long jobs. Each distinct piece is merged once, and looked up from then on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tok.kernels.jit import WORD, Bytes, Int32s, Int64s, copy_eight, item_at, leaf, prefetch, put
from tok.kernels.packing import END
from tok.pretokens.blocks import Block
from tok.pretokens.table import PretokenTable, with_room
from tok.tokenizer.fast.added_token_splitter import NO_TOKEN
from tok.tokenizer.fast.merge_kernel import Merges
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes
from tok.tokenizer.tokenizer_json.bpe import Bpe

_CACHED_PIECES, _CACHED_IDS = 300_000, 3_000_000  # then it starts afresh, which bounds a thread's memory
_ROW = 8  # a piece's ids and, last, their count. Where they are too many, it says where they lie among the spilled
_COUNT = _ROW - 1
_IS_END = -1  # as a count
_LOOK_AHEAD = 48


class BpeTables(NamedTuple):
    """What every thread shares."""

    merges: Merges
    whole_tokens: dict[bytes, int]  # pieces that skip the merges

    @classmethod
    def of(cls, bpe: Bpe) -> "BpeTables":
        own = bpe.model_vocab if bpe.ignore_merges else {}
        whole = {token: token_id for spelling, token_id in own.items() if (token := token_to_bytes(spelling))}
        whole.pop(bytes([END]), None)
        return cls(Merges.of(bpe), whole)

    def encode_distinct(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """All ids, and how many each piece has, for pieces that do not repeat."""
        if self.whole_tokens:
            return PretokenEncoder(self).encode_pretokens(data, bounds)
        ids, id_bounds = self.merges.apply(data, bounds)
        return ids, np.diff(id_bounds)


class PretokenEncoder:
    """For one thread."""

    def __init__(self, vocabulary: BpeTables) -> None:
        self._merges, self._whole = vocabulary
        self._table = PretokenTable(_CACHED_PIECES)
        # Room that is never written costs no memory, and growing would hold two copies.
        self._rows, self._spilled = np.zeros((2, 2 * _ROW * _CACHED_PIECES), np.int32)
        self._start_afresh()

    def encode_texts(self, blocks: Iterable[Block], size: int, marks: Int32s) -> tuple[Int32s, Int64s]:
        """All ids, and how many each text has. The blocks have `size` bytes in all, and an END for each mark."""
        ids, ends = np.empty(size + _ROW, np.int32), np.empty(len(marks), np.int64)
        count = ended = 0
        for block in blocks:
            numbers = self._number(*block)
            count, ended = _gather(numbers, self._rows, self._spilled, ids, count, marks, ends, ended)
        return ids[:count], np.diff(ends[marks == NO_TOKEN], prepend=0)

    def encode_pretokens(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """All ids, and how many each piece has."""
        numbers = self._number(data, bounds)
        ids, ends = np.empty(bounds[-1] - bounds[0] + _ROW, np.int32), np.empty(len(numbers), np.int64)
        count, _ = _gather(numbers, self._rows, self._spilled, ids, 0, np.full(len(ends), NO_TOKEN, np.int32), ends, 0)
        return ids[:count], self._rows[_COUNT::_ROW][numbers].clip(0).astype(np.int64)

    def _start_afresh(self) -> None:
        seeds = [bytes([END]), *self._whole]
        data = np.frombuffer(bytearray().join([*seeds, bytes(WORD)]), np.uint8)
        self._table.clear()
        self._table.number(data, np.cumsum([0, *map(len, seeds)]))
        self._rows, self._spilled_count = with_room(self._rows, _ROW * len(seeds)), 0
        rows = self._rows[: _ROW * len(seeds)].reshape(-1, _ROW)
        rows[1:, 0], rows[1:, _COUNT], rows[0, _COUNT] = list(self._whole.values()), 1, _IS_END

    def _number(self, data: Bytes, bounds: Int64s) -> Int32s:
        table = self._table
        if table.size > _CACHED_PIECES + len(self._whole) or self._spilled_count > _CACHED_IDS:
            self._start_afresh()
        known = table.size
        numbers = table.number(data, bounds)
        if table.size > known:
            ids, id_bounds = self._merges.apply(table.data, table.bounds[known:])
            self._rows = with_room(self._rows, _ROW * table.size)
            self._spilled = with_room(self._spilled, self._spilled_count + len(ids) + _ROW)
            self._spilled_count = _keep(ids, id_bounds, self._rows[_ROW * known :], self._spilled, self._spilled_count)
        return numbers


@leaf
def _keep(ids: Int32s, bounds: Int64s, rows: Int32s, spilled: Int32s, free: int) -> int:
    for piece in range(len(bounds) - 1):
        start, count, row = bounds[piece], bounds[piece + 1] - bounds[piece], _ROW * piece
        copy_eight(ids, start, rows, row)
        rows[row + _COUNT] = count
        if count > _COUNT:
            for offset in range(0, count, _ROW):
                copy_eight(ids, start + offset, spilled, free + offset)
            rows[row], free = free, free + count
    return free


@leaf
def _gather(
    numbers: Int32s, rows: Int32s, spilled: Int32s, ids: Int32s, free: int, marks: Int32s, ends: Int64s, ended: int
) -> tuple[int, int]:
    for index in range(len(numbers)):
        prefetch(rows, _ROW * item_at(numbers, min(index + _LOOK_AHEAD, len(numbers) - 1)))
        row = _ROW * item_at(numbers, index)
        count = item_at(rows, row + _COUNT)
        copy_eight(rows, row, ids, free)  # copying too much is cheaper than a branch on the count
        if count == _IS_END:
            put(ends, ended, free)
            put(ids, free, item_at(marks, ended))
            ended, count = ended + 1, int(item_at(marks, ended) != NO_TOKEN)
        elif count > _COUNT:
            for offset in range(0, count, _ROW):
                copy_eight(spilled, item_at(rows, row) + offset, ids, free + offset)
        free += count
    return free, ended
