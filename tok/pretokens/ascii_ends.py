"""Where pieces end in 64 bytes of ASCII, all at once. A class is a word with a bit for each byte.

So `x << 1` marks the bytes that follow one of `x`, and `x >> 1` those that come before one.
"""

import numpy as np

from tok.kernels.jit import LANES, Bytes, bits_between, inlined
from tok.pretokens.scan_rules import GPT2, O200K, Rules

Bits = np.uint64

_NONE, _ONE, _TOP_BIT = Bits(0), Bits(1), Bits(1 << LANES - 1)
_SPACE, _APOSTROPHE, _SLASH, _TAB, _LF, _CR = b" '/\t\n\r"
_A, _Z, _CAPITAL_A, _CAPITAL_Z, _ZERO, _NINE = b"azAZ09"


@inlined
def _bits_of(data: Bytes, at: int, byte: int) -> Bits:
    return bits_between(data, at, byte, byte)


@inlined
def _firsts(runs: Bits) -> Bits:
    return runs & ~(runs << _ONE)


@inlined
def _onwards(seeds: Bits, runs: Bits) -> Bits:
    """From each seed to the end of its run, by the carry of an addition."""
    return (runs + seeds ^ runs) & runs | seeds


@inlined
def _leading_to(goals: Bits, runs: Bits) -> Bits:
    """The runs that end just before a goal. No carry goes that way, so it doubles its reach."""
    found, reach = runs & goals >> _ONE, _ONE
    while reach < LANES:
        found, runs, reach = found | runs & found >> reach, runs & runs >> reach, reach << _ONE
    return found


@inlined
def _beyond_a_piece(digits: Bits, most: int) -> Bits:
    for _ in range(most):
        digits &= digits << _ONE
    return digits if most else _NONE


@inlined
def ends_ahead(data: Bytes, start: int, rules: Rules) -> Bits:
    """Bit i is set where a piece ends at `start + i`. It stops short of anything hard, such as an apostrophe."""
    lower, upper = bits_between(data, start, _A, _Z), bits_between(data, start, _CAPITAL_A, _CAPITAL_Z)
    letters, digits, blanks = lower | upper, bits_between(data, start, _ZERO, _NINE), _bits_of(data, start, _SPACE)
    spaces = blanks | bits_between(data, start, _TAB, _CR)
    hard = bits_between(data, start, 0x80, 0xFF) | _bits_of(data, start, _APOSTROPHE) | _TOP_BIT
    if rules.family == GPT2:
        walls = digits if rules.walls else _NONE
        changes = letters ^ letters << _ONE | digits ^ digits << _ONE | spaces ^ spaces << _ONE
        ends = changes & ~(blanks << _ONE) | spaces & ~((spaces | walls) >> _ONE) | walls
        hard |= digits if rules.digits else _NONE
    else:
        newlines = _bits_of(data, start, _LF) | _bits_of(data, start, _CR)
        gaps, signs = spaces & ~newlines, ~(letters | digits | spaces)
        slashes = _bits_of(data, start, _SLASH) if rules.family == O200K else _NONE
        tails = _onwards(newlines & signs << _ONE, newlines | slashes)  # which go with the signs before them
        leads = _firsts(signs & ~tails) & ~(blanks << _ONE)
        indents = gaps & newlines << _ONE & ~_leading_to(newlines | hard, gaps)
        ends = leads | _firsts(letters) & ~((leads | gaps) << _ONE) | (digits if rules.digits == 1 else _firsts(digits))
        ends |= _firsts(spaces & ~tails) | indents | gaps & ~(spaces >> _ONE)
        ends |= upper & lower << _ONE if rules.family == O200K else _NONE
        hard |= _NONE if rules.digits == 1 else _beyond_a_piece(digits, rules.digits)
    before_hard = (hard & ~(hard - _ONE)) - _ONE
    return ends & before_hard >> _ONE & ~_ONE  # whether a space is the last depends on the byte after it
