"""A run: encoded documents waiting on disk, with one file for each of their columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tok.pipeline.columns import Array
from tok.pipeline.tokens import PER_TOKEN, Tokens

CHUNK_TOKENS = 1 << 21
LENGTH = np.dtype("<i8")
_TYPES = {"lengths": LENGTH, "text_bytes": LENGTH, "loss_mask": np.dtype(bool), "is_first": np.dtype(bool)}


@dataclass
class Run:
    stem: str
    dtype: str  # of the ids
    documents: int = 0
    tokens: int = 0
    header_bytes: int = 0  # before the ids
    sha256: str = ""  # of the file of ids, where it can serve as a shard just as it is
    columns: list[str] = field(default_factory=lambda: ["ids", "lengths"])

    def path(self, column: str) -> Path:
        return Path(f"{self.stem}.{column}")

    @property
    def paths(self) -> list[Path]:
        return [self.path(column) for column in self.columns]

    def stored(self, tokens: Tokens) -> dict[str, Array]:
        """Return the columns of `tokens` in the types that their files have."""
        return {name: column.astype(self._type(name), copy=False) for name, column in tokens.columns().items()}

    def append(self, tokens: Tokens) -> None:
        if not len(tokens):
            return
        columns = self.stored(tokens)
        for name, column in columns.items():
            with self.path(name).open("ab") as file:
                file.write(column.data)
        self.columns = list(columns)
        self.documents += len(tokens)
        self.tokens += len(tokens.ids)

    def read(self, column: str, start: int = 0, end: int | None = None) -> Array:
        """Read a range of tokens or of documents, whichever the column has a row for."""
        if end is None:
            end = self.tokens if column in PER_TOKEN else self.documents
        dtype, header_bytes = self._type(column), self.header_bytes if column == "ids" else 0
        with self.path(column).open("rb") as file:  # not a memory map, whose pages would count as the process's memory
            file.seek(header_bytes + start * dtype.itemsize)
            return np.frombuffer(file.read((end - start) * dtype.itemsize), dtype, end - start)

    def read_documents(self, first_document: int, first_token: int, lengths: Array) -> Tokens:
        """Read every column of the consecutive documents that have these lengths."""
        tokens = first_token, first_token + int(lengths.sum())
        documents = first_document, first_document + len(lengths)
        return Tokens(**{name: self.read(name, *(tokens if name in PER_TOKEN else documents)) for name in self.columns})

    def length_chunks(self) -> Iterator[Array]:
        for first in range(0, self.documents, CHUNK_TOKENS):
            yield self.read("lengths", first, min(first + CHUNK_TOKENS, self.documents))

    def chunks(self) -> Iterator[Tokens]:
        """Yield whole documents, a bounded number of tokens at a time."""
        documents = tokens = 0
        for all_lengths in self.length_chunks():
            for lengths in in_chunks(all_lengths):
                yield self.read_documents(documents, tokens, lengths)
                documents += len(lengths)
                tokens += int(lengths.sum())

    def delete(self) -> None:
        for path in self.paths:
            path.unlink(missing_ok=True)

    def _type(self, column: str) -> np.dtype[Any]:
        return np.dtype(self.dtype) if column == "ids" else _TYPES[column]


def in_chunks(lengths: Array) -> list[Array]:
    """Split documents' lengths into groups of about CHUNK_TOKENS tokens."""
    return np.split(lengths, np.flatnonzero(np.diff(np.cumsum(lengths) // CHUNK_TOKENS)) + 1)


def file_chunks(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        for at in range(start, end, CHUNK_TOKENS):
            yield file.read(min(CHUNK_TOKENS, end - at))
