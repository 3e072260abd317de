"""GPT-2's spelling of bytes as printable characters, which byte-level vocabularies are written in."""

import codecs

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]

BYTE_ORDER = bytes(_PRINTABLE + _OTHERS)  # the order of GPT-2's first 256 ids
CHARACTERS = "".join(chr(byte if byte in _PRINTABLE else 256 + _OTHERS.index(byte)) for byte in range(256))
NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}  # so a vocabulary may lack them
SPACE_MARK = "▁"
_BYTES = codecs.charmap_build(CHARACTERS)


def spell(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", CHARACTERS)[0]


def token_to_bytes(spelling: str) -> bytes | None:
    """None where the string is not written in this alphabet."""
    try:
        return codecs.charmap_encode(spelling, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None
