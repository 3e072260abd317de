"""Finding a table's column by its name."""

from collections.abc import Iterable

from tok.base.errors import listed
from tok.pipeline.diagnostics import Unreadable


def matching_column(present: Iterable[str], wanted: str | None) -> str | None:
    """Return the column of that name, or else the only one that differs from it just in case and spaces."""
    if wanted is None:
        return None
    names = list(present)
    matches = [name for name in names if name == wanted]
    if not matches:
        matches = [name for name in names if _words(name) == _words(wanted)]
    if len(matches) > 1:
        raise Unreadable(f"more than one column could be {wanted!r}: {listed(map(repr, matches))}.")
    return matches[0] if matches else None


def _words(column: str) -> list[str]:
    return str(column).replace("_", " ").casefold().split()
