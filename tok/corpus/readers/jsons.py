"""JSON Lines, JSON arrays and indented records. The content decides which, since `.json` is used for all three."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import orjson

from tok.base import limits
from tok.base.messages import quoted
from tok.corpus.kernels import LEAST_COMPILED_BYTES
from tok.corpus.readers.records import CHUNK_BYTES, ENCODING_ADVICE, FileReading, Row
from tok.pipeline.documents import Document, Place, Unreadable

Line = str | bytes | tuple[bytes, str]  # to be parsed, or else its text and group

_NOT_LINES = re.compile(r'\s*(\[\s*(?:[\[\]{"]|null|$)|\{[ \t]*[\r\n]\s*(?:"|$))')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_TOO_DEEP = "the JSON is nested too deeply: the limit is about 1,000 levels."
_LONGEST_LITERAL = len("-Infinity")


def holds_lines(head: str) -> bool:
    return not _NOT_LINES.match(head)


def read_json(stream: IO[bytes], reading: FileReading) -> Iterator[Row]:
    stored = reading.chunks(stream)
    first = next(stored, b"")
    stored = chain([first] if first else [], stored)
    if reading.compiled and first.startswith(b'{"') and codecs.lookup(reading.options.encoding).name == "utf-8":
        yield from _read_undecoded(stored, reading)
        return
    chunks = reading.decoded(stored)
    head = next(chunks, "")
    if holds_lines(head):
        yield from read_lines(reading.lines(chain([head], chunks)), reading)
        return
    for number, value in enumerate(_values(head.lstrip(), chunks, reading), 1):
        yield from reading.record(value, Place(reading.file, "item", number))


def read_lines(
    lines: Iterable[Line], reading: FileReading, after_byte: int = 0, path: str = "", first: int = 1
) -> Iterator[Row]:
    for number, line in enumerate(lines, first):
        place = Place(reading.file, "line", number, after_byte, path)
        if isinstance(line, tuple):
            yield Document(*line, place)
        elif not line.isspace():
            try:
                record = _parse(line)
            except Unreadable as error:
                yield reading.fault(place, error)
            else:
                yield from reading.record(record, place)


def lines_of(block: bytes, reading: FileReading) -> list[Line]:
    """Whole lines of UTF-8, of which a kernel has already read the ordinary ones."""
    lines: list[Line] = []
    start, columns = 0, (reading.options.text_column or "", reading.options.group_column or "")
    has_plain_columns = (
        columns[0] and reading.options.group_column not in ("", columns[0]) and "." not in "".join(columns)
    )
    is_worth_it = reading.compiled and LEAST_COMPILED_BYTES <= len(block) <= limits.DOCUMENT_BYTES
    if is_worth_it and has_plain_columns and reading.takes_cells_as_they_are:
        from tok.corpus.kernels.json_lines import cells

        for end, text, group in cells(block, *(column.encode(errors="surrogatepass") for column in columns)):
            lines.append((text, group.decode() or reading.group) if text else block[start:end])
            start = end
    return [*lines, *io.BytesIO(block[start:])]


def _read_undecoded(chunks: Iterator[bytes], reading: FileReading) -> Iterator[Row]:
    """Decoding would hold the GIL. It takes over at a bad byte or a lone CR, since it knows what to do with them."""
    pending: list[bytes] = []
    position = count = 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if not end and b"\r" not in chunk:
            pending.append(chunk)
            reading.check_size(len(pending) * CHUNK_BYTES)
            continue
        block = b"".join([*pending, chunk[:end]])
        if not end or (lines := _decoded(lines_of(block, reading))) is None:
            pending.append(chunk)
            break
        yield from read_lines(lines, reading, first=count + 1)
        pending, position, count = [chunk[end:]], position + len(block), count + len(lines)
    # After a blank line, so that nothing here is taken for a byte-order mark.
    rest = reading.decoded(chain([b"".join([b"\n", *pending])], chunks), position - 1)
    yield from read_lines(reading.lines(rest), reading, first=count)


def _decoded(lines: list[Line]) -> list[Line] | None:
    if any(isinstance(line, bytes) and b"\r" in line.removesuffix(b"\r\n") for line in lines):
        return None
    try:
        return [line.decode() if isinstance(line, bytes) else line for line in lines]
    except UnicodeDecodeError:
        return None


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
    """The items of an array, or values one after another, holding only one at a time."""
    decoder, in_array = json.JSONDecoder(), text.startswith("[")
    at, items, exhausted = int(in_array), 0, False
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
    """Doubling keeps the time linear when an item has to be parsed again."""
    more: list[str] = []
    for chunk in chunks:
        more.append(chunk)
        if sum(map(len, more)) >= len(text):
            break
    return "".join([text, *more]), not more
