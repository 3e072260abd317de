"""Paths and URLs as messages and records spell them. These get shared, so they hold no password or signature."""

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
_SPELLED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
_KEYS_OF_LOCATIONS = ("sources", "dev")


def printable(name: str) -> str:
    """Undecodable bytes in a name are spelled out, so that it can be shown and stored."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def unspelled(name: str) -> str:
    """The name that `printable` was given."""
    return _SPELLED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), name)


def shown(location: str) -> str:
    """A path or URL that is fit to be shown and stored."""
    return printable(_public(location) if "://" in location else location)


def starts_as_url(text: str) -> bool:
    return bool(_URL_START.match(text))


def without_secret(word: str) -> str:
    """A URL less its secrets. Any other word, as of a command line, stays as it is."""
    return _public(word) if starts_as_url(word) else word


def bare(location: str) -> str:
    """A URL less its login, query and fragment. A path stays as it is."""
    return re.split("[?#]", _LOGIN.sub("", location))[0] if "://" in location else location


def _public(url: str) -> str:
    """The URL loses its login, and a query or fragment that may hold a signature or a token."""
    url = _LOGIN.sub("", url)
    address, *parameters = re.split("[?#]", url)
    is_glob = "=" not in url and not url.lower().startswith(("http://", "https://"))
    if is_glob or all(_PLAIN_PARAMETER.fullmatch(each) for part in parameters for each in part.split("&") if each):
        return url
    return address + HIDDEN_QUERY


def redacted(value: Json, urls: Iterable[str]) -> Json:
    """A text or a JSON value in which these URLs have lost their secrets, wherever they are quoted."""
    secret = sorted({url for url in urls if without_secret(url) != url}, key=len, reverse=True)

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {clean(key): clean(each) for key, each in part.items()}
        if isinstance(part, list):
            return [clean(each) for each in part]
        if isinstance(part, str):
            for url in secret:
                if url in part:  # so that any other message keeps its options
                    part = part.replace(url, without_secret(url))
        return part

    return clean(value) if secret else value


def redacted_record(record: Json) -> Json:
    """A stored record less the secrets of the corpora that it names. Earlier releases stored them."""
    return redacted(record, _locations_in(record))


def _locations_in(value: Any, key: object = None) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _locations_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _locations_in(each, key)
    elif isinstance(value, str) and key in _KEYS_OF_LOCATIONS:
        yield value
