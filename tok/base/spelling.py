"""Paths and URLs as messages and records spell them."""

import re

HIDDEN_QUERY = "?…"
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_QUERY = re.compile(r"\?.*")
_SECRET = re.compile(r"(sig|token|key|secret|pass|auth|cred|code|hmac|hash|jwt)[^&=]*=|[^?&=]{20}", re.IGNORECASE)
_SPELLED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def printable(name: str) -> str:
    """Undecodable bytes in a name are spelled out, so that it can be shown and stored."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def unspelled(name: str) -> str:
    """The name that `printable` was given."""
    return _SPELLED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), name)


def shown(location: str) -> str:
    """Results get shared, so a URL loses its login, and a query that may hold a signature or a token."""
    if "://" in location:
        location = _QUERY.sub(lambda query: HIDDEN_QUERY if _SECRET.search(query[0]) else query[0], location)
        location = _LOGIN.sub("", location)
    return printable(location)
