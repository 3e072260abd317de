"""Results as JSON. `tok/display/` has them as text."""

from tok.base import progress


def as_json(value: object) -> bytes:
    from tok.base.files import to_json

    progress.result(value)
    return to_json(value)
