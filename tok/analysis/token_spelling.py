"""The one way in which tokens are shown to people. No token is blank, and different bytes never read the same."""

import re

from tok.tokenizer.backends.backend import Backend

_SIGNS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}
_PLAIN = str.maketrans({sign: character for character, sign in _SIGNS.items()})
# Printable to Python, but drawn as nothing: fillers, joiners and variation selectors.
_INKLESS = "\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef"
_MISLEADING = re.compile(f"[ {''.join(_SIGNS.values())}{_INKLESS}]")
_ESCAPE = re.compile(r"\\(\\|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|[ntr])")


def shown(backend: Backend, token_id: int) -> str:
    """With the marks that tell `##ing` from `ing` and `<0x41>` from `A`, and one sign for `Ġ`, `▁` and a space."""
    spelling = backend.token_strings[token_id] or ""
    if spelling in backend.added_tokens:
        return readable(spelling.encode())
    return readable(backend.token_bytes[token_id] if backend.is_byte_level else spelling.replace("▁", " ").encode())


def readable(surface: bytes) -> str:
    r"""Whitespace as signs, a stray byte as `\xa0`, and a character that cannot be seen as `\u00a0`."""
    return "".join(map(_readable, surface.decode(errors="surrogateescape"))) or r"\empty"


def _readable(character: str) -> str:
    if character.isprintable() and not _MISLEADING.match(character):
        return r"\\" if character == "\\" else character
    code = ord(character)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return _SIGNS.get(character) or rf"\x{code & 0xFF:02x}"
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"


def without_signs(text: str) -> str:
    return text.translate(_PLAIN)


def unescaped(text: str) -> str:
    """Undoes `readable`, except that a stray byte becomes the character of that number."""
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), without_signs(text))
