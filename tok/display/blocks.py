"""The blocks that a result is described in. A plain string is a paragraph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """The first `text_columns` are aligned to the left, and the numbers after them to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1
    title: str | None = None
    note: str | None = None  # goes under the table
    keeps_every_row: bool = False  # Otherwise a notebook leaves out the middle of a long table.

    @classmethod
    def of_records(cls, records: Sequence[Mapping[str, object]], text_columns: int = 1) -> "Table":
        return cls(list(records[0]), [list(record.values()) for record in records], text_columns)


@dataclass(frozen=True)
class Lines:
    """Sentences that each have a line, indented under a title if there is one."""

    lines: Sequence[str]
    title: str | None = None

    def __bool__(self) -> bool:
        return bool(self.lines)


Block = str | Table | Lines
Blocks = Iterable[Block | None]  # None and empty blocks are left out
