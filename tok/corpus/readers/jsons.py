"""JSON Lines, JSON arrays and indented records. The content decides which, since `.json` is used for all three."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import orjson

from tok.corpus.documents import Place, Unreadable
from tok.corpus.readers.records import ENCODING_ADVICE, FileReading, Row

_NOT_LINES = re.compile(r'\s*(\[\s*(?:[\[\]{"]|null|$)|\{[ \t]*[\r\n]\s*(?:"|$))')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_TOO_DEEP = "the JSON is nested too deeply: the limit is about 1,000 levels."
_LONGEST_LITERAL = len("-Infinity")


def holds_lines(head: str) -> bool:
    return not _NOT_LINES.match(head)


def read_json(stream: IO[bytes], reading: FileReading) -> Iterator[Row]:
    chunks = reading.text(stream)
    head = next(chunks, "")
    if holds_lines(head):
        yield from read_lines(reading.lines(chain([head], chunks)), reading)
        return
    for number, value in enumerate(_values(head.lstrip(), chunks, reading), 1):
        yield from reading.record(value, Place(reading.file, "item", number))


def read_lines(
    lines: Iterable[str | bytes], reading: FileReading, after_byte: int = 0, path: str = ""
) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = Place(reading.file, "line", number, after_byte, path)
        try:
            record = _parse(line)
        except Unreadable as error:
            yield reading.fault(place, error)
        else:
            yield from reading.record(record, place)


def _parse(line: str | bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass  # orjson also refuses the NaN that Python writes; json reads it, and explains real faults better
    try:
        return json.loads(line.decode() if isinstance(line, bytes) else line)
    except UnicodeDecodeError as error:
        raise Unreadable(f"byte {error.start} of the line is not valid utf-8. {ENCODING_ADVICE}") from None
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
