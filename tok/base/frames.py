"""Takes in the tables and columns of pandas, Polars and Arrow, each known by its methods so that none is imported."""

import math
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from tok.base.errors import explain_library_errors


@runtime_checkable
class ArrowTable(Protocol):
    """A table, a record batch or a data set of PyArrow."""

    def sort_by(self, sorting: Any) -> Any: ...

    def take(self, indices: Any) -> Any: ...


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def is_polars(value: object) -> bool:
    return hasattr(value, "to_arrow")


def is_table(value: object) -> bool:
    """Say whether this is a table, as opposed to a column or a row."""
    if isinstance(value, str | dict):  # These are most rows, and the tests below are slow.
        return False
    return isinstance(value, ArrowTable) or (hasattr(value, "columns") and (is_pandas(value) or is_polars(value)))


def how_to_run(value: object) -> str | None:
    """Say how to get the rows of a query, such as a LazyFrame of Polars or a Scanner of PyArrow. Else return None."""
    for method in ("collect", "to_reader"):
        if hasattr(value, method) and not isinstance(value, Iterable | ArrowTable):
            return f"Call its `{method}()` first."
    return None


def is_missing(value: object) -> bool:
    """Say whether this is None, or NaN or NA, which are what pandas has in a missing cell."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and math.isnan(value))


def unwrapped(source: Any) -> Any:
    """Return a column as a list, and a table as a list of dicts or an `ArrowTable`. A missing value becomes None.

    Anything else is returned as it is.
    """
    if is_pandas(source):
        values = source.astype(object).where(source.notna(), None)
        return values.to_dict("records") if values.ndim == 2 else values.tolist()
    if is_polars(source):
        with explain_library_errors("Select only the columns that are needed, since one has a type that Arrow lacks"):
            source = source.to_arrow()
    if hasattr(source, "to_pylist") and not isinstance(source, ArrowTable):
        return source.to_pylist()
    return source
