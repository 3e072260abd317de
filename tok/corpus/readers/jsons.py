"""JSON Lines, JSON arrays and indented records. The content decides which, since `.json` is used for all three."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import orjson

from tok.base import limits
from tok.base.messages import quoted
from tok.corpus.kernels import LEAST_COMPILED_BYTES
from tok.corpus.readers.records import CHUNK_BYTES, ENCODING_ADVICE, FileReading, Row, Rows, usual_and_unusual
from tok.corpus.readers.table_columns import texts_in
from tok.pipeline.columns import Categories
from tok.pipeline.diagnostics import Place, Unreadable
from tok.pipeline.documents import Documents

_NOT_LINES = re.compile(r'\s*(\[\s*(?:[\[\]{"]|null|$)|\{[ \t]*[\r\n]\s*(?:"|$))')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_TOO_DEEP = "the JSON is nested too deeply: the limit is about 1,000 levels."
_LINES_OF_ONE_VALUE = 10  # its own, and blank ones after it
_LONGEST_LITERAL = len("-Infinity")


def holds_lines(head: str) -> bool:
    """Whether JSON that starts like this is JSON Lines, and not an array or indented records."""
    return not _NOT_LINES.match(head)


def read_json(stream: IO[bytes], reading: FileReading) -> Rows:
    stored = reading.chunks(stream)
    first = next(stored, b"")
    stored = chain([first] if first else [], stored)
    is_benchmark = reading.options.reads_every_column
    if (
        reading.compiled
        and not is_benchmark
        and first.startswith(b'{"')
        and codecs.lookup(reading.options.encoding).name == "utf-8"
    ):
        yield from _read_undecoded(stored, reading)
        return
    chunks = reading.decoded(stored)
    head = next(chunks, "")
    if holds_lines(head):
        place, lines = Place(reading.file, "line", 1), reading.lines(chain([head], chunks))
        if is_benchmark:
            first_lines = list(islice(lines, _LINES_OF_ONE_VALUE + 1))
            lines = chain(first_lines, lines)
            if 0 < len(first_lines) <= _LINES_OF_ONE_VALUE and not "".join(first_lines[1:]).strip():
                with suppress(Unreadable):  # `read_lines` explains it
                    yield from _entries(_parse(first_lines[0]), reading, place)
                    return
        yield from read_lines(lines, reading, place)
        return
    values = _values(head.lstrip(), chunks, reading)
    if is_benchmark and head.lstrip().startswith("{"):
        first_values = list(islice(values, 2))
        values = chain(first_values, values)
        if len(first_values) == 1:
            yield from _entries(first_values[0], reading, Place(reading.file, "item", 1))
            return
    for number, value in enumerate(values, 1):
        yield from reading.record(value, Place(reading.file, "item", number))


def _entries(value: Any, reading: FileReading, place: Place) -> Iterator[Row]:
    """Read a benchmark's only value. Its items may be a list inside it, as in BIG-bench's `{"examples": [...]}`."""
    fields = value if isinstance(value, dict) else {}
    tables = [name for name, rows in fields.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    if tables:
        longest = max(tables, key=lambda name: len(fields[name]))
        for number, entry in enumerate(fields.pop(longest), 1):
            yield from reading.record(entry, Place(reading.file, "entry", number))
    if not tables or any(texts_in(value)):
        yield from reading.record(value, place)


def read_lines(lines: Iterable[str | bytes], reading: FileReading, first: Place) -> Iterator[Row]:
    """Parse lines, of which the first lies at `first`."""
    for number, line in enumerate(lines, first.number):
        if line.isspace():
            continue
        place = Place(first.file, first.unit, number, first.after_byte, first.path)
        try:
            record = _parse(line)
        except Unreadable as error:
            yield reading.fault(place, error)
        else:
            yield from reading.record(record, place)


@dataclass
class LineBlock:
    """Whole lines of UTF-8. A kernel reads the ordinary ones, and leaves the others to the parser."""

    documents: Documents  # a row for each of the lines that the kernel looked at; those that it left have no text
    unusual: dict[int, str | bytes]  # those that it left, by row
    rest: list[str | bytes]  # the lines after those
    first: Place

    @staticmethod
    def of(block: bytes, reading: FileReading, first: Place) -> "LineBlock":
        if not _suits_kernel(block, reading):
            return LineBlock(Documents.of([]), {}, list(io.BytesIO(block)), first)
        from tok.corpus.kernels.json_lines import cells

        columns = reading.options.text_column or "", reading.options.group_column or ""
        found = cells(block, *(column.encode(errors="surrogatepass") for column in columns))
        count, sizes = len(found.line_ends), (found.text_ends - found.text_starts).astype(np.int64).clip(0)
        groups = Categories.repeated(reading.group, count)
        if reading.options.group_column:
            groups = found.groups()
        documents = Documents(
            data=found.strings,
            starts=found.text_starts.astype(np.int64),
            sizes=sizes,
            groups=groups,
            origins=Categories.repeated(first._replace(number=0), count),
            numbers=np.arange(first.number, first.number + count),
        )
        line_starts = np.append(0, found.line_ends)
        unusual = {row: block[line_starts[row] : line_starts[row + 1]] for row in np.flatnonzero(sizes == 0).tolist()}
        return LineBlock(documents, {**unusual}, list(io.BytesIO(block[line_starts[-1] :])), first)

    def __len__(self) -> int:
        return len(self.documents) + len(self.rest)

    def rows(self, reading: FileReading) -> Rows:
        def parsed(row: int) -> Iterator[Row]:
            return read_lines([self.unusual[row]], reading, self.documents.place(row))

        yield from usual_and_unusual(self.documents, parsed)
        yield from read_lines(self.rest, reading, self.first._replace(number=self.first.number + len(self.documents)))

    def decode(self) -> bool:
        """Decode the lines that are left to the parser. Return False where one has a bad byte or a lone CR."""
        try:
            self.unusual = {row: _decoded(line) for row, line in self.unusual.items()}
            self.rest = [_decoded(line) for line in self.rest]
        except ValueError:
            return False
        return True


def _suits_kernel(block: bytes, reading: FileReading) -> bool:
    text_column, group_column = reading.options.text_column, reading.options.group_column
    if not text_column or group_column in ("", text_column) or "." in f"{text_column}{group_column}":
        return False
    is_worth_it = reading.compiled and LEAST_COMPILED_BYTES <= len(block) <= limits.DOCUMENT_BYTES
    return is_worth_it and reading.takes_cells_as_they_are


def _decoded(line: str | bytes) -> str:
    text = line.decode() if isinstance(line, bytes) else line
    if "\r" in text.removesuffix("\r\n"):
        raise ValueError("A CR ends a line here.")
    return text


def _read_undecoded(chunks: Iterator[bytes], reading: FileReading) -> Rows:
    """Read JSON Lines as bytes, since decoding would hold the GIL.

    The decoder takes over at a bad byte or a lone CR, since it knows what to do with them.
    """
    pending: list[bytes] = []
    position = count = 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if not end and b"\r" not in chunk:
            pending.append(chunk)
            reading.check_size(len(pending) * CHUNK_BYTES)
            continue
        block = b"".join([*pending, chunk[:end]])
        lines = LineBlock.of(block, reading, Place(reading.file, "line", count + 1)) if end else None
        if lines is None or not lines.decode():
            pending.append(chunk)
            break
        yield from lines.rows(reading)
        pending = [chunk[end:]]
        position += len(block)
        count += len(lines)
    # The rest follows a blank line, so that nothing in it is taken for a byte-order mark.
    rest = reading.decoded(chain([b"".join([b"\n", *pending])], chunks), position - 1)
    yield from read_lines(reading.lines(rest), reading, Place(reading.file, "line", count))


def _parse(line: str | bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass  # orjson also refuses the NaN that Python writes; json reads it, and explains real faults better
    try:
        return json.loads(line.decode() if isinstance(line, bytes) else line)
    except UnicodeDecodeError as error:
        raise Unreadable(f"byte {error.start} of the line is not valid utf-8. {quoted(ENCODING_ADVICE)}") from None
    except ValueError as error:
        raise Unreadable(f"this is not valid JSON ({str(error).replace('line 1 ', '')}).") from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None


def _values(text: str, chunks: Iterator[str], reading: FileReading) -> Iterator[Any]:
    """Yield the items of an array, or values that follow one another, with only one in memory at a time."""
    decoder = json.JSONDecoder()
    in_array = text.startswith("[")
    at = 1 if in_array else 0
    items = 0
    exhausted = False
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        if in_array and text.startswith("]", at):
            if text[at + 1 :].strip() or any(chunk.strip() for chunk in chunks):
                raise Unreadable("more follows the end of the JSON array.")
            return
        if exhausted and at == len(text):
            if in_array:
                raise Unreadable(f"the JSON array is cut short after item {items}.")
            return
        try:
            value, at = decoder.raw_decode(text, at)
        except RecursionError:
            raise Unreadable(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            may_go_on = error.msg.startswith("Unterminated") or len(text) - error.pos <= _LONGEST_LITERAL + 3
            if exhausted or not may_go_on:
                raise Unreadable(f"item {items + 1} is not valid JSON ({error.msg}).") from None
            text, exhausted = _doubled(text[at:], chunks)
            at = 0
            reading.check_size(len(text) // 2)
        else:
            items += 1
            yield value


def _doubled(text: str, chunks: Iterator[str]) -> tuple[str, bool]:
    """Return the text with at least as much again, and whether the chunks have run out.

    Doubling keeps the time linear when an item has to be parsed again.
    """
    more: list[str] = []
    for chunk in chunks:
        more.append(chunk)
        if sum(map(len, more)) >= len(text):
            break
    return "".join([text, *more]), not more
