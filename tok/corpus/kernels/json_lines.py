"""Takes the text out of ordinary lines of JSON, without the GIL.

It never refuses a line. One that is not a valid object with text in the wanted columns is left to the real parser.
"""

from typing import NamedTuple

import numpy as np

from tok.kernels.jit import (
    LANES,
    WORD,
    Bytes,
    Int32s,
    bits_between,
    copy_eight,
    inlined,
    item_at,
    leaf,
    lowest_bit,
    put,
)
from tok.kernels.packing import END
from tok.pipeline.columns import Categories, gathered
from tok.pretokens.table import PretokenTable

_UNUSUAL = -1
_MARGIN = 2 * LANES  # reading and copying run ahead
_DEEPEST = 60  # one bit per level says whether it is an object
_LONGEST_NUMBER = 40  # Python refuses very long ones
_QUOTE, _BACKSLASH, _COLON, _COMMA, _SPACE, _TAB, _CR, _LF = b'"\\:, \t\r\n'
_OBJECT, _OBJECT_END, _ARRAY, _ARRAY_END = b"{}[]"
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _A, _E, _F, _U = b"-+.09aefu"
_TRUE, _FALSE, _NULL = (np.array(list(word), np.uint8) for word in (b"true", b"false", b"null"))
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_ROW = 5
_LINE_END, _TEXT, _TEXT_END, _GROUP, _GROUP_END = range(_ROW)


class Cells(NamedTuple):
    """What the kernel found in the first lines of a block, with a row for each line."""

    line_ends: Int32s  # in the block
    strings: Bytes  # the unescaped strings, in which the other columns give positions
    text_starts: Int32s
    text_ends: Int32s  # not after the start, for an unusual line
    group_starts: Int32s
    group_ends: Int32s

    def groups(self) -> Categories[str]:
        """Return each line's group. That of an unusual line may be half read, and is given as empty."""
        sizes = np.where(self.text_ends > self.text_starts, self.group_ends - self.group_starts, 0)
        table = PretokenTable()  # It takes no empty string, so END follows each name.
        names = gathered(self.strings, self.group_starts, sizes, after=[END], spare=WORD)
        codes = table.number(names, np.append(0, np.cumsum(sizes + 1)))
        return Categories(codes, tuple(table.pretoken(code)[:-1].decode() for code in range(table.size)))


