"""Encodes a page's view as the query of its URL, and decodes it again.

A value that is too long for a URL is stored in the cache, and the query holds its digest. Every keystroke in a long
text stores a value, so only the latest are kept, along with those of links that were copied.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from tok.base.errors import explain_os_errors
from tok.base.files import digest, write_file
from tok.base.paths import cache

View = dict[str, list[str]]

_MAX_QUERY_LENGTH = 6000  # Proxies refuse a request line of more than 8 kB.
_STORED_SUFFIX = "~"  # This ends the key of a value that is stored in the cache.
_STORED_PAIR_LENGTH = 50  # A key and a digest take about this many characters.
_VALUES_KEPT = 300


@explain_os_errors()
def query_of(view: View) -> str:
    """Return the query for a view, storing its longest values in the cache until the rest fit."""
    pairs = [(key, value) for key, values in view.items() for value in values or [""]]
    lengths = [len(quote(key + value, safe="@/")) + len("=&") for key, value in pairs]
    total = sum(lengths)
    for index in sorted(range(len(pairs)), key=lambda index: -lengths[index]):
        if total <= _MAX_QUERY_LENGTH:
            break
        key, value = pairs[index]
        pairs[index] = key + _STORED_SUFFIX, _store(value)
        total += _STORED_PAIR_LENGTH - lengths[index]
    return urlencode(pairs, safe="@/", quote_via=quote)


def view_of(query: Mapping[str, list[str]]) -> tuple[View, bool]:
    """Return the view that a query describes, and whether all of its stored values were still there."""
    view: View = {}
    is_complete = True
    for key, values in query.items():
        for value in values:
            if not key.endswith(_STORED_SUFFIX):
                view.setdefault(key, []).append(value)
            elif path := _stored_path(value):
                view.setdefault(key.removesuffix(_STORED_SUFFIX), []).append(path.read_bytes().decode())
            else:
                is_complete = False
    return view, is_complete


@explain_os_errors()
def keep(query: str) -> None:
    """Keep the stored values of this query from expiring."""
    for key, value in parse_qsl(query):
        if key.endswith(_STORED_SUFFIX) and (path := _stored_path(value)):
            write_file(cache() / "links" / value, path.read_bytes())


def _stored_path(name: str) -> Path | None:
    if not re.fullmatch("[0-9a-f]{24}", name):
        return None
    for folder in ("links", "views"):
        path = cache() / folder / name
        if path.is_file():
            return path
    return None


def _store(value: str) -> str:
    """Store a value, delete the oldest ones, and return its digest."""
    path = cache() / "views" / digest(value)
    if not path.exists():
        write_file(path, value.encode())
        newest_first = sorted(path.parent.glob("[!.]*"), key=lambda each: -each.stat().st_mtime)
        for expired in newest_first[_VALUES_KEPT:]:
            expired.unlink(missing_ok=True)
    return path.name
