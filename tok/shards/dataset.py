"""One split of some shards as a sequence of documents or of windows, for a training loop."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from tok.base.errors import TokError
from tok.pipeline.columns import Array
from tok.shards.document_finder import DocumentFinder


class ShardDataset(Sequence[Array]):
    """What `tok.open_shards` returns. Each item is a new int64 array of ids, which is what an embedding takes.

    It holds no file open, so the workers of a PyTorch `DataLoader` can share it, whether forked or spawned.
    """

    def __init__(self, finder: DocumentFinder, seq_len: int | None) -> None:
        shards = finder.shards
        self.seq_len = seq_len
        self._bounds: Array | range  # where each item starts, and where the last one ends
        if seq_len:
            self._bounds = range(0, shards.tokens + 1, seq_len)
        else:
            self._bounds = np.concatenate([[0], *finder.ends()])
        # The shards' own lists of lengths would only double the memory from here on.
        self._shards = replace(shards, stored=[shard._replace(lengths=None) for shard in shards.stored])

    def __repr__(self) -> str:
        items = f"windows of {self.seq_len:,} tokens" if self.seq_len else "documents"
        return f"<ShardDataset: {len(self):,} {items}>"

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> list[Array]: ...
    def __getitem__(self, index: int | slice) -> Array | list[Array]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._shards.ids(*self._span(index))

    def loss_mask(self, index: int) -> Array:
        """Return, for each id of an item, whether it carries loss. Where the shards have no mask, all do."""
        start, end = self._span(index)
        return self._shards.loss_mask(start, end) if self._shards.has_loss_mask else np.ones(end - start, bool)

    def seq_lengths(self, index: int) -> Array:
        """Return the lengths of the documents in a packed sequence."""
        start, _ = self._span(index)
        number = self._shards.shard_at(start)
        read = self._shards.stored[number].seq_lengths
        if self.seq_len or read is None:
            raise TokError("Only packed Parquet and Arrow shards have `seq_lengths`, when opened without `seq_len`.")
        first_row = int(np.searchsorted(self._bounds, self._shards.bounds[number]))
        return read(operator.index(index) % len(self) - first_row)

    def _span(self, index: int) -> tuple[int, int]:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no item {index} among {len(self):,}.")
        index %= len(self)
        return int(self._bounds[index]), int(self._bounds[index + 1])
