"""CSV and TSV. Every cell is text, and the header is the first line that names the text column."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from tok.base import limits
from tok.corpus.documents import Place, Skip, Unreadable
from tok.corpus.readers.reading import Reading, Row, matching_column, missing_column

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ufdd0"  # a noncharacter: in a table of one column, commas are text
_HEADER_WITHIN_LINES = 50


def read_table(stream: IO[bytes], reading: Reading) -> Iterator[Row]:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    lines = reading.lines(reading.text(stream))
    head = list(islice(lines, _HEADER_WITHIN_LINES))
    if not any(line.strip() for line in head):
        yield Skip("empty file", Place(reading.file), is_row=False)
        return
    header_at, delimiter, header = _find_header(head, reading.options.text_column)
    for number, line in enumerate(head[:header_at], 1):
        if line.strip(_DELIMITERS + " \r\n"):
            yield Skip("line above the header", Place(reading.file, "line", number), is_row=False)
    rows = csv.reader(chain(head[header_at + 1 :], lines), delimiter=delimiter, strict=True)
    while True:
        place = Place(reading.file, "line", header_at + rows.line_num + 2)
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield reading.fault(place, Unreadable(f'the quoting is broken ({error}). Write a " in a cell as "".'))
            continue
        if cells == [""] == [""] * len(header) or any(cells):
            yield from _row(cells, header, reading, place)


def _row(cells: list[str], header: list[str], reading: Reading, place: Place) -> Iterator[Row]:
    if any(cells[len(header) :]):
        cause = f"the row has {len(cells)} cells and the header {len(header)}. Quote cells that hold the delimiter."
        yield reading.fault(place, Unreadable(cause))
    elif len(cells) == len(header) or "".join(cells).strip():
        yield from reading.record(dict(zip(header, chain(cells, [None] * len(header)), strict=False)), place)


def _find_header(lines: list[str], text_column: str) -> tuple[int, str, list[str]]:
    widest: list[str] = []
    for index, line in enumerate(lines):
        splits = {delimiter: _names(line, delimiter) for delimiter in _DELIMITERS}
        for delimiter, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            if matching_column(names, text_column) is not None:
                return index, delimiter if len(names) > 1 else _NO_DELIMITER, names
            if index < 5 and all(len(name) < 40 for name in names):
                widest = max(widest, [name for name in names if name], key=len)
    raise missing_column(text_column, "--text-column", widest)


def _names(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
