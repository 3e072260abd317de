"""The named patterns as compiled code. Each `_…_end` function returns where the pre-token at `start` ends."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import (
    BLANK,
    CASELESS,
    LETTER,
    LOWER,
    MARK,
    NEWLINE,
    NUMBER,
    OTHER,
    SPACE,
    SYMBOL,
    UPPER,
    Classes,
)
from tok.kernels.characters import HIGH_BITS, character_at, letters_end, run_end
from tok.kernels.jit import LANES, Bytes, Int64s, inlined, item_at, leaf, lowest_bit, put, word_at
from tok.kernels.packing import END, packed
from tok.pretokens.ascii_ends import ends_ahead
from tok.pretokens.blocks import Block, blocks
from tok.pretokens.scan_rules import CJK, CJK_SHIFT, DEEPSEEK, GPT2, LLAMA, O200K, PHRASES, RULES, Rules

PUNCTUATION = SYMBOL | MARK | OTHER  # [^\s\p{L}\p{N}]

_SPACE_BYTE, _APOSTROPHE, _SLASH, _LF, _CR = b" '/\n\r"
_A, _D, _E, _L, _M, _R, _S, _T, _V, _Z = b"adelmrstvz"


def scan(texts: Sequence[bytes], pattern_name: str) -> Iterator[Block]:
    """Split UTF-8 texts into pre-tokens, in blocks of bounded size however long a text is."""
    return scan_packed(packed(texts), pattern_name)


def scan_packed(data: Bytes, pattern_name: str) -> Iterator[Block]:
    """Split texts that `packed` has joined."""
    rules = RULES[pattern_name]
    table = _table_with_cjk_apart() if rules.family == DEEPSEEK else character_classes.table()
    return blocks(data, lambda start, stop, bounds: _scan(data, start, stop, table, rules, bounds))


@cache
def _table_with_cjk_apart() -> Classes:
    table = character_classes.table().copy()
    table[np.r_[0x3040:0x3100, 0x4E00:0x9FA6]] <<= CJK_SHIFT
    return table


@inlined
def _contraction_end(data: Bytes, start: int, any_case: bool) -> int:
    """Match a contraction such as `'ll`. Return `start` itself if there is none."""
    if item_at(data, start) != _APOSTROPHE:
        return start
    first, second = item_at(data, start + 1), item_at(data, start + 2)
    if any_case:
        if first == 0xC5 and second == 0xBF:  # the long s folds to s
            return start + 3
        first, second = first | 0x20, second | 0x20
    if first in (_S, _T, _M, _D):
        return start + 2
    if (first in (_R, _V) and second == _E) or (first == _L and second == _L):
        return start + 3
    return start


@inlined
def _space_end(data: Bytes, start: int, table: Classes, rules: Rules) -> int:
    """Match a run of whitespace, up to its last line end or else its last space."""
    at = last = line_end = start
    while True:
        kind, after = character_at(data, at, table)
        if not kind & SPACE:
            break
        last, at = at, after
        if kind == NEWLINE:
            line_end = at
    is_final = kind == 0 or kind & rules.isolated != 0
    if line_end > start and rules.family != GPT2 and not (is_final and rules.keeps_final_space_whole):
        return line_end
    return at if is_final or last == start else last  # the last space goes with the next word


@inlined
def _follows_digit(data: Bytes, start: int, table: Classes) -> bool:
    at = start - 1
    while at > 0 and item_at(data, at) & 0xC0 == 0x80:
        at -= 1
    return at >= 0 and character_at(data, at, table)[0] == NUMBER


@inlined
def _digits_end(data: Bytes, start: int, after: int, table: Classes, rules: Rules) -> int:
    """Match a group of digits. `after` is the position that follows the digit at `start`."""
    if not rules.max_digits:
        return run_end(data, after, table, NUMBER)
    more = rules.max_digits - 1
    if rules.digits_from_right and not _follows_digit(data, start, table):
        more = 0
        kind, further = character_at(data, after, table)
        while kind == NUMBER:
            more += 1
            kind, further = character_at(data, further, table)
        more %= rules.max_digits
    for _ in range(more):
        kind, further = character_at(data, after, table)
        if kind != NUMBER:
            break
        after = further
    return after


@inlined
def _gpt2_end(data: Bytes, start: int, table: Classes, rules: Rules) -> int:
    end = _contraction_end(data, start, False)
    if end > start:
        return end
    first = start + (item_at(data, start) == _SPACE_BYTE)
    kind, after = character_at(data, first, table)
    if kind & LETTER:
        return letters_end(data, after, table, LETTER)
    if kind & rules.isolated:
        return start + 1 if item_at(data, start) == _SPACE_BYTE else after
    if kind == NUMBER and rules.max_digits:
        return _digits_end(data, first, after, table, rules)
    if kind & (NUMBER | PUNCTUATION):
        return run_end(data, after, table, NUMBER if kind == NUMBER else PUNCTUATION)
    return _space_end(data, start, table, rules)


@inlined
def _cased_word_end(data: Bytes, start: int, table: Classes) -> tuple[int, bool]:
    """Match o200k's word, and say whether it has a lower-case part.

    The pattern is `upper* lower+`, or else `upper+`. Caseless letters and combining marks count as both.
    """
    at = last_lower_end = start
    while True:
        kind, after = character_at(data, at, table)
        if kind == LOWER:
            return letters_end(data, after, table, LOWER | CASELESS | MARK), True
        if not kind & (UPPER | CASELESS | MARK):
            return (last_lower_end, True) if last_lower_end > start else (at, False)
        at = after
        if kind != UPPER:
            last_lower_end = at


@inlined
def _word_end(data: Bytes, start: int, kind: int, after: int, table: Classes, rules: Rules) -> int:
    """Match a word and the one character that may come before it. Return `start` if there is no word."""
    first = start if kind & rules.in_word else after
    if rules.family == LLAMA:
        end = _contraction_end(data, start, True)
        if end > start:
            return end
        end = letters_end(data, first, table, rules.in_word)
        return end if end > first else start
    end, has_lower = _cased_word_end(data, first, table)
    if kind == MARK and not has_lower:
        end = after  # the regex backtracks, and takes the mark as a word and not as its prefix
    elif end == first:
        return start
    return _contraction_end(data, end, True) if rules.contractions else end


@inlined
def _deepseek_end(data: Bytes, start: int, kind: int, after: int, table: Classes, rules: Rules) -> int:
    """Match anything but a number by DeepSeek's pattern. Text that it does not match is a pre-token too."""
    shift = CJK_SHIFT if kind & CJK else 0
    word = (CASELESS | MARK) << shift if shift else LETTER | MARK
    symbol = SYMBOL << shift
    other = OTHER << shift
    if kind == SYMBOL and after == start + 1 and _A <= item_at(data, after) | 0x20 <= _Z:
        while _A <= item_at(data, after) | 0x20 <= _Z:
            after += 1
        return after
    if kind & word or (kind & (BLANK | other) and character_at(data, after, table)[0] & word):
        return run_end(data, after, table, word) if shift else letters_end(data, after, table, word)
    first = start + (item_at(data, start) == _SPACE_BYTE)
    end = run_end(data, first, table, symbol)
    if end > first:
        return end if shift else run_end(data, end, table, NEWLINE)
    if kind & SPACE:
        return _space_end(data, start, table, rules)
    while True:
        kind, further = character_at(data, after, table)
        if not kind & other or character_at(data, further, table)[0] & word:
            return after
        after = further


