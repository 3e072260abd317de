"""A table's cells as the JSON values that they stand for. Each container spells those in its own way."""

import ast
import datetime
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tok.base.errors import excerpt
from tok.pipeline.diagnostics import Unreadable

_TRUTH = {"true": True, "false": False}


def json_row(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row's cells as JSON values. NumPy arrays among them show that pandas got the row from Arrow."""
    is_from_arrow = any(getattr(cell, "ndim", 0) for cell in record.values())
    return {name: _json_value(cell, is_from_arrow) for name, cell in record.items()}


def _json_value(value: Any, is_from_arrow: bool) -> Any:
    """Convert a value, and undo the nulls that Arrow adds to objects and the floats that pandas makes of integers."""
    if value is None or isinstance(value, (str, int, datetime.date)):
        return value
    if isinstance(value, float):
        if value != value:  # NaN, which is how pandas writes a missing value
            return None
        return int(value) if is_from_arrow and value.is_integer() else value
    if isinstance(value, Mapping):
        items = {key: _json_value(item, is_from_arrow) for key, item in value.items()}
        return without_nulls(items) if is_from_arrow else items
    if isinstance(value, list | tuple):
        return [_json_value(item, is_from_arrow) for item in value]
    if hasattr(value, "tolist"):
        return _json_value(value.tolist(), is_from_arrow)
    return f"<{type(value).__name__}>"  # a template must not get at the methods of an image or a tensor


def without_nulls(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


def is_blank(cell: Any) -> bool:
    """Whether a cell is missing or empty. CSV has no null, and writes a missing cell as an empty one."""
    return cell is None or cell in ("", [], {}, "[]", "{}", "null")


def parsed(cell: Any) -> Any:
    """Return the list or object that a cell of text spells in JSON or in Python, and otherwise the cell itself."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{"))):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _json_value(ast.literal_eval(cell.strip()), is_from_arrow=False)
    return cell


def as_list(cell: Any, what: str) -> list[Any]:
    """Return a cell as a list, of one item if it is an object. Items that are JSON text are parsed too."""
    value = parsed(cell)
    if isinstance(value, dict):
        return [value]
    if not isinstance(value, list):
        raise Unreadable(f"{what} should be a list, and is {excerpt(str(value))}.")
    return [parsed(item) for item in value]


def as_number(cell: Any) -> float | None:
    """Return a cell as a number, or None if it is not one. True and false are 1 and 0, in any letter case."""
    if isinstance(cell, str):
        cell = _TRUTH.get(cell.strip().lower(), cell)
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None


def as_truth(cell: Any) -> bool | None:
    """Return a cell as True or False, or None if it is neither."""
    return cell if isinstance(cell, bool) else _TRUTH.get(str(cell).strip().lower())


def as_json(value: Any) -> str:
    """Spell a value as a chat template's `tojson` does."""
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise Unreadable(
            f"a tool's call or result holds a value that JSON cannot ({error}). Tables turn text such as dates into "
            "types of their own, so store arguments and results as JSON text."
        ) from None
