"""Parquet and Arrow files."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from tok.base import limits
from tok.base.errors import TokError, explain_library_errors
from tok.base.units import short
from tok.corpus.conversations.rows import conversation_columns
from tok.corpus.readers.records import CHUNK_BYTES, NO_GROUP, FileReading, Rows, usual_and_unusual
from tok.corpus.readers.table_columns import needed_columns
from tok.pipeline.columns import Categories
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Documents

_MOST_ROWS = 1024
_OFFSET_TYPES = {"string": np.int32, "large_string": np.int64}


def read_parquet(stream: IO[bytes], reading: FileReading, row_groups: range | None = None) -> Rows:
    import pyarrow.parquet as parquet

    table = parquet.ParquetFile(
        _seekable(stream, reading), buffer_size=CHUNK_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    sizes = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
    columns = needed_columns(table.schema_arrow.names, reading.options)
    row_groups = range(len(sizes)) if row_groups is None else row_groups
    first_row = sum(size.num_rows for size in sizes[: row_groups.start])
    for index in row_groups:
        rows_in_chunk = CHUNK_BYTES * sizes[index].num_rows // max(1, sizes[index].total_byte_size)
        rows = max(1, min(_MOST_ROWS, rows_in_chunk))
        yield from read_batches(table.iter_batches(rows, [index], columns, use_threads=False), reading, first_row)
        first_row += sizes[index].num_rows


def row_group_sizes(stream: IO[bytes]) -> list[int]:
    import pyarrow.parquet as parquet

    metadata = parquet.ParquetFile(stream).metadata
    return [metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)]


def read_arrow(stream: IO[bytes], reading: FileReading) -> Rows:
    import pyarrow.ipc as ipc

    if stream.peek(6).startswith(b"ARROW1"):  # type: ignore[attr-defined]
        file = ipc.open_file(_seekable(stream, reading))
        batches: Iterable[Any] = map(file.get_batch, range(file.num_record_batches))
    else:  # the streaming layout, which the datasets library saves
        batches = _streamed_batches(stream)
    narrowed = (batch.select(needed_columns(batch.schema.names, reading.options)) for batch in batches)
    yield from read_batches(narrowed, reading, 0)


def _streamed_batches(stream: Any) -> Iterator[Any]:
    """Yield the batches of every stream in a file, and check that each stream has its end marker.

    By itself, pyarrow takes a cut between two batches for the end, and does not look past an end marker.
    """
    import pyarrow.ipc as ipc

    while True:
        batches, may_be_whole = ipc.open_stream(stream), len(stream.peek(1)) > 0
        for batch in batches:
            yield batch
            may_be_whole = len(stream.peek(1)) > 0
        if not may_be_whole:
            raise EOFError("its end marker is missing")
        if not stream.peek(1):
            return


def read_batches(batches: Iterable[Any], reading: FileReading, rows_before: int) -> Rows:
    for batch in batches:
        batch.validate(full=True)
        for start in range(0, len(batch), _MOST_ROWS):
            some = batch.slice(start, _MOST_ROWS)
            if _is_plain_text(some, reading):
                yield from _plain_texts(some, reading, rows_before + 1)
            else:
                for number, record in enumerate(_records(some, reading), rows_before + 1):
                    yield from reading.record(record, Place(reading.file, "row", number))
            rows_before += len(some)


def batches_of_table(table: Any, reading: FileReading) -> Iterator[Any]:
    """Yield the record batches of an `ArrowTable`, with only the columns that are needed."""
    import pyarrow

    columns = needed_columns(table.schema.names, reading.options)
    with explain_library_errors("PyArrow cannot read the table"):
        if hasattr(table, "scanner"):  # a data set, which may be larger than memory
            yield from table.to_batches(columns=columns)
        else:
            yield from pyarrow.table(table).select(columns).to_batches()


def read_data_set(data_set: Any, reading: FileReading) -> Rows:
    """Read a data set of the datasets library as Arrow, whose types tell JSON from text and null from missing."""
    tables = data_set.with_format("arrow").iter(_MOST_ROWS)
    return read_batches((batch for table in tables for batch in table.to_batches()), reading, 0)


def _records(batch: Any, reading: FileReading) -> list[dict[str, Any]]:
    records = batch.to_pylist()
    if reading.reads_conversations(batch.schema.names):
        from tok.corpus.readers.arrow_values import json_value

        for name in conversation_columns(batch.schema.names):
            kind = batch.schema.field(name).type
            for record in records:
                record[name] = json_value(record[name], kind)
    return records


def _is_plain_text(batch: Any, reading: FileReading) -> bool:
    """Whether the batch is a column of text that is wanted just as it is, and perhaps a column of groups."""
    import pyarrow.types as types

    text_column, group_column = reading.options.text_column, reading.options.group_column
    wanted = [text_column] if group_column is None else [text_column, group_column]
    if not (reading.compiled and reading.takes_cells_as_they_are):
        return False
    if batch.num_columns != len(wanted) or set(batch.schema.names) != set(wanted):
        return False
    if group_column is not None:
        kind = batch[group_column].type
        kind = kind.value_type if types.is_dictionary(kind) else kind
        if group_column == text_column or not (str(kind) in _OFFSET_TYPES or types.is_integer(kind)):
            return False
    return str(batch[text_column].type) in _OFFSET_TYPES


def _plain_texts(batch: Any, reading: FileReading, first_number: int) -> Rows:
    """Use Arrow's own buffers, since decoding the texts and encoding them again would hold the GIL."""
    column = batch[reading.options.text_column]
    count, (_, offsets, data) = len(column), column.buffers()
    bounds = np.frombuffer(offsets, _OFFSET_TYPES[str(column.type)])[column.offset :][: count + 1].astype(np.int64)
    sizes = np.diff(bounds)
    if column.null_count:
        sizes[column.is_null().to_numpy(zero_copy_only=False)] = 0
    reading.check_size(int(sizes.max()))
    documents = Documents(
        data=np.frombuffer(data or b"", np.uint8),
        starts=bounds[:-1],
        sizes=sizes,
        groups=_groups(batch, reading),
        origins=Categories.repeated(Place(reading.file, "row"), count),
        numbers=np.arange(first_number, first_number + count),
    )
    return usual_and_unusual(documents, lambda row: reading.record(column[row].as_py(), documents.place(row)))


def _groups(batch: Any, reading: FileReading) -> Categories[str]:
    if reading.options.group_column is None:
        return Categories.repeated(reading.group, len(batch))
    column = batch[reading.options.group_column]
    if hasattr(column, "dictionary"):  # Its dictionary may be far larger than this batch, and have no null.
        column = column.dictionary_decode()
    encoded = column.dictionary_encode(null_encoding="encode")
    names = Categories.of(NO_GROUP if value in (None, "") else str(value) for value in encoded.dictionary.to_pylist())
    return names.take(np.from_dlpack(encoded.indices))


def _seekable(stream: IO[bytes], reading: FileReading) -> IO[bytes]:
    """Return the stream if it can seek, and otherwise a copy of it in memory."""
    if stream.seekable():
        return stream
    data = stream.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise TokError(
            f"{reading.file} keeps its index at its end, so under compression, in an archive or from a pipe it is held "
            f"in memory, up to {short(limits.DOCUMENT_BYTES, 'B')}. Save it as a plain file."
        )
    return io.BytesIO(data)
