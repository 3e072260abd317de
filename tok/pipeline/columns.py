"""The two kinds of column that NumPy lacks: one of few distinct values, and one whose rows differ in length."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = Array | slice  # some rows of a column: their indices, a mask or a slice
Value = TypeVar("Value", bound=Hashable)


@dataclass(frozen=True)
class Categories(Generic[Value]):
    """A column of few distinct values. Each row holds the index of its value."""

    codes: NDArray[np.int32]
    values: tuple[Value, ...]

    @staticmethod
    def of(rows: Iterable[Value]) -> "Categories[Value]":
        code_of: dict[Value, int] = {}
        codes = [code_of.setdefault(value, len(code_of)) for value in rows]
        return Categories(np.array(codes, np.int32), tuple(code_of))

    @staticmethod
    def repeated(value: Value, count: int) -> "Categories[Value]":
        return Categories(np.zeros(count, np.int32), (value,))

    @staticmethod
    def concatenated(columns: Sequence["Categories[Value]"]) -> "Categories[Value]":
        code_of: dict[Value, int] = {}
        codes = []
        for column in columns:
            new_codes = np.array([code_of.setdefault(value, len(code_of)) for value in column.values], np.int32)
            codes.append(new_codes[column.codes])
        return Categories(np.concatenate(codes), tuple(code_of))

    def __getitem__(self, row: int) -> Value:
        return self.values[self.codes[row]]

    def take(self, rows: Rows) -> "Categories[Value]":
        return Categories(self.codes[rows], self.values)

    def looked_up(self, table: Sequence[Any]) -> Array:
        """Return a column that has, for each row, the item of `table` that stands where its value does in `values`."""
        return np.asarray(table)[self.codes]

    def is_in(self, values: Collection[Value] | None) -> NDArray[np.bool_]:
        """Return a mask of the rows that have one of these values; of all rows, given None."""
        return np.array([values is None or value in values for value in self.values], bool)[self.codes]

    def rows_by_value(self) -> dict[Value, NDArray[np.int64]]:
        """Return the rows of each value that occurs, in the order in which the values first do."""
        if not len(self.codes):
            return {}
        if len(self.values) == 1:
            return {self.values[0]: np.arange(len(self.codes))}
        order = np.argsort(self.codes, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(self.codes[order])) + 1)
        members.sort(key=lambda rows: rows[0])
        return {self[rows[0]]: rows for rows in members}

    def sums(self, numbers: Array) -> dict[Value, int]:
        """Add up a column of whole numbers by value, in the order in which the values first occur."""
        rows = len(self.codes)
        if rows and len(self.values) == 1:
            return {self.values[0]: int(numbers.sum())}
        totals = np.bincount(self.codes, numbers, len(self.values)).astype(np.int64)
        first_rows = np.full(len(self.values), rows)
        np.minimum.at(first_rows, self.codes, np.arange(rows))
        in_order = np.argsort(first_rows)[: np.count_nonzero(first_rows < rows)]
        return {self.values[code]: int(totals[code]) for code in in_order.tolist()}


def starts_of(lengths: Array) -> NDArray[np.int64]:
    """Return where each row starts, when rows of these lengths are laid end to end."""
    return np.cumsum(lengths, dtype=np.int64) - lengths


def gathered(
    values: Array,
    starts: Array,
    lengths: Array,
    *,
    before: Sequence[int] = (),
    after: Sequence[int] = (),
    spare: int = 0,
) -> Array:
    """Lay stretches of `values` end to end, each between `before` and `after`, and follow them with `spare` zeros."""
    size = int(lengths.sum()) + len(lengths) * (len(before) + len(after))
    out = np.empty(size + spare, values.dtype)
    out[size:] = 0
    gather_into(out, values, starts, lengths, before=before, after=after)
    return out


def gather_into(
    out: Array, values: Array, starts: Array, lengths: Array, *, before: Sequence[int] = (), after: Sequence[int] = ()
) -> None:
    """Do as `gathered` does, at the start of `out`, which must be long enough."""
    # A small job never comes here, and so does not wait for Numba.
    from tok.pipeline.kernels import copy_stretches, read_only_bytes

    width = values.itemsize
    copy_stretches(
        read_only_bytes(values),
        np.multiply(starts, width, dtype=np.int64),
        np.multiply(lengths, width, dtype=np.int64),
        read_only_bytes(np.array(before, values.dtype)),
        read_only_bytes(np.array(after, values.dtype)),
        out.view(np.uint8),
    )
