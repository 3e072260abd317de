"""Documents, one at a time and as columns. Long jobs work on the columns, so that no Python runs for each document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.packing import END, PADDING, packed
from tok.pipeline.columns import Array, Categories, Rows, gather_into, gathered, starts_of
from tok.pipeline.conversation import Conversation
from tok.pipeline.diagnostics import Place


class Document(NamedTuple):
    data: bytes  # valid UTF-8
    group: str
    place: Place
    conversation: Conversation | None = None  # under --chat


@dataclass(frozen=True)
class Documents:
    """Many documents as columns. Their texts lie anywhere in one buffer, so taking some of them copies no text."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    groups: Categories[str]
    origins: Categories[Place]  # each document's place, but for its number
    numbers: NDArray[np.int64]  # of each document's line or row
    conversations: Array | None = None  # under --chat, an array of objects
    is_packed: bool = False  # whether `data` is just what `packed` gives

    @staticmethod
    def of(documents: Sequence[Document]) -> "Documents":
        texts = [document.data for document in documents]
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        places = [document.place for document in documents]
        origins = Categories.of((place.file, place.unit, 0, place.after_byte, place.path) for place in places)
        conversations = None
        if any(document.conversation for document in documents):
            conversations = np.fromiter((document.conversation for document in documents), object, len(documents))
        return Documents(
            data=packed(texts),
            starts=starts_of(sizes + 1),
            sizes=sizes,
            groups=Categories.of(document.group for document in documents),
            origins=Categories(origins.codes, tuple(map(Place._make, origins.values))),
            numbers=np.array([place.number for place in places], np.int64),
            conversations=conversations,
            is_packed=True,
        )

    @staticmethod
    def concatenated(pieces: Sequence["Documents"]) -> "Documents":
        """Join documents that are not conversations. Their texts are copied, so the pieces' buffers can be freed."""
        sizes = np.concatenate([piece.sizes for piece in pieces])
        data = np.empty(int(sizes.sum()) + len(sizes) + PADDING, np.uint8)
        free = 0
        for piece in pieces:
            gather_into(data[free:], piece.data, piece.starts, piece.sizes, after=[END])
            free += piece.total_bytes + len(piece)
        data[free:] = 0
        return Documents(
            data=data,
            starts=starts_of(sizes + 1),
            sizes=sizes,
            groups=Categories.concatenated([piece.groups for piece in pieces]),
            origins=Categories.concatenated([piece.origins for piece in pieces]),
            numbers=np.concatenate([piece.numbers for piece in pieces]),
            is_packed=True,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int) -> Document:
        conversation = None if self.conversations is None else self.conversations[row]
        return Document(self.text(row), self.groups[row], self.place(row), conversation)

    def __iter__(self) -> Iterator[Document]:
        return map(self.__getitem__, range(len(self)))

    @property
    def total_bytes(self) -> int:
        return int(self.sizes.sum())

    def text(self, row: int) -> bytes:
        start = self.starts[row]
        return self.data[start : start + self.sizes[row]].tobytes()

    def texts(self) -> list[bytes]:
        buffer = self.data.data
        bounds = zip(self.starts.tolist(), (self.starts + self.sizes).tolist(), strict=True)
        return [buffer[start:end].tobytes() for start, end in bounds]

    def place(self, row: int) -> Place:
        return self.origins[row]._replace(number=int(self.numbers[row]))

    def take(self, rows: Rows) -> "Documents":
        starts = self.starts[rows]
        return Documents(
            data=self.data,
            starts=starts,
            sizes=self.sizes[rows],
            groups=self.groups.take(rows),
            origins=self.origins.take(rows),
            numbers=self.numbers[rows],
            conversations=None if self.conversations is None else self.conversations[rows],
            is_packed=self.is_packed and np.array_equal(starts, self.starts),
        )

    def trimmed(self, starts: Array, ends: Array) -> "Documents":
        """Keep one stretch of each document, given in bytes from the document's own start."""
        sizes = ends - starts
        if np.array_equal(sizes, self.sizes):
            return self
        return replace(self, starts=self.starts + starts, sizes=sizes, is_packed=False)

    def with_texts(self, texts: Sequence[bytes]) -> "Documents":
        """Return the same documents, each with another text."""
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return replace(self, data=packed(texts), starts=starts_of(sizes + 1), sizes=sizes, is_packed=True)

    def packed(self) -> NDArray[np.uint8]:
        """Return the texts as kernels read them: in order, each followed by END, and then padding."""
        if self.is_packed:
            return self.data
        return gathered(self.data, self.starts, self.sizes, after=[END], spare=PADDING)

    def compacted(self) -> "Documents":
        """Return the same documents in a packed buffer of their own, for a caller that reads them more than once."""
        return replace(self, data=self.packed(), starts=starts_of(self.sizes + 1), is_packed=True)


@dataclass
class Totals:
    documents: int = 0
    bytes: int = 0
    tokens: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.documents + other.documents, self.bytes + other.bytes, self.tokens + other.tokens)

    @classmethod
    def of(cls, documents: Documents, tokens: int = 0) -> "Totals":
        return cls(len(documents), documents.total_bytes, tokens)
