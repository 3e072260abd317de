"""Takes in the tables and columns of pandas, Polars and Arrow, each known by its methods so that none is imported."""

import math
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class ArrowTable(Protocol):
    """A table or a record batch of PyArrow."""

    @property
    def column_names(self) -> list[str]: ...

    def to_struct_array(self) -> Any: ...


def is_pandas(value: object) -> bool:
    return hasattr(value, "iloc")


def is_polars(value: object) -> bool:
    return hasattr(value, "to_arrow")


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
        source = source.to_arrow()
    if hasattr(source, "to_pylist") and not isinstance(source, ArrowTable):
        return source.to_pylist()
    return source
