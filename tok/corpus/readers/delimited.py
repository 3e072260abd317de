"""CSV and TSV. Every cell is text, and the header is the first row below any title."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import IO, Any, NamedTuple

from tok.base import limits
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted
from tok.corpus.columns import matching_column
from tok.corpus.readers.records import FileReading, Row
from tok.corpus.readers.table_columns import CODE_ADVICE, missing_column, no_conversation, reads_conversations
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE_LINE, Place, Skip, Unreadable, note

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\ufdd0"  # a noncharacter: in a table of one column, commas are text
_LINES_LOOKED_AT = 200
_MOST_TITLE_ROWS = 10
_HEADER_ADVICE = Wording(
    f" If that is not the header, say where it is with {opt('skip_rows')}, or how it is divided with "
    f"{opt('delimiter')}."
)
_QUOTES_ENCLOSE = Wording(
    f"Tab-separated rows with quotes that were taken to enclose a cell ({opt('quoting', 'none')} keeps them)"
)
_QUOTING_ADVICE = Wording(
    f'If quotes are text, say {opt("quoting", "none")}. Otherwise close each one, and write a " in a cell as "".'
)


class _TableRow(NamedTuple):
    """One of a table's first rows, any of which may be its header."""

    names: list[str]
    delimiter: str
    first_line: int  # counted from 0
    end_line: int
    after_blank: bool


def read_table(stream: IO[bytes], reading: FileReading, *, is_tsv: bool = False) -> Iterator[Row]:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    options = reading.options
    lines = enumerate(reading.lines(reading.text(stream)), 1)
    yield from _above_header(islice(lines, options.skip_rows or 0), reading)
    head = list(islice(dropwhile(lambda numbered: numbered[1].isspace(), lines), _LINES_LOOKED_AT))
    if not head:
        yield Skip("empty file", Place(reading.file), is_row=False)
        return
    if options.reads_every_column:
        first, line = head[0]
        yield from _every_row(chain(head, lines), first, _widest_delimiter(line, options, is_tsv=is_tsv), reading)
        return
    header = _find_header([line for _, line in head], options)
    yield from _above_header(head[: header.first_line], reading)
    last, header_line = head[header.end_line - 1]
    # `id, text` above `1, "a, b"`: where the header has a space after every delimiter, it belongs to the delimiter.
    is_spaced = _is_spaced(header) and not any(name.endswith(" ") for name in header.names[1:])
    names = [name.strip().strip('"') if is_spaced else name for name in header.names]
    # Tab-separated files are written with quoting and without, and only a quoted header tells which.
    has_tabs = header.delimiter == "\t" or (is_tsv and len(names) == 1)
    quotes_may_be_text = has_tabs and options.quoting is None and '"' not in header_line
    source: list[str] = []  # the lines of the row at hand
    body = _recorded(chain(head[header.end_line :], lines), source)
    rows = csv.reader(body, delimiter=header.delimiter, strict=True, skipinitialspace=is_spaced, **_quoting(options))
    while True:
        last += len(source)
        source.clear()
        place = Place(reading.file, "line", last + 1)
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error:
            cause = Wording(f"the quoting is broken, from here to line {last + len(source)}. {quoted(_QUOTING_ADVICE)}")
            yield from [reading.fault(place, Unreadable(cause), UNREADABLE_LINE)] * len(source)
            continue
        if quotes_may_be_text and (source[0].startswith('"') or '\t"' in source[0]):
            yield from _doubtful_quotes(source, cells, len(names), header_line, place)
        if any(cells) or len(cells) == len(names) == 1:  # the latter is a quoted, empty document
            yield from _read_row(cells, names, reading, place)


def _widest_delimiter(line: str, options: ReadingOptions, *, is_tsv: bool) -> str:
    """Return the delimiter that gives a line the most cells."""
    candidates = options.delimiter or ("\t" if is_tsv else _DELIMITERS)
    return max(candidates, key=lambda delimiter: len(next(csv.reader([line], delimiter=delimiter))))


def _every_row(lines: Iterable[tuple[int, str]], first: int, delimiter: str, reading: FileReading) -> Iterator[Row]:
    """Read all cells of all rows. The first row is among them, since tables such as MMLU's have no header."""
    rows = csv.reader((line for _, line in lines), delimiter=delimiter, **_quoting(reading.options))
    number = first
    for cells in rows:
        if any(cells):
            yield from reading.record(cells, Place(reading.file, "line", number))
        number = first + rows.line_num


def _above_header(lines: Iterable[tuple[int, str]], reading: FileReading) -> Iterator[Row]:
    for number, line in lines:
        if line.strip(_DELIMITERS + " \r\n"):
            yield Skip("line above the header", Place(reading.file, "line", number), is_row=False)


def _recorded(lines: Iterable[tuple[int, str]], record: list[str]) -> Iterator[str]:
    """Yield the lines, and add each to `record` as it is taken."""
    for _, line in lines:
        record.append(line)
        yield line


def _quoting(options: ReadingOptions) -> dict[str, Any]:
    return {"quoting": csv.QUOTE_NONE} if options.quoting == "none" else {}


