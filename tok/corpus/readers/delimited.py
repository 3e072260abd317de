"""CSV and TSV. Every cell is text, and the header is the first row below any title."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from tok.base import limits
from tok.corpus.documents import Place, Skip, Unreadable
from tok.corpus.readers.reading import Reading, Row, matching_column, missing_column

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ufdd0"  # a noncharacter: in a table of one column, commas are text
_LINES_LOOKED_AT = 200
_MOST_TITLE_ROWS = 10


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    first_line: int  # counted from 0
    end_line: int
    after_blank: bool


def read_table(stream: IO[bytes], reading: Reading) -> Iterator[Row]:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    lines = reading.lines(reading.text(stream))
    head = list(islice(lines, _LINES_LOOKED_AT))
    if not any(line.strip() for line in head):
        yield Skip("empty file", Place(reading.file), is_row=False)
        return
    header = _find_header(head, reading.options.text_column)
    for number, line in enumerate(head[: header.first_line], 1):
        if line.strip(_DELIMITERS + " \r\n"):
            yield Skip("line above the header", Place(reading.file, "line", number), is_row=False)
    # `id, text` above `1, "a, b"`: where the header has a space after every delimiter, it belongs to the delimiter.
    later = header.names[1:]
    is_spaced = bool(later) and all(name.startswith(" ") and not name.endswith(" ") for name in later)
    body = chain(head[header.end_line :], lines)
    rows = csv.reader(body, delimiter=header.delimiter, strict=True, skipinitialspace=is_spaced)
    names = [name.strip().strip('"') if is_spaced else name for name in header.names]
    while True:
        place = Place(reading.file, "line", header.end_line + rows.line_num + 1)
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error:
            last = header.end_line + rows.line_num
            cause = f'the quoting is broken, from here to line {last}. Close each quote, and write a " in a cell as "".'
            yield from [reading.fault(place, Unreadable(cause), "unreadable line")] * (last - place.number + 1)
            continue
        if any(cells) or len(cells) == len(names) == 1:  # the latter is a quoted, empty document
            yield from _row(cells, names, reading, place)


def _row(cells: list[str], names: list[str], reading: Reading, place: Place) -> Iterator[Row]:
    if any(cells[len(names) :]):
        cause = f"the row has {len(cells)} cells and the header {len(names)}. Quote cells that hold the delimiter."
        yield reading.fault(place, Unreadable(cause))
    elif len(cells) >= len(names) or "".join(cells).strip():
        yield from reading.record(dict(zip(names, chain(cells, [None] * len(names)), strict=False)), place)


def _find_header(lines: list[str], text_column: str) -> _Header:
    """The first row that names the text column, where every row above it can be a title."""
    tables = [list(_rows(lines, delimiter)) for delimiter in _DELIMITERS]
    likely = sorted((row for rows in tables for row in rows[:3]), key=lambda row: -len(row.names))
    missing = missing_column(text_column, "--text-column", likely[0].names if likely else [])
    found = []
    for rows in tables:
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if _has_column(row, text_column) and all(_is_title(above, row) for above in rows[:index]):
                found.append(row)
    if not found:
        raise missing
    header = min(found, key=lambda row: (row.first_line, -len(row.names)))
    if len(header.names) == 1:  # unless it is a title that happens to read "Text", over a table with the same header
        wide = [row for row in found if len(row.names) > 1 and _fits(row, tables[_DELIMITERS.index(row.delimiter)])]
        if wide:
            return wide[0]
        if header.first_line and any(len(rows[0].names) > 1 and _fits(rows[0], rows) for rows in tables if rows):
            raise missing
        if lines[header.first_line].rstrip("\r\n")[-1:] != header.delimiter:
            return header._replace(delimiter=_NO_DELIMITER)
    return header


def _has_column(row: _Header, wanted: str) -> bool:
    return matching_column((name.strip().strip('"') for name in row.names), wanted) is not None


def _is_title(above: _Header, header: _Header) -> bool:
    """A title is narrower than the table, or a blank row sets it apart. Otherwise it is the real header."""
    return len(above.names) < max(2, len(header.names)) or header.after_blank


def _fits(header: _Header, rows: list[_Header]) -> bool:
    """Whether the rows below are a table of its width."""
    widths = Counter(len(row.names) for row in rows if row.first_line > header.first_line)
    return bool(widths) and widths[len(header.names)] > widths.total() / 2 and max(widths) == len(header.names)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Header]:
    """The rows that are not blank, less their trailing empty cells."""
    reader, start, after_blank = csv.reader(lines, delimiter=delimiter), 0, False
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield _Header(cells, delimiter, start, reader.line_num, after_blank)
        start, after_blank = reader.line_num, not cells
