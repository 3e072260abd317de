"""Finding every secret in a text. Bit masks pick out the few places worth a closer look, many bytes at a time."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tok.kernels import character_classes
from tok.kernels.character_classes import Classes
from tok.kernels.jit import Bytes, Int64s, bits_between, inlined, item_at, leaf, lowest_bit
from tok.kernels.packing import PADDING
from tok.secrets.emails import email_at
from tok.secrets.keys import IS_IN_KEY, assigned_key_at, key_at, url_password_at
from tok.secrets.phones import phone_at
from tok.secrets.reading import IS_DIGIT, Span, byte_before, is_in

Bits = np.uint64  # bit i is about the byte at i

KINDS = ("emails", "keys", "phone_numbers")
_EMAIL, _KEY, _PHONE = np.arange(3)
_STEP = 48  # of the 64 bytes that the masks cover. The rest let a run be seen from its start
_IN_STEP, _ONE = Bits((1 << _STEP) - 1), Bits(1)
_SPANS_AT_ONCE = 4096
_MOST_SPANS_A_STEP = 4 * _STEP
# As NumPy numbers, since Numba compiles a function again for each Python constant that it is called with.
_A, _T, _Z, _CAPITAL_A, _CAPITAL_T, _CAPITAL_Z, _ZERO, _NINE = np.array([*b"atzATZ09"])
_HYPHEN, _PLUS, _SLASH, _UNDERSCORE, _AT, _PERCENT, _EQUALS, _COLON = np.array([*b"-+/_@%=:"])
_ROUND, _SQUARE, _CURLY, _SPACE, _BACKSLASH, _FIRST_VISIBLE, _LAST_VISIBLE = np.array([*b"([{ \\!~"])
_AMPERSAND, _HASH, _WIDE_AT_FIRST, _WIDE_AT_LAST = np.array([*b"&#\xef\xa0"])


class Secrets(NamedTuple):
    """Spans of bytes, in order. They do not overlap."""

    starts: Int64s
    ends: Int64s
    kinds: Int64s  # indexes into KINDS

    def counts(self) -> Counter[str]:
        return Counter(dict(zip(KINDS, np.bincount(self.kinds, minlength=len(KINDS)).tolist(), strict=True)))

    def overlaps(self, bounds: Int64s) -> tuple[Int64s, Int64s]:
        """The indexes of each piece and secret that share a byte, in order. The pieces lie between `bounds`."""
        first = (np.searchsorted(bounds, self.starts, "right") - 1).clip(0)
        after_last = np.searchsorted(bounds, self.ends).clip(max=len(bounds) - 1)
        pieces_of_each = (after_last - first).clip(0)
        secrets = np.repeat(np.arange(len(first)), pieces_of_each)
        places = np.arange(len(secrets)) - (np.cumsum(pieces_of_each) - pieces_of_each)[secrets]
        return first[secrets] + places, secrets

    def cut_out_of(self, bounds: Int64s) -> tuple[Int64s, Int64s, Int64s]:
        """The pieces that overlap a secret, and the starts and ends of what is left of them without the secrets."""
        pieces, secrets = self.overlaps(bounds)
        overlapping = np.unique(pieces)
        # Within a piece, what is left starts at the piece's start or a secret's end, and likewise ends.
        starts = np.sort(np.append(bounds[overlapping], np.minimum(self.ends[secrets], bounds[pieces + 1])))
        ends = np.sort(np.append(bounds[overlapping + 1], np.maximum(self.starts[secrets], bounds[pieces])))
        is_left = starts < ends
        return overlapping, starts[is_left], ends[is_left]


def find_secrets(data: Bytes) -> Secrets:
    """The secrets in texts that `packed` has joined."""
    at, stop, found = 0, len(data) - PADDING, [np.zeros((0, 3), np.int64)]
    covered = 0
    while at < stop:
        spans = np.empty((_SPANS_AT_ONCE, 3), np.int64)
        at, count, covered = _scan(data, at, stop, covered, character_classes.table(), spans)
        found.append(spans[:count])
    return _joined(np.concatenate(found))


def find_secrets_with_gaps(data: Bytes, missing: Bytes, places: Int64s) -> Secrets:
    """Likewise where `data` lacks some bytes of its texts. Each of the `missing` belongs before its place in `data`."""
    secrets = find_secrets(np.insert(data, places, missing))
    inserted_at = places + np.arange(len(places))
    starts, ends = (edges - np.searchsorted(inserted_at, edges) for edges in (secrets.starts, secrets.ends))
    return Secrets(starts, ends, secrets.kinds)


def _joined(spans: Int64s) -> Secrets:
    """Spans that overlap become one, of the kind of the first."""
    starts, ends, kinds = spans[np.argsort(spans[:, 0], kind="stable")].T
    reach = np.maximum.accumulate(ends)
    is_first = starts >= np.append(0, reach)[:-1]
    return Secrets(starts[is_first], reach[np.roll(is_first, -1)], kinds[is_first])


@inlined
def _bits_of(data: Bytes, at: int, byte: int) -> Bits:
    return bits_between(data, at, byte, byte)


@inlined
def _starts_of_runs(members: Bits, doublings: int) -> Bits:
    """The bytes at which a run of `2 ** doublings` members begins."""
    for doubling in range(doublings):
        members &= members >> Bits(1 << doubling)
    return members


@inlined
def _signs(data: Bytes, at: int, digits: Bits) -> Bits:
    """Where there may be an `@`, or something that stands for it."""
    at_signs, spaces = _bits_of(data, at, _AT), _bits_of(data, at, _SPACE)
    a_then_t = _bits_of(data, at, _A) & _bits_of(data, at, _T) >> _ONE
    a_then_t |= _bits_of(data, at, _CAPITAL_A) & _bits_of(data, at, _CAPITAL_T) >> _ONE
    brackets = _bits_of(data, at, _ROUND) | _bits_of(data, at, _SQUARE) | _bits_of(data, at, _CURLY)
    in_brackets = brackets & a_then_t >> _ONE
    between_spaces = spaces & (a_then_t >> _ONE & spaces >> Bits(3) | at_signs >> _ONE & spaces >> Bits(2))
    in_url = _bits_of(data, at, _PERCENT) & digits >> _ONE
    in_html = _bits_of(data, at, _AMPERSAND) & _bits_of(data, at, _HASH) >> _ONE
    full_width = _bits_of(data, at, _WIDE_AT_FIRST) & _bits_of(data, at, _WIDE_AT_LAST) >> Bits(2)
    return at_signs | in_brackets | between_spaces | in_url | in_html | full_width


@inlined
def _places_to_look(data: Bytes, at: int) -> tuple[Bits, Bits, Bits, Bits]:
    """Where there may be the sign of an address, the start of a key, an assignment, and the start of a number."""
    digits = bits_between(data, at, _ZERO, _NINE)
    letters = bits_between(data, at, _A, _Z) | bits_between(data, at, _CAPITAL_A, _CAPITAL_Z)
    hyphens_plus_slash = _bits_of(data, at, _HYPHEN) | _bits_of(data, at, _PLUS) | _bits_of(data, at, _SLASH)
    in_key = letters | digits | hyphens_plus_slash | _bits_of(data, at, _UNDERSCORE)
    keys = _starts_of_runs(in_key, 4) & ~(in_key << _ONE)

    values = _starts_of_runs(bits_between(data, at, _FIRST_VISIBLE, _LAST_VISIBLE), 3)
    assignments = _bits_of(data, at, _EQUALS) | _bits_of(data, at, _COLON)
    assignments &= values >> _ONE | values >> Bits(2) | values >> Bits(3) | values >> Bits(4)

    in_number = (
        digits | _bits_of(data, at, _SPACE) | bits_between(data, at, _ROUND, _SLASH) | _bits_of(data, at, _BACKSLASH)
    )
    in_number |= bits_between(data, at, 0x80, 0xEF)
    seven_long = _starts_of_runs(in_number, 2) & _starts_of_runs(in_number, 2) >> Bits(3)
    pairs = _starts_of_runs(digits, 1)
    has_more_digits = pairs >> Bits(3) | pairs >> Bits(4) | pairs >> Bits(5) | pairs >> Bits(6) | pairs >> Bits(7)
    numbers = digits & ~(digits << _ONE) & seven_long & has_more_digits
    return _signs(data, at, digits) & _IN_STEP, keys & _IN_STEP, assignments & _IN_STEP, numbers & _IN_STEP


@inlined
def _note(spans: Int64s, count: int, span: Span, kind: int) -> int:
    """Adds the span unless it is empty, and returns how many there are."""
    spans[count, 0], spans[count, 1], spans[count, 2] = span[0], span[1], kind
    return count + (span[1] > span[0])


@leaf
def _scan(data: Bytes, at: int, stop: int, covered: int, classes: Classes, spans: Int64s) -> tuple[int, int, int]:
    """Fills `spans` until the text ends or they do. Returns where it stopped, their number, and `covered`.

    That is the end of the last key. No key is looked for before it, which keeps the time linear.
    """
    count = 0
    while at < stop and count + _MOST_SPANS_A_STEP < len(spans):
        signs, keys, assignments, numbers = _places_to_look(data, at)
        places = signs | keys | assignments | numbers
        while places:
            bit, place = places & ~(places - _ONE), at + lowest_bit(places)
            places ^= bit
            before = byte_before(data, place)
            if bit & signs:
                if item_at(data, place) == _AT:
                    count = _note(spans, count, url_password_at(data, place), _KEY)
                count = _note(spans, count, email_at(data, place, classes), _EMAIL)
            if bit & assignments:
                count = _note(spans, count, assigned_key_at(data, place), _KEY)
            if bit & keys and place >= covered and not is_in(IS_IN_KEY, before):
                key = key_at(data, place)
                count, covered = _note(spans, count, key, _KEY), key[1]
            if bit & numbers and not is_in(IS_DIGIT, before):
                count = _note(spans, count, phone_at(data, place), _PHONE)
        at += _STEP
    return at, count, covered
