"""Finding where pre-tokens end in 64 bytes of ASCII, all at once.

Each class of characters is a mask with a bit for each byte. So `x << 1` selects the bytes that follow one of `x`, and
`x >> 1` those that come before one.
"""

import numpy as np

from tok.kernels.characters import bits_equal
from tok.kernels.jit import LANES, Bytes, bits_between, inlined
from tok.pretokens.scan_rules import GPT2, O200K, Rules

Bits = np.uint64

_NONE = Bits(0)
_ONE = Bits(1)
_TOP_BIT = Bits(1 << LANES - 1)
_SPACE, _APOSTROPHE, _SLASH, _TAB, _LF, _CR = b" '/\t\n\r"
_A, _Z, _CAPITAL_A, _CAPITAL_Z, _ZERO, _NINE = b"azAZ09"


@inlined
def _run_starts(runs: Bits) -> Bits:
    return runs & ~(runs << _ONE)


@inlined
def _to_end_of_run(seeds: Bits, runs: Bits) -> Bits:
    """Extend each seed to the end of its run, by the carry of an addition."""
    return (runs + seeds ^ runs) & runs | seeds


@inlined
def _runs_before(goals: Bits, runs: Bits) -> Bits:
    """Select the runs that end just before a goal. No carry goes that way, so each step doubles the reach."""
    found = runs & goals >> _ONE
    reach = _ONE
    while reach < LANES:
        found |= runs & found >> reach
        runs &= runs >> reach
        reach <<= _ONE
    return found


@inlined
def _digits_past_limit(digits: Bits, max_digits: int) -> Bits:
    """Select the digits that follow `max_digits` others, and so do not fit in a number's first pre-token."""
    for _ in range(max_digits):
        digits &= digits << _ONE
    return digits if max_digits else _NONE


@inlined
def ends_ahead(data: Bytes, start: int, rules: Rules) -> Bits:
    """Return a mask whose bit i is set where a pre-token ends at `start + i`.

    It stops before anything complicated, such as an apostrophe or a character that is not ASCII.
    """
    lower = bits_between(data, start, _A, _Z)
    upper = bits_between(data, start, _CAPITAL_A, _CAPITAL_Z)
    letters = lower | upper
    digits = bits_between(data, start, _ZERO, _NINE)
    blanks = bits_equal(data, start, _SPACE)
    spaces = blanks | bits_between(data, start, _TAB, _CR)
    complicated = bits_between(data, start, 0x80, 0xFF) | bits_equal(data, start, _APOSTROPHE) | _TOP_BIT
    if rules.family == GPT2:
        isolated = digits if rules.isolated else _NONE
        changes = letters ^ letters << _ONE | digits ^ digits << _ONE | spaces ^ spaces << _ONE
        ends = changes & ~(blanks << _ONE) | spaces & ~((spaces | isolated) >> _ONE) | isolated
        if rules.max_digits:
            complicated |= digits
    else:
        newlines = bits_equal(data, start, _LF) | bits_equal(data, start, _CR)
        inline_spaces = spaces & ~newlines
        punctuation = ~(letters | digits | spaces)
        slashes = bits_equal(data, start, _SLASH) if rules.family == O200K else _NONE
        # Line ends belong to the punctuation before them.
        trailing = _to_end_of_run(newlines & punctuation << _ONE, newlines | slashes)
        punctuation_starts = _run_starts(punctuation & ~trailing) & ~(blanks << _ONE)
        indents = inline_spaces & newlines << _ONE & ~_runs_before(newlines | complicated, inline_spaces)
        word_starts = _run_starts(letters) & ~((punctuation_starts | inline_spaces) << _ONE)
        number_starts = digits if rules.max_digits == 1 else _run_starts(digits)
        ends = punctuation_starts | word_starts | number_starts
        ends |= _run_starts(spaces & ~trailing) | indents | inline_spaces & ~(spaces >> _ONE)
        if rules.family == O200K:
            ends |= upper & lower << _ONE
        if rules.max_digits != 1:
            complicated |= _digits_past_limit(digits, rules.max_digits)
    before_complicated = (complicated & ~(complicated - _ONE)) - _ONE
    # Stop one byte earlier still, since whether a space is the last depends on the byte after it.
    return ends & before_complicated >> _ONE & ~_ONE
