"""Encoding a corpus: many documents at a time, from any thread."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.messages import quoted
from tok.pipeline.columns import starts_of
from tok.pipeline.documents import Document, Documents
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.support import fast_path_spec
from tok.tokenizer.tokenizer_json.engine import Ids


class Encoded(NamedTuple):
    """The ids of some documents, end to end."""

    ids: Ids
    lengths: NDArray[np.int64]  # of each document
    by_library: NDArray[np.int64] | None = None  # the documents that the library encoded; None where any may be

    @staticmethod
    def of(rows: list[Ids]) -> "Encoded":
        lengths = np.array([len(row) for row in rows], np.int64)
        return Encoded(np.concatenate([np.zeros(0, np.int32), *rows]), lengths)

    def rows(self) -> list[Ids]:
        return [self.ids[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths).tolist()])]


class Encoder(Protocol):
    def encode(self, documents: Documents) -> Encoded: ...

    def check(self, document: Document) -> None:
        """Raise a TokError if the document cannot be encoded."""


def check_with_each(encoders: Iterable[tuple[str, Encoder]], document: Document) -> None:
    """Raise a TokError that names the first tokenizer that cannot encode the document."""
    for name, encoder in encoders:
        try:
            encoder.check(document)
        except TokError as error:
            raise TokError(f"{name}: {quoted(error)}") from None


class BulkEncoder:
    """An encoder that takes the fast path where it gives the same ids, and otherwise calls the backend's library."""

    def __init__(self, backend: Backend, allow_special: bool = False, *, compiled: bool = True) -> None:
        self._backend = backend
        self._allow_special = allow_special
        self._fast_path = None
        if compiled and not isinstance(spec := fast_path_spec(backend), str):
            from tok.tokenizer.fast.text_encoder import TextEncoder  # This loads Numba.

            self._fast_path = TextEncoder(backend, spec, allow_special)
        self.may_lose_text = self._fast_path is None or self._fast_path.may_lose_text

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._backend, self._allow_special)

    @property
    def fingerprint(self) -> str:
        return digest(hashlib.sha256(self._backend.data).hexdigest(), self._allow_special)

    def encode(self, documents: Documents) -> Encoded:
        if self._fast_path is None:
            return Encoded.of(self._with_library(documents))
        ids, lengths, set_aside = self._fast_path.encode(documents)
        if len(set_aside):
            rows = self._with_library(documents.take(set_aside))
            # Each of those documents has no ids yet, so its row goes where it ends.
            first, *others = np.split(ids, np.cumsum(lengths)[set_aside])
            ids = np.concatenate([first, *chain.from_iterable(zip(rows, others, strict=True))])
            lengths[set_aside] = [len(row) for row in rows]
        return Encoded(ids, lengths, set_aside)

    def check(self, document: Document) -> None:
        self._backend.encode([document.data.decode()], allow_special=self._allow_special)

    def _with_library(self, documents: Documents) -> list[Ids]:
        texts = [text.decode() for text in documents.texts()]
        try:
            return self._backend.encode(texts, allow_special=self._allow_special)
        except TokError as error:
            if len(documents) == 1:
                raise TokError(f"{documents.place(0)}: {quoted(error)}") from None
            # One at a time, so that the error can name the document at fault.
            return [self._with_library(documents.take(slice(row, row + 1)))[0] for row in range(len(documents))]

    def changes(self, documents: Documents, encoded: Encoded) -> Iterator[tuple[int, Change]]:
        """Yield the row of each document that does not decode to itself, and how it differs."""
        if not self.may_lose_text:
            return
        known: dict[int, Change] = {}
        must_decode = np.ones(len(documents), bool)
        if self._fast_path and encoded.by_library is not None:
            known, must_decode = self._fast_path.changes(documents, encoded.ids, encoded.lengths)
            must_decode[encoded.by_library] = True
        starts = starts_of(encoded.lengths)
        for row in sorted({*known, *np.flatnonzero(must_decode).tolist()}):
            if not must_decode[row]:
                yield row, known[row]
                continue
            ids = encoded.ids[starts[row] : starts[row] + encoded.lengths[row]]
            if change := self._backend.round_trip_change(documents.text(row), ids.tolist()):
                yield row, change
