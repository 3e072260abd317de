"""Finding the text, the group or the conversation among a table's columns, and the errors for a missing one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tok.base.errors import listed
from tok.base.messages import Wording, opt, quoted
from tok.corpus.columns import matching_column
from tok.corpus.conversations import rows as conversations
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import Unreadable

CODE_ADVICE = Wording(f" For a folder of code, {opt('read_as', 'text')} takes every file whole.")


class MissingColumn(Unreadable):
    def __init__(self, message: str, present: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.present = list(present)


def reads_conversations(columns: Iterable[str], options: ReadingOptions) -> bool:
    """Whether a row's text is its conversation's: no text column was named, and there is none."""
    names = list(columns)
    if options.text_column != ReadingOptions.text_column or matching_column(names, options.text_column) is not None:
        return False
    return conversations.hold_conversations(names)


def needed_columns(names: list[str], options: ReadingOptions) -> list[str]:
    """Return the columns to load. Where one is missing that is all of them, so that the error can list them."""
    if options.keeps_conversations:  # any column may bear on the loss, or must be named as unused
        return names
    if options.reads_every_column:
        return names
    needed: set[str] = set()
    wanted_columns: list[str | None] = []
    if reads_conversations(names, options):
        needed.update(conversations.conversation_columns(names))
    else:
        wanted_columns.append(options.text_column)
    if options.group_column:
        wanted_columns.append(options.group_column)
    for wanted in wanted_columns:
        name = matching_column(names, wanted) or matching_column(names, wanted and wanted.partition(".")[0])
        if name is None:
            return names
        needed.add(name)
    return sorted(needed)


def no_conversation(present: Iterable[str]) -> MissingColumn:
    present = list(present)
    needs = Wording(f"{opt('chat', True)} needs the columns {conversations.FORMS}.")
    return MissingColumn(f"{quoted(needs)} The row has: {listed(present)}.", present)


def missing_column(wanted: str | None, option: str, present: Iterable[str], advice: str = "") -> MissingColumn:
    present = list(present)
    problem = Wording(f"there is no column {wanted!r}. Choose with {opt(option)} from: {listed(present)}.")
    return MissingColumn(f"{quoted(problem)}{quoted(advice)}", present)


def cell(record: Mapping[str, Any], column: str | None, option: str, advice: str = "") -> Any:
    """Return `record[column]`, where dots in the column's name may lead into nested records."""
    if column is not None and column in record:
        return record[column]
    if (name := matching_column(record, column)) is not None:
        return record[name]
    outer, _, inner = (column or "").partition(".")
    if inner and (name := matching_column(record, outer)) is not None:
        if record[name] is None:
            return None
        if isinstance(record[name], Mapping):
            try:
                return cell(record[name], inner, option)
            except MissingColumn:
                pass
    raise missing_column(column, option, _column_names(record), advice)


def texts_in(value: Any) -> Iterator[str]:
    """Yield every string in a row or a cell, in order."""
    unread = [value]
    while unread:
        value = unread.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping):
            unread += reversed(list(value.values()))
        elif isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:  # pandas has lists as NumPy arrays
            unread += reversed(value)


def _column_names(record: Mapping[str, Any], depth: int = 4) -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping) and value and depth:
            yield from (f"{name}.{inner}" for inner in _column_names(value, depth - 1))
        else:
            yield str(name)
