"""Arrow's nested values as the JSON that they were made from."""

import json
from typing import Any

import pyarrow


def json_value(value: Any, kind: pyarrow.DataType) -> Any:
    """Convert a value from `to_pylist`. A struct has the keys of every row, so those that are null are dropped."""
    if value is None:
        return None
    if getattr(kind, "extension_name", None) == "arrow.json":  # the datasets library's `Json` feature
        return json.loads(value)
    if pyarrow.types.is_struct(kind):
        present = (field for field in kind if value[field.name] is not None)
        return {field.name: json_value(value[field.name], field.type) for field in present}
    if pyarrow.types.is_map(kind):
        return {key: json_value(item, kind.item_type) for key, item in value}
    if isinstance(value, list) and hasattr(kind, "value_type"):
        return [json_value(item, kind.value_type) for item in value]
    return value
