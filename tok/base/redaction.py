"""Makes paths and URLs fit for messages and records. Those get shared, so they must hold no password or signature."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Json = TypeVar("Json")

HIDDEN_QUERY = "?…"
_URL_START = re.compile(r"(\w+::)*[A-Za-z][A-Za-z0-9+.-]+://")  # also as fsspec chains them: `simplecache::https://`
# The second form has a /, ? or # in its password, and is told from a host and port by what follows the colon.
_LOGIN = re.compile(r"(?<=://)(?<!file://)(?:[^/?#]*@|[^/?#:\[]*:(?!:|\d+[/?#])[^@]*@(?:[^/?#]*@)?)")
# Any parameter may be a secret, so only those that are known to choose a file or its form are kept.
_PLAIN_PARAMETER = re.compile(
    r"(alt|config|dl|download|export|format|inline|lang|page|part|raw|ref|rev|revision|shard|split|v|version)"
    r"(=[\w.-]{0,19})?",
    re.IGNORECASE,
)
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
_LOCATION_KEYS = ("sources", "dev", "eval")


def printable(name: str) -> str:
    """Escape the undecodable bytes of a file name, so that it can be shown and stored."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def from_printable(name: str) -> str:
    """Undo `printable`."""
    return _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), name)


def shown(location: str) -> str:
    """Return a path or URL as it may be shown and stored: printable, and without secrets."""
    return printable(_redacted_url(location) if "://" in location else location)


def starts_as_url(text: str) -> bool:
    return bool(_URL_START.match(text))


def without_secret(word: str) -> str:
    """Remove the secrets from a URL. Any other word, such as an argument of a command, is returned unchanged."""
    return _redacted_url(word) if starts_as_url(word) else word


def without_login_or_query(location: str) -> str:
    """Remove the login, the query and the fragment from a URL. A path is returned unchanged."""
    if "://" not in location:
        return location
    return re.split("[?#]", _LOGIN.sub("", location))[0]


def _redacted_url(url: str) -> str:
    """Remove the login, and any query or fragment that may hold a signature or a token."""
    url = _LOGIN.sub("", url)
    address, *queries = re.split("[?#]", url)
    parameters = [parameter for query in queries for parameter in query.split("&") if parameter]
    is_glob = "=" not in url and not url.lower().startswith(("http://", "https://"))
    if is_glob or all(_PLAIN_PARAMETER.fullmatch(parameter) for parameter in parameters):
        return url
    return address + HIDDEN_QUERY


def redacted(value: Json, urls: Iterable[str]) -> Json:
    """Remove the secrets from these URLs wherever a text or a JSON value quotes them."""
    secret = sorted({url for url in urls if without_secret(url) != url}, key=len, reverse=True)

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {clean(key): clean(each) for key, each in part.items()}
        if isinstance(part, list):
            return [clean(each) for each in part]
        if isinstance(part, str):
            for url in secret:
                if url in part:  # Replacing makes a plain string, and other messages must keep their options.
                    part = part.replace(url, without_secret(url))
        return part

    return clean(value) if secret else value


def redacted_record(record: Json) -> Json:
    """Remove the secrets from the corpus URLs in a stored record, which earlier releases stored whole."""
    return redacted(record, _locations_in(record))


def _locations_in(value: Any, key: object = None) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _locations_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _locations_in(each, key)
    elif isinstance(value, str) and key in _LOCATION_KEYS:
        yield value
