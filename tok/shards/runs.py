"""A run: encoded documents waiting on disk, as one file of ids and one of lengths."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CHUNK_TOKENS = 1 << 21
LENGTH = np.dtype("<i8")


class EncodedDocuments(NamedTuple):
    ids: Array
    lengths: Array

    def take(self, order: Array) -> "EncodedDocuments":
        ends = np.cumsum(self.lengths)
        bounds = zip((ends - self.lengths)[order].tolist(), ends[order].tolist(), strict=True)
        rows = (self.ids[start:end] for start, end in bounds)
        return EncodedDocuments(np.concatenate([self.ids[:0], *rows]), self.lengths[order])


@dataclass
class Run:
    stem: str
    dtype: str
    documents: int = 0
    tokens: int = 0
    header_bytes: int = 0  # before the ids
    sha256: str = ""  # of the file of ids, where it can serve as a shard just as it is

    @property
    def paths(self) -> tuple[Path, Path]:
        return Path(f"{self.stem}.ids"), Path(f"{self.stem}.lengths")

    def append(self, documents: EncodedDocuments) -> None:
        if len(documents.lengths):
            arrays = documents.ids.astype(self.dtype, copy=False), documents.lengths.astype(LENGTH, copy=False)
            for path, array in zip(self.paths, arrays, strict=True):
                with path.open("ab") as file:
                    file.write(array.data)
            self.documents += len(documents.lengths)
            self.tokens += len(documents.ids)

    def ids(self, start: int, end: int) -> Array:
        return _read(self.paths[0], np.dtype(self.dtype), start, end, self.header_bytes)

    def lengths(self, start: int, end: int) -> Array:
        return _read(self.paths[1], LENGTH, start, end)

    def length_chunks(self) -> Iterator[Array]:
        for first in range(0, self.documents, CHUNK_TOKENS):
            yield self.lengths(first, min(first + CHUNK_TOKENS, self.documents))

    def chunks(self) -> Iterator[EncodedDocuments]:
        """Whole documents, a bounded number of tokens at a time."""
        at = 0
        for lengths in self.length_chunks():
            for some in in_chunks(lengths):
                yield EncodedDocuments(self.ids(at, at + int(some.sum())), some)
                at += int(some.sum())

    def delete(self) -> None:
        for path in self.paths:
            path.unlink(missing_ok=True)


def in_chunks(lengths: Array) -> list[Array]:
    """The lengths in groups of about CHUNK_TOKENS tokens."""
    return np.split(lengths, np.flatnonzero(np.diff(np.cumsum(lengths) // CHUNK_TOKENS)) + 1)


def file_chunks(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        yield from (file.read(min(CHUNK_TOKENS, end - at)) for at in range(start, end, CHUNK_TOKENS))


def _read(path: Path, dtype: np.dtype[Any], start: int, end: int, header_bytes: int = 0) -> Array:
    with path.open("rb") as file:  # not a memory map, whose pages would count as the process's memory
        file.seek(header_bytes + start * dtype.itemsize)
        return np.frombuffer(file.read((end - start) * dtype.itemsize), dtype, end - start)
