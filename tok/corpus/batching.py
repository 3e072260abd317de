"""From the rows that a reader yields to batches. Where a batch ends depends on the documents' sizes alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tok.corpus.readers.records import Row
from tok.pipeline.batch import Batch, Report
from tok.pipeline.diagnostics import UNREADABLE_FILE, Skip
from tok.pipeline.documents import Document, Documents

BATCH_DOCUMENTS = 50_000


def batches_of(rows: Iterable[Row | Documents], part: int, batch_bytes: int, *, skips_errors: bool) -> Iterator[Batch]:
    """Yield at least one batch, though it may hold no document."""
    builder = _Builder(part, batch_bytes, skips_errors)
    for row in rows:
        if isinstance(row, Skip):
            builder.skip(row)
        elif isinstance(row, Document):
            if builder.is_full:
                yield builder.finish()
            builder.add_one(row)
        else:
            while len(row):
                if builder.is_full:
                    yield builder.finish()
                row = builder.add_some(row)
    yield builder.finish()


class _Builder:
    def __init__(self, part: int, batch_bytes: int, skips_errors: bool) -> None:
        self._part, self._batch_bytes, self._skips_errors = part, batch_bytes, skips_errors
        self._first = self._count = self._bytes = 0
        self._pieces: list[Documents] = []
        self._singles: list[Document] = []  # those that follow the pieces
        self._report = Report()

    @property
    def is_full(self) -> bool:
        return self._bytes >= self._batch_bytes or self._count == BATCH_DOCUMENTS

    def skip(self, skip: Skip) -> None:
        self._report.skipped.add(skip)
        if skip.is_row and skip.reason != UNREADABLE_FILE:
            self._report.tally.read += 1
            self._report.tally.remove(skip.reason, 1)

    def add_one(self, document: Document) -> None:
        self._singles.append(document)
        self._count += 1
        self._bytes += len(document.data)

    def add_some(self, documents: Documents) -> Documents:
        """Add documents until the batch is full, and return the rest."""
        until_full = int(np.searchsorted(np.cumsum(documents.sizes), self._batch_bytes - self._bytes)) + 1
        count = min(until_full, BATCH_DOCUMENTS - self._count)
        added = documents.take(slice(count))
        if self._singles:
            self._join_singles()
        self._pieces.append(added)
        self._count += len(added)
        self._bytes += added.total_bytes
        return documents.take(slice(count, None))

    def finish(self) -> Batch:
        """Return the batch so far, and start the next."""
        if self._singles or not self._pieces:
            self._join_singles()
        documents = self._pieces[0] if len(self._pieces) == 1 else Documents.concatenated(self._pieces)
        batch = Batch.of(documents, self._part, self._first, skips_errors=self._skips_errors)
        self._report.tally.read += len(batch)
        batch = replace(batch, report=self._report)
        self._first += self._count
        self._count = self._bytes = 0
        self._pieces, self._report = [], Report()
        return batch

    def _join_singles(self) -> None:
        self._pieces.append(Documents.of(self._singles))
        self._singles = []
