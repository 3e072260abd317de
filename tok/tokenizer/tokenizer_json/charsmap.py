"""Reading what a Precompiled normalizer does to ASCII.

Its "charsmap" is SentencePiece's table of replacements: the size of a double-array trie of the strings to replace, that
trie, and then the replacements, each ending in a zero byte.
"""

import base64
from typing import NamedTuple

import numpy as np

_SIZE_BYTES = 4
_IS_VALUE = 1 << 31  # This marks a unit that holds the place of a replacement, and is no node.
_ENDS_A_STRING = 1 << 8
_HAS_WIDE_OFFSET = 1 << 9


class AsciiRules(NamedTuple):
    replacements: dict[str, str]  # for the characters that are replaced on their own
    starting: set[str]  # the characters with which some longer string starts
    continuing: set[str]  # the characters that come later in some string


def ascii_rules(charsmap: str) -> AsciiRules | None:
    """Read a charsmap as a `tokenizer.json` holds it. Return None if it is damaged."""
    try:
        return _read(base64.b64decode(charsmap, validate=True))
    except (ValueError, IndexError, TypeError):
        return None


def _read(data: bytes) -> AsciiRules:
    trie_end = _SIZE_BYTES + int.from_bytes(data[:_SIZE_BYTES], "little")
    units = np.frombuffer(data[_SIZE_BYTES:trie_end], "<u4").astype(np.int64)
    places = np.arange(len(units))
    labels = units & 0xFF
    is_node = (units < _IS_VALUE) & (labels != 0)
    # A node's child with a certain label lies at the node's base, XOR that label.
    bases = places ^ (units >> 10 << np.where(units & _HAS_WIDE_OFFSET, 8, 0))
    parent_bases = places ^ labels

    is_first = is_node & (parent_bases == bases[0])
    is_later = np.zeros(len(units), bool)
    is_new = is_first
    while is_new.any():
        is_new = is_node & ~is_later & np.isin(parent_bases, bases[is_new])
        is_later |= is_new

    rules = AsciiRules({}, set(), set(map(chr, np.unique(labels[is_later & (labels < 0x80)]))))
    for node in np.flatnonzero(is_first & (labels < 0x80)):
        character = chr(labels[node])
        if units[node] & _ENDS_A_STRING:
            start = trie_end + int(units[bases[node]] & ~_IS_VALUE)
            rules.replacements[character] = data[start : data.index(0, start)].decode()
        if (is_node & (parent_bases == bases[node])).any():
            rules.starting.add(character)
    return rules
