"""Finding every secret in a text. Bit masks pick out the few positions worth a closer look, many bytes at a time."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import Classes
from tok.kernels.characters import bits_equal
from tok.kernels.jit import Bytes, Int64s, bits_between, inlined, item_at, leaf, lowest_bit
from tok.kernels.packing import PADDING
from tok.secrets.byte_matching import IS_DIGIT, Span, byte_before, is_in
from tok.secrets.emails import email_at
from tok.secrets.keys import IS_IN_KEY, assigned_key_at, key_at, url_password_at
from tok.secrets.phones import phone_at

Bits = np.uint64  # bit i is about the byte at i

KINDS = ("emails", "keys", "phone_numbers")
_EMAIL, _KEY, _PHONE = np.arange(3)
_STEP = 48  # of the 64 bytes that the masks cover. The rest let a run be seen from its start
_IN_STEP, _ONE = Bits((1 << _STEP) - 1), Bits(1)
_SPANS_AT_ONCE = 4096
_MAX_SPANS_PER_STEP = 4 * _STEP
# As NumPy numbers, since Numba compiles a function again for each Python constant that it is called with.
_A, _T, _Z, _CAPITAL_A, _CAPITAL_T, _CAPITAL_Z, _ZERO, _NINE = np.array([*b"atzATZ09"])
_HYPHEN, _PLUS, _SLASH, _UNDERSCORE, _AT, _PERCENT, _EQUALS, _COLON = np.array([*b"-+/_@%=:"])
_ROUND, _SQUARE, _CURLY, _SPACE, _BACKSLASH, _FIRST_VISIBLE, _LAST_VISIBLE = np.array([*b"([{ \\!~"])
_AMPERSAND, _HASH, _WIDE_AT_FIRST, _WIDE_AT_LAST = np.array([*b"&#\xef\xa0"])


class Secrets(NamedTuple):
    """The spans of bytes that are secrets. They are in order, and do not overlap."""

    starts: Int64s
    ends: Int64s
    kinds: Int64s  # indexes into KINDS

    def counts(self) -> Counter[str]:
        counts = np.bincount(self.kinds, minlength=len(KINDS)).tolist()
        return Counter(dict(zip(KINDS, counts, strict=True)))

    def overlaps(self, bounds: Int64s) -> tuple[Int64s, Int64s]:
        """Return the indexes of each pre-token and secret that share a byte. The pre-tokens lie between `bounds`."""
        first = (np.searchsorted(bounds, self.starts, "right") - 1).clip(0)
        after_last = np.searchsorted(bounds, self.ends).clip(max=len(bounds) - 1)
        pretokens_per_secret = (after_last - first).clip(0)
        secrets = np.repeat(np.arange(len(first)), pretokens_per_secret)
        first_row = np.cumsum(pretokens_per_secret) - pretokens_per_secret
        offsets = np.arange(len(secrets)) - first_row[secrets]
        return first[secrets] + offsets, secrets


def find_secrets(data: Bytes) -> Secrets:
    """Find the secrets in texts that `packed` has joined."""
    at = 0
    stop = len(data) - PADDING
    found = [np.zeros((0, 3), np.int64)]
    last_key_end = 0
    while at < stop:
        spans = np.empty((_SPANS_AT_ONCE, 3), np.int64)
        at, count, last_key_end = _scan(data, at, stop, last_key_end, character_classes.table(), spans)
        found.append(spans[:count])
    return _merge_overlapping(np.concatenate(found))


def find_secrets_with_gaps(data: Bytes, missing: Bytes, positions: Int64s) -> Secrets:
    """Find the secrets in packed texts from which some bytes were taken out, such as those of added tokens.

    Each of the `missing` bytes belongs before its position in `data`.
    """
    secrets = find_secrets(np.insert(data, positions, missing))
    inserted_at = positions + np.arange(len(positions))
    starts = secrets.starts - np.searchsorted(inserted_at, secrets.starts)
    ends = secrets.ends - np.searchsorted(inserted_at, secrets.ends)
    return Secrets(starts, ends, secrets.kinds)


def _merge_overlapping(spans: Int64s) -> Secrets:
    """Join spans that overlap into one, which has the kind of the first."""
    starts, ends, kinds = spans[np.argsort(spans[:, 0], kind="stable")].T
    reach = np.maximum.accumulate(ends)
    is_first = starts >= np.append(0, reach)[:-1]
    return Secrets(starts[is_first], reach[np.roll(is_first, -1)], kinds[is_first])


@inlined
def _starts_of_runs(members: Bits, doublings: int) -> Bits:
    """Select the bytes at which a run of `2 ** doublings` members begins."""
    for doubling in range(doublings):
        members &= members >> Bits(1 << doubling)
    return members


@inlined
def _possible_at_signs(data: Bytes, at: int, digits: Bits) -> Bits:
    """Select the bytes where there may be an `@`, or something that stands for it."""
    at_signs, spaces = bits_equal(data, at, _AT), bits_equal(data, at, _SPACE)
    a_then_t = bits_equal(data, at, _A) & bits_equal(data, at, _T) >> _ONE
    a_then_t |= bits_equal(data, at, _CAPITAL_A) & bits_equal(data, at, _CAPITAL_T) >> _ONE
    brackets = bits_equal(data, at, _ROUND) | bits_equal(data, at, _SQUARE) | bits_equal(data, at, _CURLY)
    in_brackets = brackets & a_then_t >> _ONE
    between_spaces = spaces & (a_then_t >> _ONE & spaces >> Bits(3) | at_signs >> _ONE & spaces >> Bits(2))
    in_url = bits_equal(data, at, _PERCENT) & digits >> _ONE
    in_html = bits_equal(data, at, _AMPERSAND) & bits_equal(data, at, _HASH) >> _ONE
    full_width = bits_equal(data, at, _WIDE_AT_FIRST) & bits_equal(data, at, _WIDE_AT_LAST) >> Bits(2)
    return at_signs | in_brackets | between_spaces | in_url | in_html | full_width


@inlined
def _candidates(data: Bytes, at: int) -> tuple[Bits, Bits, Bits, Bits]:
    """Return masks of where there may be an address's `@`, the start of a key, an assignment, and a phone number."""
    digits = bits_between(data, at, _ZERO, _NINE)
    letters = bits_between(data, at, _A, _Z) | bits_between(data, at, _CAPITAL_A, _CAPITAL_Z)
    hyphens_plus_slash = bits_equal(data, at, _HYPHEN) | bits_equal(data, at, _PLUS) | bits_equal(data, at, _SLASH)
    in_key = letters | digits | hyphens_plus_slash | bits_equal(data, at, _UNDERSCORE)
    keys = _starts_of_runs(in_key, 4) & ~(in_key << _ONE)

    values = _starts_of_runs(bits_between(data, at, _FIRST_VISIBLE, _LAST_VISIBLE), 3)
    assignments = bits_equal(data, at, _EQUALS) | bits_equal(data, at, _COLON)
    assignments &= values >> _ONE | values >> Bits(2) | values >> Bits(3) | values >> Bits(4)

    in_number = (
        digits
        | bits_equal(data, at, _SPACE)
        | bits_between(data, at, _ROUND, _SLASH)
        | bits_equal(data, at, _BACKSLASH)
    )
    in_number |= bits_between(data, at, 0x80, 0xEF)
    seven_long = _starts_of_runs(in_number, 2) & _starts_of_runs(in_number, 2) >> Bits(3)
    pairs = _starts_of_runs(digits, 1)
    has_more_digits = pairs >> Bits(3) | pairs >> Bits(4) | pairs >> Bits(5) | pairs >> Bits(6) | pairs >> Bits(7)
    numbers = digits & ~(digits << _ONE) & seven_long & has_more_digits
    return _possible_at_signs(data, at, digits) & _IN_STEP, keys & _IN_STEP, assignments & _IN_STEP, numbers & _IN_STEP


