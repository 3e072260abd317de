"""A page's view as the query of its address. A value too long for one lies in the cache, under its digest.

Every keystroke in a long text stores a value, so only the latest are kept, along with those of copied links.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from tok.base.errors import explain_os_errors
from tok.base.files import digest, write_file
from tok.base.paths import cache

View = dict[str, list[str]]

_LONGEST_QUERY = 6000  # proxies refuse a request line over 8 kB
_STORED = "~"  # ends the key of a value that lies in the cache
_VALUES_KEPT = 300


@explain_os_errors()
def query_of(view: View) -> str:
    pairs = [(key, value) for key, values in view.items() for value in values or [""]]
    lengths = [len(quote(key + value, safe="@/")) + 2 for key, value in pairs]
    total = sum(lengths)
    for index in sorted(range(len(pairs)), key=lambda index: -lengths[index]):
        if total > _LONGEST_QUERY:
            pairs[index], total = (pairs[index][0] + _STORED, _store(pairs[index][1])), total - lengths[index] + 50
    return urlencode(pairs, safe="@/", quote_via=quote)


def view_of(query: Mapping[str, list[str]]) -> tuple[View, bool]:
    """And whether it is whole."""
    view: View = {}
    is_whole = True
    for key, values in query.items():
        for value in values:
            if not key.endswith(_STORED):
                view.setdefault(key, []).append(value)
            elif path := _stored(value):
                view.setdefault(key.removesuffix(_STORED), []).append(path.read_bytes().decode())
            else:
                is_whole = False
    return view, is_whole


@explain_os_errors()
def keep(query: str) -> None:
    """From now on, the long values of this address do not expire."""
    for key, value in parse_qsl(query):
        if key.endswith(_STORED) and (path := _stored(value)):
            write_file(cache() / "links" / value, path.read_bytes())


def _stored(name: str) -> Path | None:
    if not re.fullmatch("[0-9a-f]{24}", name):
        return None
    return next((path for folder in ("links", "views") if (path := cache() / folder / name).is_file()), None)


def _store(value: str) -> str:
    if not (path := cache() / "views" / digest(value)).exists():
        write_file(path, value.encode())
        for old in sorted(path.parent.glob("[!.]*"), key=lambda old: -old.stat().st_mtime)[_VALUES_KEPT:]:
            old.unlink(missing_ok=True)
    return path.name
