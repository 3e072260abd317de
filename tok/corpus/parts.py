"""The kinds of part. Each can be read on its own, by any thread or machine that sees the same storage."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, Protocol

from tok.base import limits
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.redaction import shown
from tok.corpus.readers import arrow, jsons
from tok.corpus.readers.records import CHUNK_BYTES, FileReading, Row, needed_columns
from tok.corpus.sources.listing import File
from tok.corpus.sources.storage import opened
from tok.corpus.sources.streams import OnRead
from tok.corpus.sources.unpacking import naming_faults, read_files
from tok.options.groups import ReadingOptions
from tok.pipeline.documents import Batch, Diagnostics, Document, Place, Skip
from tok.pipeline.line_numbers import line_counter

BATCH_DOCUMENTS = 50_000


class Source(Protocol):
    @property
    def files(self) -> tuple[File, ...]: ...

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]: ...


@dataclass(frozen=True)
class Part:
    source: Source
    options: ReadingOptions
    size: int  # stored bytes, for progress; 0 where unknown
    index: int = 0
    max_rows: int | None = None

    def rows(self, on_read: OnRead = lambda _: None, *, compiled: bool = False) -> Iterator[Row]:
        rows = 0
        for row in self.source.rows(self.options, on_read, compiled):
            yield row
            rows += is_row(row)
            if rows == self.max_rows:
                return

    def documents(self) -> Iterator[Document]:
        return (row for row in self.rows() if isinstance(row, Document))

    def batches(self, batch_bytes: int, on_read: OnRead = lambda _: None, *, compiled: bool = False) -> Iterator[Batch]:
        """At least one, though it may hold no document. They are not yet split, so have no cuts."""
        batch, size = Batch(self.index, 0, [], [], Diagnostics()), 0
        for row in self.rows(on_read, compiled=compiled):
            if isinstance(row, Skip):
                batch.skipped.add(row)
                continue
            if size >= batch_bytes or len(batch.documents) == BATCH_DOCUMENTS:
                yield batch
                batch, size = Batch(self.index, batch.first + len(batch.documents), [], [], Diagnostics()), 0
            batch.documents.append(row)
            size += len(row.data)
        yield batch


def is_row(row: Row) -> bool:
    return isinstance(row, Document) or row.is_row


@dataclass(frozen=True)
class Files:
    files: tuple[File, ...]

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        return read_files(self.files, options, on_read, compiled)


@dataclass(frozen=True)
class _Slice(ABC):
    file: File

    @property
    def files(self) -> tuple[File, ...]:
        return (self.file,)

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        reading = FileReading(shown(self.file.path), self.file.group, options, compiled)
        return naming_faults(self._rows(reading), reading)

    @abstractmethod
    def _rows(self, reading: FileReading) -> Iterator[Row]: ...


@dataclass(frozen=True)
class LineRange(_Slice):
    """The lines that start within a byte range of a UTF-8 JSON Lines file."""

    start: int
    end: int

    def _rows(self, reading: FileReading) -> Iterator[Row]:
        if not self.start:
            yield from reading.unused_options("jsonl")
        with opened(self.file, seekable=True) as stream:
            if self.start:
                stream.seek(self.start - 1)
                stream.readline(self.end - self.start + 1)  # the end of a line that an earlier range reads
            first, lines = stream.tell(), chain.from_iterable(self._blocks(stream, reading))
            yield from jsons.read_lines(lines, reading, first, self.file.path)

    def _blocks(self, stream: IO[bytes], reading: FileReading) -> Iterator[list[jsons.Line]]:
        first, count, counter = stream.tell(), 0, line_counter(self.file.path)
        while (at := stream.tell()) < self.end and (data := stream.read(min(CHUNK_BYTES, self.end - at))):
            if not data.endswith(b"\n"):
                data = b"".join([data, rest := stream.readline(limits.DOCUMENT_BYTES + 1)])
                reading.check_size(len(rest))
            lines = jsons.lines_of(data if at else data.removeprefix(b"\xef\xbb\xbf"), reading)
            count += len(lines)
            yield lines
        counter.add_range(first, stream.tell(), count)


@dataclass(frozen=True)
class RowGroups(_Slice):
    indices: range

    def _rows(self, reading: FileReading) -> Iterator[Row]:
        if not self.indices.start:
            yield from reading.unused_options("parquet")
        with opened(self.file, seekable=True) as stream:
            yield from arrow.read_parquet(stream, reading, self.indices)


@dataclass(frozen=True)
class Records:
    """Strings or dicts from Python."""

    records: Iterable[Any]
    name: str = "text"
    files = ()

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        reading = FileReading(self.name, self.name, options)
        yield from reading.unused_options("records")
        columns = getattr(self.records, "column_names", None) or ()
        if _is_data_set(self.records) and reading.reads_conversations(columns):
            yield from arrow.read_data_set(self.records, reading)
            return
        for number, record in enumerate(self.records, 1):
            yield from reading.record(record, Place(self.name, "row", number))


def _is_data_set(records: Iterable[Any]) -> bool:
    """One of the datasets library, with no transform of its user's that reading it as Arrow would drop."""
    return hasattr(records, "with_format") and getattr(records, "format", {}).get("type") != "custom"


@dataclass(frozen=True)
class Dataset:
    """A data set of the Hugging Face Hub, streamed."""

    name: str
    files = ()

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        try:
            import datasets
        except ImportError:
            raise TokError(f"{opt('dataset')} needs the extra `datasets`: run `pip install datasets`.") from None
        try:
            rows = datasets.load_dataset(self.name, options.dataset_config, split=options.dataset_split, streaming=True)
            if rows.features:  # images and sound are slow to decode, and need libraries of their own
                rows = rows.decode(False).select_columns(needed_columns(rows.column_names, options))
            yield from Records(rows, shown(self.name)).rows(options, on_read, compiled)
        except TokError:
            raise
        except Exception as error:  # the library passes on those of every format and transport
            raise TokError(f"Cannot read the data set {self.name}: {error}") from error
