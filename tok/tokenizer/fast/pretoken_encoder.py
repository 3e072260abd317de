"""Encoding with a cache. Each distinct pre-token is encoded once, and looked up from then on."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from tok.kernels.jit import WORD, Bytes, Int32s, Int64s, copy_eight, item_at, leaf, prefetch, put
from tok.kernels.packing import END
from tok.pretokens.blocks import Block
from tok.pretokens.table import PretokenTable, with_room
from tok.tokenizer.fast.added_token_splitter import NO_TOKEN
from tok.tokenizer.fast.merge_kernel import Merges
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes
from tok.tokenizer.tokenizer_json.bpe import Bpe

# When either limit is passed, the cache starts afresh, which bounds a thread's memory.
_CACHED_PRETOKENS = 300_000
_CACHED_IDS = 3_000_000
# A row of the cache holds a pre-token's ids, and last their count. If they are too many, they are spilled into another
# array, and the row starts with their place there.
_ROW = 8
_COUNT = _ROW - 1
_IS_END = -1  # the count in the row of the END byte
_LOOK_AHEAD = 48


class Model(Protocol):
    """The part of an encoder that every thread shares, which gives the ids of new pre-tokens."""

    @property
    def whole_tokens(self) -> dict[bytes, int]:
        """The pre-tokens that are looked up whole, and never encoded."""

    def apply(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """Return the ids of all the pre-tokens, and the bounds of each pre-token's ids among them."""


