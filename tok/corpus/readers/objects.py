"""Python's own objects: strings, dicts, and the tables of pandas, Polars, PyArrow and the datasets library."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tok.base.errors import TokError
from tok.base.frames import ArrowTable, is_table, unwrapped
from tok.corpus.corpus import Texts
from tok.corpus.readers import arrow
from tok.corpus.readers.records import FileReading, Rows
from tok.pipeline.diagnostics import Place


def read_objects(texts: Texts, reading: FileReading) -> Rows:
    if isinstance(texts, ArrowTable):
        return _read_items([texts], reading)
    if _is_data_set(texts) and reading.reads_conversations(getattr(texts, "column_names", None) or ()):
        return arrow.read_data_set(texts, reading)
    return _read_items(_unless_used_up(texts) if isinstance(texts, Iterator) else texts, reading)


def _unless_used_up(items: Iterator[Any]) -> Iterator[Any]:
    """Refuse an iterator with nothing left, which is what a notebook's cell finds when it is run again."""
    try:
        return chain([next(items)], items)
    except StopIteration:
        raise TokError("The corpus is empty. An iterator can be read only once, so make a new one.") from None


def _read_items(items: Iterable[Any], reading: FileReading) -> Rows:
    """Read items that are each a row or a table of rows. The rows are numbered through all of the tables."""
    rows_before = 0
    for item in items:
        rows = unwrapped(item) if is_table(item) else [item]
        if isinstance(rows, list):
            for number, row in enumerate(rows, rows_before + 1):
                yield from reading.record(row, Place(reading.file, "row", number))
            rows_before += len(rows)
            continue
        for batch in arrow.batches_of_table(rows, reading):
            yield from arrow.read_batches([batch], reading, rows_before)
            rows_before += len(batch)


def _is_data_set(records: Iterable[Any]) -> bool:
    """Whether this is a data set of the datasets library, with no transform that reading it as Arrow would drop."""
    return hasattr(records, "with_format") and getattr(records, "format", {}).get("type") != "custom"
