"""The characters in which vocabularies write bytes and spaces.

A byte-level vocabulary writes each byte as one printable character, as GPT-2 does, so that " the" becomes "Ġthe".
"""

import codecs

SPACE_MARK = "▁"  # how SentencePiece writes a space

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_UNPRINTABLE = [byte for byte in range(256) if byte not in _PRINTABLE]

BYTE_ORDER = bytes(_PRINTABLE + _UNPRINTABLE)  # the order of GPT-2's first 256 ids
CHARACTERS = "".join(chr(byte if byte in _PRINTABLE else 256 + _UNPRINTABLE.index(byte)) for byte in range(256))
NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}  # A vocabulary loses no text by lacking these bytes.
_BYTE_OF_CHARACTER = codecs.charmap_build(CHARACTERS)


def bytes_to_token(data: bytes) -> str:
    """Write bytes as a byte-level vocabulary does."""
    return codecs.charmap_decode(data, "strict", CHARACTERS)[0]


def token_to_bytes(token: str) -> bytes | None:
    """Return the bytes of a byte-level token, or None if it has a character outside that alphabet."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF_CHARACTER)[0]
    except UnicodeEncodeError:
        return None