@inlined
def _phrase_end(data: Bytes, start: int, table: Classes, rules: Rules) -> int:
    """Match anything but a number by SuperBPE's pattern. A phrase is what lies between the pattern's matches."""
    at = start
    while True:
        at = letters_end(data, at, table, LETTER | MARK)
        has_space = item_at(data, at) == _SPACE_BYTE
        kind, after = character_at(data, at + has_space, table)
        if kind == NUMBER and has_space and rules.space_before_numbers:
            return at if at > start else _digits_end(data, at + 1, after, table, rules)
        if kind & (SYMBOL | OTHER) and character_at(data, after, table)[0] & (SYMBOL | OTHER):
            if at > start:
                return at
            at = run_end(data, after, table, SYMBOL | OTHER)
            while item_at(data, at) in (_LF, _CR, _SLASH):
                at += 1
            return at
        if has_space and (kind == 0 or kind & SPACE):
            if at > start:
                return at
            while item_at(data, at) == _SPACE_BYTE:
                at += 1
            return at - int(character_at(data, at, table)[0] & ~SPACE != 0)  # the last space goes with the next word
        if kind == 0 or kind == NUMBER:
            return at + has_space
        at = after


@inlined
def _pretoken_end(data: Bytes, start: int, table: Classes, rules: Rules) -> int:
    """Match one pre-token of any family but GPT-2's."""
    kind, after = character_at(data, start, table)
    if kind == NUMBER:
        return _digits_end(data, start, after, table, rules)
    if rules.family == PHRASES:
        return _phrase_end(data, start, table, rules)
    if rules.family == DEEPSEEK:
        return _deepseek_end(data, start, kind, after, table, rules)
    end = start if kind == NEWLINE else _word_end(data, start, kind, after, table, rules)
    if end > start:
        return end
    first = start + (item_at(data, start) == _SPACE_BYTE)
    end = run_end(data, first, table, PUNCTUATION & ~rules.in_word)
    if end == first:
        return _space_end(data, start, table, rules)
    while item_at(data, end) in (_LF, _CR) or (rules.family == O200K and item_at(data, end) == _SLASH):
        end += 1
    return end


@leaf
def _scan(data: Bytes, at: int, stop: int, table: Classes, rules: Rules, bounds: Int64s) -> int:
    """Fill `bounds` with the pre-tokens from `at` on, and return how many were found."""
    bounds[0] = at
    found = 0
    family = rules.family
    while at < stop and found + 1 < len(bounds):
        can_scan_64 = family <= O200K and at + LANES <= stop and found + LANES < len(bounds)
        ends = np.uint64(0)
        if can_scan_64 and not word_at(data, at) & HIGH_BITS:
            ends = ends_ahead(data, at, rules)
        if ends:
            while ends:
                found += 1
                put(bounds, found, at + lowest_bit(ends))
                ends &= ends - np.uint64(1)
            at = item_at(bounds, found)
            continue
        if item_at(data, at) == END:
            at += 1
        elif family == GPT2:
            at = _gpt2_end(data, at, table, rules)
        else:
            at = _pretoken_end(data, at, table, rules)
        found += 1
        bounds[found] = at
    return found
