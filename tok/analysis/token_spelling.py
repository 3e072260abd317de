"""The one way in which tokens are shown to people. No token is blank, and different bytes never read the same."""

import re

from tok.tokenizer.backends.backend import Backend

_WHITESPACE_SYMBOLS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}
_TO_WHITESPACE = str.maketrans({symbol: character for character, symbol in _WHITESPACE_SYMBOLS.items()})
# Printable to Python, but drawn as nothing: fillers, joiners and variation selectors.
_UNSEEN = "\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef"
_MISLEADING = re.compile(f"[ {''.join(_WHITESPACE_SYMBOLS.values())}{_UNSEEN}]")
_ESCAPE = re.compile(r"\\(\\|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|[ntr])")


def shown(backend: Backend, token_id: int) -> str:
    """Return a token as it is shown. `Ġ`, `▁` and a space all read `␣`, while `##ing` and `<0x41>` keep their form."""
    spelling = backend.token_strings[token_id] or ""
    if spelling in backend.added_tokens:
        return readable(spelling.encode())
    if backend.is_byte_level:
        return readable(backend.token_bytes[token_id])
    return readable(spelling.replace("▁", " ").encode())


def readable(data: bytes) -> str:
    r"""Write whitespace as symbols, a stray byte as `\xa0`, and a character that cannot be seen as `\u00a0`."""
    return "".join(map(_readable_character, data.decode(errors="surrogateescape"))) or r"\empty"


def _readable_character(character: str) -> str:
    if character.isprintable() and not _MISLEADING.match(character):
        return r"\\" if character == "\\" else character
    code = ord(character)
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return _WHITESPACE_SYMBOLS.get(character) or rf"\x{code & 0xFF:02x}"
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"


def is_whole_text(data: bytes) -> bool:
    """Say whether the bytes are valid UTF-8. A token may hold just a fragment of a character."""
    return data.isascii() or data.decode(errors="ignore").encode() == data


def without_signs(text: str) -> str:
    """Turn the symbols for whitespace, such as `␣`, back into whitespace."""
    return text.translate(_TO_WHITESPACE)


def unescaped(text: str) -> str:
    """Undo `readable`, except that a stray byte becomes the character of that number."""
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), without_signs(text))
