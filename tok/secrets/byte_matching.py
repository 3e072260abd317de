"""Small steps of matching bytes, which the finders of each kind of secret share."""

from string import ascii_lowercase, ascii_uppercase, digits, hexdigits

import numpy as np

from tok.kernels.jit import Bytes, Words, inlined, item_at, word_at
from tok.kernels.packing import END

Span = tuple[int, int]  # a start and an end. They are equal where nothing was found


def byte_set(characters: str) -> Bytes:
    """Return a table by byte that holds 1 for each of these ASCII characters."""
    table = np.zeros(256, np.uint8)
    table[list(characters.encode())] = 1
    return table


ALPHANUMERICS = ascii_lowercase + ascii_uppercase + digits
IS_DIGIT = byte_set(digits)
IS_LETTER = byte_set(ascii_lowercase + ascii_uppercase)
IS_ALPHANUMERIC = byte_set(ALPHANUMERICS)
IS_HEX = byte_set(hexdigits)


def word_list(words: str, *, any_case: bool = False, between: str = " ") -> Words:
    """Pack words of up to eight bytes each into the form that `match_at` takes.

    A word's row holds its bytes, a mask of the bits that must match, and its length.
    """
    rows = []
    for word in map(str.encode, words.split(between)):
        mask = b"".join(b"\xdf" if any_case and IS_LETTER[byte] else b"\xff" for byte in word)
        mask_bits = int.from_bytes(mask, "little")
        rows.append((int.from_bytes(word, "little") & mask_bits, mask_bits, len(word)))
    return np.array(rows, np.uint64)


@inlined
def match_at(data: Bytes, at: int, words: Words) -> int:
    """Return the length of the first of the words that stands at `at`, or 0 if none does."""
    text = word_at(data, at)
    for row in range(len(words)):
        if text & words[row, 1] == words[row, 0]:
            return int(np.int64(words[row, 2]))
    return 0


@inlined
def ends_with(data: Bytes, end: int, words: Words) -> bool:
    """Say whether one of the words ends at `end`."""
    for row in range(len(words)):
        start = end - int(np.int64(words[row, 2]))
        if start >= 0 and word_at(data, start) & words[row, 1] == words[row, 0]:
            return True
    return False


@inlined
def byte_before(data: Bytes, at: int) -> int:
    return item_at(data, at - 1) if at > 0 else END


@inlined
def is_in(members: Bytes, byte: int) -> bool:
    return item_at(members, byte) != 0


@inlined
def skip_forward(data: Bytes, at: int, members: Bytes) -> int:
    """Return the end of the run of members that starts at `at`."""
    while is_in(members, item_at(data, at)):
        at += 1
    return at


@inlined
def skip_back(data: Bytes, at: int, members: Bytes, max_bytes: int) -> int:
    """Return the start of the run of members that ends at `at`, looking back over `max_bytes` at most."""
    floor = max(0, at - max_bytes)
    while at > floor and is_in(members, item_at(data, at - 1)):
        at -= 1
    return at