def _doubtful_quotes(source: list[str], cells: list[str], width: int, header_line: str, place: Place) -> Iterator[Row]:
    """Stop where quotes join what could as well be rows or cells of their own. Otherwise note the quotes."""
    widths = [line.count("\t") + 1 for line in source]
    if len(source) == 1:
        could_be_apart = len(cells) < widths[0] == width
    else:  # a writer that ends rows in CRLF leaves LF in cells
        ends_as_rows_do = source[0].endswith("\r\n") == header_line.endswith("\r\n")
        could_be_apart = ends_as_rows_do and widths[0] >= width and widths[-1] >= min(width, 2)
    is_escaped = any('"' in cell for cell in cells) and '""' in "".join(source)
    if could_be_apart and not is_escaped:
        raise TokError(
            f"{place}: a quote opens here, and what it encloses could be one cell or several rows or cells. "
            f"Say which: {opt('quoting', 'none')} if quotes are text, or {opt('quoting', 'double')} if they enclose "
            "cells."
        )
    yield note(_QUOTES_ENCLOSE, place)


def _read_row(cells: list[str], names: list[str], reading: FileReading, place: Place) -> Iterator[Row]:
    if any(cells[len(names) :]):
        cause = (
            f"the row has {counted(len(cells), 'cell')} and the header {len(names)}. "
            "Quote cells that hold the delimiter."
        )
        yield reading.fault(place, Unreadable(cause))
    elif len(cells) >= len(names) or "".join(cells).strip():
        yield from reading.record(dict(zip(names, chain(cells, [None] * len(names)), strict=False)), place)


def _find_header(lines: list[str], options: ReadingOptions) -> _TableRow:
    """Return the first row that names the text column, where every row above it can be a title."""
    tables = {
        delimiter: list(_nonblank_rows(lines, delimiter, options)) for delimiter in options.delimiter or _DELIMITERS
    }
    depth = _MOST_TITLE_ROWS if options.skip_rows is None else 1
    likely = sorted((row for rows in tables.values() for row in rows[: min(3, depth)]), key=lambda row: -len(row.names))
    names = likely[0].names if likely else []
    if options.keeps_conversations:
        missing = no_conversation(names)
    else:
        advice = Wording(f"{quoted(_HEADER_ADVICE)}{quoted(CODE_ADVICE)}")
        missing = missing_column(options.text_column, "text_column", names, advice)
    found = [
        row
        for rows in tables.values()
        for index, row in enumerate(rows[:depth])
        if _has_text(row, options) and all(_is_title(above, row) for above in rows[:index])
    ]
    if not found:
        raise missing
    header = min(found, key=lambda row: (row.first_line, -len(row.names)))
    is_narrow = len(header.names) == 1
    # It may be a title that happens to read "Text", over a table with the same header.
    if is_narrow and (wide := [row for row in found if len(row.names) > 1 and _fits(row, tables[row.delimiter])]):
        return wide[0]
    others = [rows for delimiter, rows in tables.items() if rows and (is_narrow or delimiter != header.delimiter)]
    if header.first_line and any(len(rows[0].names) > 1 and _fits(rows[0], rows) for rows in others):
        raise missing  # the first row heads a table of its own
    if is_narrow and not options.delimiter and lines[header.first_line].rstrip("\r\n")[-1:] != header.delimiter:
        return header._replace(delimiter=_NO_DELIMITER)
    return header


def _has_text(row: _TableRow, options: ReadingOptions) -> bool:
    names = [name.strip().strip('"') for name in row.names]
    return matching_column(names, options.text_column) is not None or reads_conversations(names, options)


def _is_title(above: _TableRow, header: _TableRow) -> bool:
    """Whether a row above `header` is a title. If not, it is the real header, and `header` is a row of data."""
    if any(name.strip().isdigit() for name in header.names):
        return False
    if len(above.names) == 1:  # over a single column or a sentence with a comma, one word is that column's name
        return " " in above.names[0].strip() or (len(header.names) > 1 and not _is_spaced(header))
    is_prose = _is_spaced(above) and not _is_spaced(header)
    signs = len(above.names) < len(header.names), header.after_blank, is_prose
    return sum(signs) >= 2


def _is_spaced(row: _TableRow) -> bool:
    """Whether a space follows every delimiter of a row."""
    return len(row.names) > 1 and all(name.startswith(" ") for name in row.names[1:])


def _fits(header: _TableRow, rows: list[_TableRow]) -> bool:
    """Whether the rows below a header are a table of its width."""
    widths = Counter(len(row.names) for row in rows if row.first_line > header.first_line)
    return bool(widths) and widths[len(header.names)] > widths.total() / 2 and max(widths) == len(header.names)


def _nonblank_rows(lines: Iterable[str], delimiter: str, options: ReadingOptions) -> Iterator[_TableRow]:
    """Yield the rows that are not blank, without their trailing empty cells."""
    reader = csv.reader(lines, delimiter=delimiter, **_quoting(options))
    start = 0
    after_blank = False
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield _TableRow(cells, delimiter, start, reader.line_num, after_blank)
        start, after_blank = reader.line_num, not cells
