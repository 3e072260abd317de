"""The hashes of a corpus's documents, in a file for each part; and finding those that repeat, in bounded memory."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from tok.base.files import remove, replacing
from tok.kernels.jit import Int64s, Words
from tok.pipeline.batch import Batch
from tok.pipeline.stages import Sink
from tok.shards.export.filters.hashing import HASH_BYTES, add_to_table, table_shape

Value = TypeVar("Value")

HASHES_IN_MEMORY = 1 << 19
_CHECKSUM_BYTES = 4


@dataclass(frozen=True)
class HashFiles:
    """A part's file has the hash of each of its documents, in order, and then a checksum."""

    folder: Path

    def path(self, part: int) -> Path:
        return self.folder / f"{part}.hashes"

    def count(self, part: int) -> int:
        return self.path(part).stat().st_size // HASH_BYTES

    def has(self, part: int) -> bool:
        """Whether a part's file is there and whole. A power cut can leave it otherwise."""
        with suppress(OSError):
            checksum = 0
            for hashes in self._hashes(part):
                checksum = zlib.crc32(hashes.data, checksum)
            stored = np.fromfile(self.path(part), np.uint8, offset=self.count(part) * HASH_BYTES)
            return stored.tobytes() == checksum.to_bytes(_CHECKSUM_BYTES)
        return False

    def repeats(self, parts: list[int]) -> Iterator[Int64s]:
        """Yield the number of each document whose hash an earlier one has. They are numbered through all the parts.

        Where the hashes do not fit in memory, they are dealt into buckets by their value, so that equal ones meet.
        """
        total = sum(map(self.count, parts))
        folder = self.folder / "buckets"
        buckets = [folder / str(number) for number in range(1 + total // HASHES_IN_MEMORY)]
        remove(folder)
        folder.mkdir()
        for records in _joined(self._records(parts)):
            is_repeat = _are_repeats(records)  # first, or a million copies of one document would fill one bucket
            yield records[:, 2][is_repeat].astype(np.int64)
            if total > HASHES_IN_MEMORY:
                _deal(records.compress(~is_repeat & (records[:, 0] | records[:, 1] != 0), axis=0), buckets)
        for bucket in filter(Path.exists, buckets):
            records = np.fromfile(bucket, np.uint64).reshape(-1, 3)
            yield records[:, 2][_are_repeats(records)].astype(np.int64)
        remove(folder)

    def _hashes(self, part: int) -> Iterator[Words]:
        count, step = self.count(part), HASHES_IN_MEMORY // 4
        for first in range(0, count, step):
            words = np.fromfile(self.path(part), np.uint64, 2 * min(step, count - first), offset=first * HASH_BYTES)
            yield words.reshape(-1, 2)

    def _records(self, parts: list[int]) -> Iterator[Words]:
        """Yield rows of three words: the two of a document's hash, and its number."""
        earlier = 0
        for part in parts:
            for hashes in self._hashes(part):
                yield np.column_stack([hashes, np.arange(earlier, earlier + len(hashes), dtype=np.uint64)])
                earlier += len(hashes)


def _joined(pieces: Iterable[Words]) -> Iterator[Words]:
    """Join the pieces into as few arrays as memory allows."""
    waiting: list[Words] = []
    count = 0
    for piece in pieces:
        if count >= HASHES_IN_MEMORY:
            yield np.concatenate(waiting)
            waiting, count = [], 0
        waiting.append(piece)
        count += len(piece)
    if waiting:
        yield np.concatenate(waiting)


def _are_repeats(records: Words) -> np.ndarray:
    return add_to_table(np.zeros(table_shape(len(records)), np.uint64), records[:, :2])


def _deal(records: Words, buckets: list[Path]) -> None:
    """Append each record to its bucket, keeping their order. A table's slot comes from the hash's other word."""
    choices = (records[:, 1] % len(buckets)).astype(np.min_scalar_type(len(buckets)))
    dealt = records.take(np.argsort(choices, kind="stable"), axis=0)
    bounds = np.append(0, np.cumsum(np.bincount(choices, minlength=len(buckets))))
    for bucket, (first, end) in zip(buckets, pairwise(bounds.tolist()), strict=True):
        with bucket.open("ab") as file:
            file.write(dealt[first:end].tobytes())


@dataclass(frozen=True)
class WriteHashes(Generic[Value]):
    """A sink that writes the batches' hashes to their part's file, and leaves all else to another sink."""

    files: HashFiles
    sink: Sink[Any, Value]

    def summarize(self, batch: Batch) -> tuple[bytes, Any]:
        assert batch.hashes is not None
        return batch.hashes.tobytes(), self.sink.summarize(batch)

    def combine(self, part: int, summaries: Iterator[tuple[bytes, Any]]) -> Value:
        with replacing(self.files.path(part)) as file:

            def without_hashes() -> Iterator[Any]:
                checksum = 0
                for hashes, summary in summaries:
                    file.write(hashes)
                    checksum = zlib.crc32(hashes, checksum)
                    yield summary
                file.write(checksum.to_bytes(_CHECKSUM_BYTES))

            return self.sink.combine(part, without_hashes())