def cells(block: bytes, text_column: bytes, group_column: bytes) -> Cells:
    """Find the text and the group in each line of a block. An empty `group_column` means that there is none."""
    text_key, group_key = np.frombuffer(text_column, np.uint8), np.frombuffer(group_column, np.uint8)
    data, strings = np.empty(len(block) + _MARGIN, np.uint8), np.empty(len(block) + _MARGIN, np.uint8)
    data[:-_MARGIN], data[-_MARGIN:] = np.frombuffer(block, np.uint8), 0
    rows = np.empty(len(block) // 8 * _ROW, np.int32)
    count = _read_lines(data, text_key, group_key, strings, rows)
    line_ends, *bounds = rows[: count * _ROW].reshape(-1, _ROW).T
    return Cells(line_ends, strings, *bounds)


@inlined
def _bits_of(data: Bytes, at: int, byte: int) -> np.uint64:
    return bits_between(data, at, byte, byte)


@inlined
def _valid_utf8_before(data: Bytes, stop: int) -> int:
    """Return a position up to which every character that an ASCII one follows is valid UTF-8."""
    continuation_bits, one, two, three = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(3)
    for at in range(0, stop, LANES):
        if not bits_between(data, at, 0x80, 0xFF) | continuation_bits:
            continue
        # The first bytes of characters that have a second, a third and a fourth.
        second, third = bits_between(data, at, 0xC0, 0xFF), bits_between(data, at, 0xE0, 0xFF)
        fourth = bits_between(data, at, 0xF0, 0xFF)
        wrong = bits_between(data, at, 0x80, 0xBF) ^ (
            continuation_bits | second << one | third << two | fourth << three
        )
        wrong |= second & ~bits_between(data, at, 0xC2, 0xF4)
        low, lowest = bits_between(data, at + 1, 0x80, 0x9F), bits_between(data, at + 1, 0x80, 0x8F)
        wrong |= _bits_of(data, at, 0xE0) & low | _bits_of(data, at, 0xF0) & lowest  # spelled longer than need be
        wrong |= _bits_of(data, at, 0xED) & ~low | _bits_of(data, at, 0xF4) & ~lowest  # surrogates; past Unicode
        if wrong:
            return at
        continuation_bits = (
            second >> np.uint64(LANES - 1) | third >> np.uint64(LANES - 2) | fourth >> np.uint64(LANES - 3)
        )
    return stop


@inlined
def _hex_escape(data: Bytes, at: int) -> int:
    """Return the code of the four-digit Unicode escape at `at`, or _UNUSUAL if there is none."""
    if item_at(data, at) != _BACKSLASH or item_at(data, at + 1) != _U:
        return _UNUSUAL
    code = 0
    for offset in range(2, 6):
        digit = item_at(data, at + offset)
        if _ZERO <= digit <= _NINE:
            code = code << 4 | digit - _ZERO
        elif _A <= digit | 0x20 <= _F:
            code = code << 4 | (digit | 0x20) - _A + 10
        else:
            return _UNUSUAL
    return code


@inlined
def _put_character(out: Bytes, free: int, code: int) -> int:
    """Write a code point as UTF-8, and return the position after it."""
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    put(out, free, 0xFF80 >> more | code >> 6 * more if more else code)
    for offset in range(1, more + 1):
        put(out, free + offset, 0x80 | code >> 6 * (more - offset) & 0x3F)
    return free + more + 1


@leaf
def _string(data: Bytes, at: int, stop: int, out: Bytes, free: int) -> tuple[int, int]:
    """Unescape a string, from after its opening quote. Return where the string ends, and where its copy does."""
    while at < stop:
        for offset in range(0, LANES, WORD):  # copying too much is cheaper than counting
            copy_eight(data, at + offset, out, free + offset)
        stops = _bits_of(data, at, _BACKSLASH) | _bits_of(data, at, _QUOTE) | bits_between(data, at, 0, _SPACE - 1)
        if not stops:
            at, free = at + LANES, free + LANES
            continue
        at, free = at + lowest_bit(stops), free + lowest_bit(stops)
        if item_at(data, at) != _BACKSLASH:
            return at + 1 if item_at(data, at) == _QUOTE else _UNUSUAL, free
        byte = item_at(_ESCAPED, item_at(data, at + 1))
        if byte:
            put(out, free, byte)
            at, free = at + 2, free + 1
            continue
        code, at = _hex_escape(data, at), at + 6
        low = _hex_escape(data, at)
        if 0xD800 <= code < 0xDC00 <= low < 0xE000:
            code, at = 0x10000 + (code - 0xD800 << 10) + low - 0xDC00, at + 6
        if code == _UNUSUAL or 0xD800 <= code < 0xE000:
            break
        free = _put_character(out, free, code)
    return _UNUSUAL, free


@inlined
def _holds(data: Bytes, at: int, word: Bytes) -> bool:
    same = 0
    while same < len(word) and item_at(data, at + same) == item_at(word, same):
        same += 1
    return same == len(word)


@inlined
def _after_digits(data: Bytes, at: int, stop: int) -> int:
    """Return the position after one or more digits, or `stop` if there is none."""
    end = at
    while end < stop and _ZERO <= item_at(data, end) <= _NINE:
        end += 1
    return end if end > at else stop


@inlined
def _after_scalar(data: Bytes, at: int, stop: int) -> int:
    for word in (_TRUE, _FALSE, _NULL):
        if _holds(data, at, word):
            return at + len(word)
    stop = min(stop, at + _LONGEST_NUMBER)
    at += item_at(data, at) == _MINUS
    at = at + 1 if item_at(data, at) == _ZERO else _after_digits(data, at, stop)
    if item_at(data, at) == _POINT:
        at = _after_digits(data, at + 1, stop)
    if item_at(data, at) | 0x20 == _E:
        at = _after_digits(data, at + 1 + (item_at(data, at + 1) in (_PLUS, _MINUS)), stop)
    return at if at < stop else _UNUSUAL


@inlined
def _after_spaces(data: Bytes, at: int, stop: int) -> int:
    while at < stop and item_at(data, at) in (_SPACE, _TAB):
        at += 1
    return at


@inlined
def _record(data: Bytes, at: int, stop: int, text_key: Bytes, group_key: Bytes, out: Bytes, row: Int32s) -> int:
    """Return where the object at `at` ends. Strings are copied to where they lie in `data`, so that none overlap."""
    depth = objects = 0
    while at < stop:  # at a value, or in an object at its key
        column = 0
        if objects & 1:
            key = at + 1
            at, key_end = _string(data, key, stop, out, key)
            if item_at(data, key - 1) != _QUOTE or at == _UNUSUAL:
                break
            if depth == 1 and key_end - key == len(text_key) and _holds(out, key, text_key):
                column = _TEXT
            elif depth == 1 and key_end - key == len(group_key) > 0 and _holds(out, key, group_key):
                column = _GROUP
            at = _after_spaces(data, at, stop)
            if item_at(data, at) != _COLON:
                break
            at = _after_spaces(data, at + 1, stop)
        first = item_at(data, at)
        if first == _QUOTE:
            start = at + 1
            at, end = _string(data, start, stop, out, start)
            if column:
                row[column], row[column + 1] = start, end
        elif column or depth == _DEEPEST:
            break
        elif first in (_OBJECT, _ARRAY):
            depth, objects, at = depth + 1, objects << 1 | (first == _OBJECT), _after_spaces(data, at + 1, stop)
            if item_at(data, at) not in (_OBJECT_END, _ARRAY_END):
                continue
        else:
            at = _after_scalar(data, at, stop)
        if at == _UNUSUAL:
            break
        at = _after_spaces(data, at, stop)
        while depth and at < stop and item_at(data, at) == (_OBJECT_END if objects & 1 else _ARRAY_END):
            depth, objects, at = depth - 1, objects >> 1, _after_spaces(data, at + 1, stop)
        if not depth:
            return at
        if item_at(data, at) != _COMMA:
            break
        at = _after_spaces(data, at + 1, stop)
    return _UNUSUAL


@leaf
def _read_lines(data: Bytes, text_key: Bytes, group_key: Bytes, out: Bytes, rows: Int32s) -> int:
    """Fill a row for each line, and return how many lines were read."""
    stop, at, count = _valid_utf8_before(data, len(data) - _MARGIN), 0, 0
    while at < stop and count * _ROW < len(rows):
        row = rows[count * _ROW :]
        row[_TEXT] = row[_TEXT_END] = row[_GROUP] = row[_GROUP_END] = 0
        end = _record(data, at, stop, text_key, group_key, out, row)
        if end != _UNUSUAL:
            end += item_at(data, end) == _CR
        if end == _UNUSUAL or item_at(data, end) != _LF or (len(group_key) and row[_GROUP] == row[_GROUP_END]):
            row[_TEXT_END], end = 0, at
            while end < stop and item_at(data, end) != _LF:
                end += 1
        if end >= stop:
            break
        row[_LINE_END] = at = end + 1
        count += 1
    return count
