"""Parquet and Arrow files."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

from tok.base import limits
from tok.base.errors import TokError
from tok.base.units import short
from tok.corpus.conversations.rows import conversation_columns
from tok.corpus.readers.records import CHUNK_BYTES, FileReading, Row, needed_columns
from tok.pipeline.documents import Document, Place

_MOST_ROWS = 1024


def read_parquet(stream: IO[bytes], reading: FileReading, row_groups: range | None = None) -> Iterator[Row]:
    import pyarrow.parquet as parquet

    table = parquet.ParquetFile(
        _seekable(stream, reading), buffer_size=CHUNK_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    sizes = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
    columns = needed_columns(table.schema_arrow.names, reading.options)
    row_groups = range(len(sizes)) if row_groups is None else row_groups
    first_row = sum(size.num_rows for size in sizes[: row_groups.start])
    for index in row_groups:
        rows = max(1, min(_MOST_ROWS, CHUNK_BYTES * sizes[index].num_rows // max(1, sizes[index].total_byte_size)))
        yield from _rows(table.iter_batches(rows, [index], columns, use_threads=False), reading, first_row)
        first_row += sizes[index].num_rows


def row_group_sizes(stream: IO[bytes]) -> list[int]:
    import pyarrow.parquet as parquet

    metadata = parquet.ParquetFile(stream).metadata
    return [metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)]


def read_arrow(stream: IO[bytes], reading: FileReading) -> Iterator[Row]:
    import pyarrow.ipc as ipc

    if stream.peek(6).startswith(b"ARROW1"):  # type: ignore[attr-defined]
        file = ipc.open_file(_seekable(stream, reading))
        batches: Iterable[Any] = map(file.get_batch, range(file.num_record_batches))
    else:  # the streaming layout, which the datasets library saves
        batches = _streamed_batches(stream)
    narrowed = (batch.select(needed_columns(batch.schema.names, reading.options)) for batch in batches)
    yield from _rows(narrowed, reading, 0)


def _streamed_batches(stream: Any) -> Iterator[Any]:
    """pyarrow takes a cut between two batches for the end, and does not look past an end marker."""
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


def _rows(batches: Iterable[Any], reading: FileReading, number: int) -> Iterator[Row]:
    for batch in batches:
        batch.validate(full=True)
        for start in range(0, len(batch), _MOST_ROWS):
            some = batch.slice(start, _MOST_ROWS)
            for text in _plain_texts(some, reading) or _records(some, reading):
                number += 1
                place = Place(reading.file, "row", number)
                if text and isinstance(text, bytes):
                    reading.check_size(len(text))
                    yield Document(text, reading.group, place)
                else:
                    yield from reading.record("" if text == b"" else text, place)


def read_data_set(data_set: Any, reading: FileReading) -> Iterator[Row]:
    """One of the datasets library, as Arrow, since only its types tell JSON from text and a null from a missing key."""
    tables = data_set.with_format("arrow").iter(_MOST_ROWS)
    return _rows((batch for table in tables for batch in table.to_batches()), reading, 0)


def _records(batch: Any, reading: FileReading) -> list[dict[str, Any]]:
    records = batch.to_pylist()
    if reading.reads_conversations(batch.schema.names):
        from tok.corpus.readers.arrow_values import json_value

        for name in conversation_columns(batch.schema.names):
            kind = batch.schema.field(name).type
            for record in records:
                record[name] = json_value(record[name], kind)
    return records


def _plain_texts(batch: Any, reading: FileReading) -> list[bytes | None]:
    """Where only the text is wanted, its bytes: decoding them and encoding them again would hold the GIL."""
    import pyarrow

    options, as_bytes = reading.options, {"string": pyarrow.binary(), "large_string": pyarrow.large_binary()}
    is_plain = batch.schema.names == [options.text_column] and options.group_column is None
    if is_plain and reading.takes_cells_as_they_are and (kind := as_bytes.get(str(batch[0].type))):
        return batch[0].view(kind).to_pylist()
    return []


def _seekable(stream: IO[bytes], reading: FileReading) -> IO[bytes]:
    if stream.seekable():
        return stream
    data = stream.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise TokError(
            f"{reading.file} keeps its index at its end, so under compression, in an archive or from a pipe it is held "
            f"in memory, up to {short(limits.DOCUMENT_BYTES, 'B')}. Save it as a plain file."
        )
    return io.BytesIO(data)