class BpeTables(NamedTuple):
    merges: Merges
    whole_tokens: dict[bytes, int]  # those that `ignore_merges` finds, and merging would not

    @classmethod
    def of(cls, bpe: Bpe) -> "BpeTables":
        merges = Merges.of(bpe)
        return cls(merges, _unmergeable_tokens(bpe.model_vocab, merges) if bpe.ignore_merges else {})

    def apply(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        return self.merges.apply(data, bounds)

    def encode_distinct(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """Encode pre-tokens that do not repeat. Return all the ids, and how many each pre-token has."""
        if self.whole_tokens:
            return PretokenEncoder(self).encode_pretokens(data, bounds)
        ids, id_bounds = self.merges.apply(data, bounds)
        return ids, np.diff(id_bounds)


def _unmergeable_tokens(vocab: dict[str, int], merges: Merges) -> dict[bytes, int]:
    """Return the tokens whose own bytes merge to something else. They are few, so a cache can always hold them."""
    if "" in vocab or token_to_bytes("".join(vocab)) is None:
        vocab = {token: token_id for token, token_id in vocab.items() if token_to_bytes(token)}
    data = token_to_bytes("".join(vocab)) or b""
    bounds = np.append(0, np.cumsum(np.fromiter(map(len, vocab), np.int64, len(vocab))))
    own_ids = np.fromiter(vocab.values(), np.int32, len(vocab))
    ids, id_bounds = merges.apply(np.frombuffer(bytearray(data + bytes(WORD)), np.uint8), bounds)
    first_ids = np.append(ids, NO_TOKEN)[id_bounds[:-1]]
    rows = np.flatnonzero((np.diff(id_bounds) != 1) | (first_ids != own_ids)).tolist()
    tokens = {data[bounds[row] : bounds[row + 1]]: int(own_ids[row]) for row in rows}
    tokens.pop(bytes([END]), None)
    return tokens


class PretokenEncoder:
    """An encoder with its own cache, for use by one thread."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._whole_tokens = model.whole_tokens
        self._most_ids_per_byte = 1  # A normalizer or a prefix can give a word more ids than it has bytes.
        self._table = PretokenTable(_CACHED_PRETOKENS)
        # Room that is never written costs no memory, whereas growing an array would hold two copies of it.
        self._rows, self._spilled = np.zeros((2, 2 * _ROW * _CACHED_PRETOKENS), np.int32)
        self._reset_cache()

    def encode_texts(self, blocks: Iterable[Block], size: int, end_ids: Int32s) -> tuple[Int32s, Int64s]:
        """Encode scanned texts of `size` bytes in all. Return all the ids, and how many each text has.

        For each END byte in the blocks, `end_ids` has the added token that it stands for, or NO_TOKEN at a text's end.
        """
        ids = np.empty(self._most_ids_per_byte * size + _ROW, np.int32)
        ends = np.empty(len(end_ids), np.int64)
        id_count = end_count = 0
        for block in blocks:
            numbers = self._add_to_cache(*block)
            ids = with_room(ids, id_count + self._room_for(block.bounds))
            id_count, end_count = _gather(numbers, self._rows, self._spilled, ids, id_count, end_ids, ends, end_count)
        text_ends = ends[end_ids == NO_TOKEN]
        return ids[:id_count], np.diff(text_ends, prepend=0)

    def encode_pretokens(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """Return the ids of all the pre-tokens, and how many each has."""
        numbers = self._add_to_cache(data, bounds)
        ids = np.empty(self._room_for(bounds), np.int32)
        ends = np.empty(len(numbers), np.int64)
        end_ids = np.full(len(numbers), NO_TOKEN, np.int32)
        id_count, _ = _gather(numbers, self._rows, self._spilled, ids, 0, end_ids, ends, 0)
        counts = self._rows[_COUNT::_ROW][numbers]
        return ids[:id_count], counts.clip(0).astype(np.int64)

    def _room_for(self, bounds: Int64s) -> int:
        """Return the most ids that `_gather` may write for some cached pre-tokens."""
        return self._most_ids_per_byte * int(bounds[-1] - bounds[0]) + _ROW

    def _reset_cache(self) -> None:
        """Empty the cache, except for the END byte and the tokens that are looked up whole."""
        seeds = [bytes([END]), *self._whole_tokens]
        data = np.frombuffer(bytearray().join([*seeds, bytes(WORD)]), np.uint8)
        self._table.clear()
        self._table.number(data, np.cumsum([0, *map(len, seeds)]))
        self._spilled_count = 0
        self._rows = with_room(self._rows, _ROW * len(seeds))
        rows = self._rows[: _ROW * len(seeds)].reshape(-1, _ROW)
        rows[0, _COUNT] = _IS_END
        rows[1:, 0] = list(self._whole_tokens.values())
        rows[1:, _COUNT] = 1

    def _add_to_cache(self, data: Bytes, bounds: Int64s) -> Int32s:
        """Encode the pre-tokens that are new, and return the number of every pre-token's row."""
        table = self._table
        if table.size > _CACHED_PRETOKENS + len(self._whole_tokens) or self._spilled_count > _CACHED_IDS:
            self._reset_cache()
        known = table.size
        numbers = table.number(data, bounds)
        if table.size > known:
            ids, id_bounds = self._model.apply(table.data, table.bounds[known:])
            ids_per_byte = np.diff(id_bounds) / np.diff(table.bounds[known:])
            self._most_ids_per_byte = max(self._most_ids_per_byte, math.ceil(ids_per_byte.max()))
            self._rows = with_room(self._rows, _ROW * table.size)
            self._spilled = with_room(self._spilled, self._spilled_count + len(ids) + _ROW)
            self._spilled_count = _store(ids, id_bounds, self._rows[_ROW * known :], self._spilled, self._spilled_count)
        return numbers


@leaf
def _store(ids: Int32s, bounds: Int64s, rows: Int32s, spilled: Int32s, spilled_count: int) -> int:
    """Write a row for each pre-token, and return the new number of spilled ids."""
    for pretoken in range(len(bounds) - 1):
        start = bounds[pretoken]
        count = bounds[pretoken + 1] - start
        row = _ROW * pretoken
        copy_eight(ids, start, rows, row)
        rows[row + _COUNT] = count
        if count > _COUNT:
            for offset in range(0, count, _ROW):
                copy_eight(ids, start + offset, spilled, spilled_count + offset)
            rows[row] = spilled_count
            spilled_count += count
    return spilled_count


@leaf
def _gather(
    numbers: Int32s,
    rows: Int32s,
    spilled: Int32s,
    ids: Int32s,
    id_count: int,
    end_ids: Int32s,
    ends: Int64s,
    end_count: int,
) -> tuple[int, int]:
    """Append the cached ids of some pre-tokens to `ids`, and the place of each END to `ends`. Return the new counts."""
    for index in range(len(numbers)):
        prefetch(rows, _ROW * item_at(numbers, min(index + _LOOK_AHEAD, len(numbers) - 1)))
        row = _ROW * item_at(numbers, index)
        count = item_at(rows, row + _COUNT)
        copy_eight(rows, row, ids, id_count)  # Copying too much is cheaper than a branch on the count.
        if count == _IS_END:
            put(ends, end_count, id_count)
            put(ids, id_count, item_at(end_ids, end_count))
            count = int(item_at(end_ids, end_count) != NO_TOKEN)
            end_count += 1
        elif count > _COUNT:
            for offset in range(0, count, _ROW):
                copy_eight(spilled, item_at(rows, row) + offset, ids, id_count + offset)
        id_count += count
    return id_count, end_count