@inlined
def _add_span(spans: Int64s, count: int, span: Span, kind: np.intp) -> int:
    """Add the span unless it is empty, and return how many spans there are."""
    spans[count, 0] = span[0]
    spans[count, 1] = span[1]
    spans[count, 2] = kind
    return count + (span[1] > span[0])


@leaf
def _scan(data: Bytes, at: int, stop: int, last_key_end: int, classes: Classes, spans: Int64s) -> tuple[int, int, int]:
    """Fill `spans` until the text ends or they are full. Return where it stopped, their number, and `last_key_end`.

    No key is looked for before the end of the last one, which keeps the time linear.
    """
    count = 0
    while at < stop and count + _MAX_SPANS_PER_STEP < len(spans):
        possible_at_signs, keys, assignments, numbers = _candidates(data, at)
        positions = possible_at_signs | keys | assignments | numbers
        while positions:
            bit, position = positions & ~(positions - _ONE), at + lowest_bit(positions)
            positions ^= bit
            before = byte_before(data, position)
            if bit & possible_at_signs:
                if item_at(data, position) == _AT:
                    count = _add_span(spans, count, url_password_at(data, position), _KEY)
                count = _add_span(spans, count, email_at(data, position, classes), _EMAIL)
            if bit & assignments:
                count = _add_span(spans, count, assigned_key_at(data, position), _KEY)
            if bit & keys and position >= last_key_end and not is_in(IS_IN_KEY, before):
                key = key_at(data, position)
                count = _add_span(spans, count, key, _KEY)
                last_key_end = key[1]
            if bit & numbers and not is_in(IS_DIGIT, before):
                count = _add_span(spans, count, phone_at(data, position), _PHONE)
        at += _STEP
    return at, count, last_key_end
