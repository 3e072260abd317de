"""A part of a corpus, and the sources that it can read. Any thread or machine that sees the storage can read one."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Protocol

from tok.base import limits
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.redaction import shown
from tok.corpus.batching import batches_of
from tok.corpus.corpus import Texts
from tok.corpus.readers import arrow, jsons
from tok.corpus.readers.objects import read_objects
from tok.corpus.readers.records import CHUNK_BYTES, FileReading, Row, Rows, one_by_one
from tok.corpus.readers.table_columns import needed_columns
from tok.corpus.sources.listing import File
from tok.corpus.sources.storage import opened
from tok.corpus.sources.streams import OnRead
from tok.corpus.sources.unpacking import naming_faults, read_files
from tok.options.reading import ReadingOptions
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.pipeline.line_numbers import line_counter

_CHUNKS_PER_COMPILED_BLOCK = 4


class Source(Protocol):
    """Where a part's rows come from. Its repr is part of the survey cache's key."""

    @property
    def files(self) -> tuple[File, ...]: ...

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows: ...


@dataclass(frozen=True)
class Part:
    source: Source
    options: ReadingOptions
    size: int  # stored bytes, for progress; 0 where unknown
    index: int = 0
    max_rows: int | None = None

    @property
    def is_portable(self) -> bool:
        """Whether another process or machine can read it."""
        return bool(self.source.files) and not any(file.is_stream for file in self.source.files)

    def rows(self, on_read: OnRead = lambda _: None, *, compiled: bool = False) -> Iterator[Row]:
        """Yield each document, and each thing that is skipped."""
        return one_by_one(self._rows(on_read, compiled))

    def documents(self) -> Iterator[Document]:
        return (row for row in self.rows() if isinstance(row, Document))

    def batches(self, batch_bytes: int, on_read: OnRead = lambda _: None, *, compiled: bool = False) -> Iterator[Batch]:
        """Yield at least one batch, though it may hold no document."""
        skips_errors = self.options.on_error == "skip"
        return batches_of(self._rows(on_read, compiled), self.index, batch_bytes, skips_errors=skips_errors)

    def _rows(self, on_read: OnRead, compiled: bool) -> Rows:
        rows = self.source.rows(self.options, on_read, compiled)
        return rows if self.max_rows is None else _first_rows(rows, self.max_rows)


def _first_rows(rows: Rows, wanted: int) -> Rows:
    for row in rows:
        if isinstance(row, Documents):
            yield row.take(slice(wanted))
            wanted -= len(row)
        else:
            yield row
            wanted -= is_row(row)
        if wanted <= 0:
            return


def is_row(row: Row) -> bool:
    """Whether a row counts towards --max-docs, as a document or a skipped row of a table does."""
    return isinstance(row, Document) or row.is_row


def check_files_unchanged(parts: Iterable[Part]) -> None:
    for file in {file for part in parts for file in part.source.files}:
        if not (file.is_remote or file.is_stream):
            file.check_unchanged()


@dataclass(frozen=True)
class Files:
    """Whole files, read one after another."""

    files: tuple[File, ...]

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
        return read_files(self.files, options, on_read, compiled)


@dataclass(frozen=True)
class _Slice(ABC):
    file: File

    @property
    def files(self) -> tuple[File, ...]:
        return (self.file,)

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
        reading = FileReading(shown(self.file.path), self.file.group, options, compiled)
        return naming_faults(self._rows(reading), reading)

    @abstractmethod
    def _rows(self, reading: FileReading) -> Rows: ...


@dataclass(frozen=True)
class LineRange(_Slice):
    """The lines that start within a byte range of a UTF-8 JSON Lines file."""

    start: int
    end: int

    def _rows(self, reading: FileReading) -> Rows:
        if not self.start:
            yield from reading.unused_options("jsonl")
        with opened(self.file, seekable=True) as stream:
            if self.start:
                stream.seek(self.start - 1)
                stream.readline(self.end - self.start + 1)  # the end of a line that an earlier range reads
            first_byte, count = stream.tell(), 0
            for block in self._blocks(stream, reading):
                first_line = Place(reading.file, "line", count + 1, first_byte, self.file.path)
                lines = jsons.LineBlock.of(block, reading, first_line)
                yield from lines.rows(reading)
                count += len(lines)
            line_counter(self.file.path).add_range(first_byte, stream.tell(), count)

    def _blocks(self, stream: IO[bytes], reading: FileReading) -> Iterator[bytes]:
        """Yield whole lines. A kernel gets a part of the usual size at once, since each block costs some Python."""
        block_bytes = CHUNK_BYTES * (_CHUNKS_PER_COMPILED_BLOCK if reading.compiled else 1)
        while (at := stream.tell()) < self.end:
            # The end is found first, since adding the rest of a line would copy the block while holding the GIL.
            stream.seek(min(at + block_bytes, self.end) - 1)
            reading.check_size(len(stream.readline(limits.DOCUMENT_BYTES + 2)) - 1)
            size = stream.tell() - at
            stream.seek(at)
            block = stream.read(size)
            yield block if at else block.removeprefix(codecs.BOM_UTF8)


@dataclass(frozen=True)
class RowGroups(_Slice):
    """Some consecutive row groups of a Parquet file."""

    indices: range

    def _rows(self, reading: FileReading) -> Rows:
        if not self.indices.start:
            yield from reading.unused_options("parquet")
        with opened(self.file, seekable=True) as stream:
            yield from arrow.read_parquet(stream, reading, self.indices)


@dataclass(frozen=True)
class Records:
    """Strings, dicts or tables from Python."""

    records: Texts
    name: str = "text"
    files = ()

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
        reading = FileReading(self.name, self.name, options, is_file=False)
        yield from reading.unused_options("records")
        yield from read_objects(self.records, reading)


@dataclass(frozen=True)
class Dataset:
    """A data set of the Hugging Face Hub, streamed."""

    name: str
    files = ()

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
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
