"""Finding phone numbers: those with a country code, those grouped as some country does, and those after a label."""

from typing import NamedTuple

from tok.kernels.jit import Bytes, inlined, item_at, leaf
from tok.kernels.packing import END
from tok.secrets.byte_matching import (
    IS_ALPHANUMERIC,
    IS_DIGIT,
    IS_LETTER,
    Span,
    byte_before,
    byte_set,
    ends_with,
    is_in,
    match_at,
    skip_back,
    skip_forward,
    word_list,
)

_FEWEST_DIGITS, _MOST_DIGITS = 7, 15

_SPACES, _HYPHENS, _DOTS, _SLASHES, _BRACKETS = (1 << bit for bit in range(5))
_WIDE_SPACES = word_list("\u00a0 \u2009 \u202f")
_EXIT_CODE = word_list("00")  # which stands for + in most countries
_DASHES = word_list("- \\- \u2010 \u2011 \u2012 \u2013 \u2212 \u30fc \uff0d")
# A shape has a hexadecimal digit for the length of each group, so 202-555-0147 is 0x334.
_NORTH_AMERICAN = 0x334
_CHINESE = 0x344
_FRENCH = 0x22222
_THREE_THREES = 0x333
_SHAPES = (_NORTH_AMERICAN, _CHINESE, 0x1334, 0x13322, 0x3222, 0x2322, 0x234)  # Russia, Spain, Poland, Portugal
_SHAPES_AFTER_BRACKETS = (0x254, 0x244, 0x3322, 0x37)  # as in Brazil and Russia
_SHORT_SHAPES_WITH_ZERO = (0x234, 0x2322, 0x3222, 0x333, 0x36, 0x27)  # of nine digits, as in Israel and Belgium
_INDIAN_WITH_ZERO = 0x65
_INTEGER_LIMITS = word_list("+2147483 +4294967")  # of 32 bits. No country has these codes
_ESCAPED_SPACES = word_list(r"\n \r \t")
_LABEL_WORDS = word_list("tel tél tlf ph fax cell call mob handy sms", any_case=True)
_LABEL_STARTS = word_list("phone telep telef teléf télép mobil móvil celular whatsapp contact hotline", any_case=True)
_LABELS_IN_OTHER_SCRIPTS = word_list("тел Тел 电话 電話 手机 携帯 전화 هاتف")
_LABEL_REACH = 24
_JOINS_NUMBERS, _IS_BETWEEN_COLUMNS = byte_set(".,-/:"), byte_set(" \t")
_PLUS, _OPENING, _CLOSING, _SPACE, _DOT, _SLASH, _ZERO, _ONE, _LF, _UNDERSCORE, _COMMA, _X = b"+() ./01\n_,x"


class _Number(NamedTuple):
    """The groups of digits that have been read so far."""

    first_digit: int
    has_plus: bool
    digits: int
    groups: int
    first_group: int  # its length
    shape: int
    separators: int


@inlined
def _separator_at(data: Bytes, at: int) -> tuple[int, int]:
    """Return the kinds of separator that stand at `at`, and where they end. The longest is `) - (`."""
    kinds = 0
    if item_at(data, at) == _CLOSING:
        kinds = _BRACKETS
        at = at + 1
    space = 1 if item_at(data, at) == _SPACE else match_at(data, at, _WIDE_SPACES)
    if space:
        kinds |= _SPACES
        at += space
    dash = match_at(data, at, _DASHES)
    if dash:
        is_spaced = kinds & _SPACES and item_at(data, at + dash) == _SPACE
        if is_spaced or not kinds & _SPACES:  # else it is the sign of another number
            kinds |= _HYPHENS
            at += dash + (1 if is_spaced else 0)
    elif item_at(data, at) == _SLASH:
        kinds |= _SLASHES
        at += 2 if item_at(data, at + 1) == _SPACE else 1
    elif item_at(data, at) == _DOT and not kinds:
        kinds = _DOTS
        at = at + 1
    if item_at(data, at) == _OPENING:
        kinds |= _BRACKETS
        at += 1
    return kinds, at


@inlined
def _continues_at(data: Bytes, end: int) -> bool:
    """Say whether the digits that end at `end` are part of a word, a time, a decimal or a longer code."""
    byte, following = item_at(data, end), item_at(data, end + 1)
    if byte == _X and is_in(IS_DIGIT, following):  # an extension
        return False
    is_joined = byte != _COMMA and is_in(_JOINS_NUMBERS, byte) and is_in(IS_DIGIT, following)
    return is_joined or byte == _UNDERSCORE or is_in(IS_LETTER, byte)


@inlined
def _is_in_a_row(data: Bytes, start: int, end: int) -> bool:
    """Say whether another number stands beside this one, as in a table."""
    before = skip_back(data, start, _IS_BETWEEN_COLUMNS, 16)
    after = skip_forward(data, end, _IS_BETWEEN_COLUMNS)
    before -= is_in(IS_LETTER, byte_before(data, before))  # a hexadecimal number may end or start with a letter
    after += is_in(IS_LETTER, item_at(data, after))
    return is_in(IS_DIGIT, byte_before(data, before)) or is_in(IS_DIGIT, item_at(data, after))


@inlined
def _follows_a_word(data: Bytes, start: int) -> bool:
    at = start
    while at > max(0, start - 4) and item_at(data, at - 1) != _LF:
        at -= 1
        if is_in(IS_LETTER, item_at(data, at)) or 0x80 <= item_at(data, at) < 0xC0:
            return True
    return False


@leaf
def _follows_a_label(data: Bytes, start: int) -> bool:
    """Say whether a word such as `phone` or `fax` comes shortly before `start`, on the same line."""
    for at in range(start - 1, max(0, start - _LABEL_REACH) - 1, -1):
        byte = item_at(data, at)
        if is_in(IS_DIGIT, byte) or byte in (_LF, END):
            return False
        if byte >= 0xC0 and match_at(data, at, _LABELS_IN_OTHER_SCRIPTS):
            return True
        if is_in(IS_LETTER, byte) and not is_in(IS_LETTER, byte_before(data, at)):
            word = match_at(data, at, _LABEL_WORDS)
            if (word and not is_in(IS_LETTER, item_at(data, at + word))) or match_at(data, at, _LABEL_STARTS):
                return True
    return False


@inlined
def _starts_with_date(number: _Number) -> bool:
    if number.groups < 3 or number.separators == _SPACES:
        return False
    first_three = number.shape >> 4 * (number.groups - 3)
    return first_three == 0x224 or (first_three == 0x422 and number.first_digit != _ZERO)


@inlined
def _is_international(data: Bytes, start: int, number: _Number) -> bool:
    if number.first_digit == _ONE:
        is_whole = number.digits == 11
    elif number.groups == 1:
        is_whole = number.digits >= 10 and not match_at(data, start, _INTEGER_LIMITS)
    else:
        is_whole = number.digits >= 9 and number.shape != _THREE_THREES  # which is an amount
    is_decimal = number.groups == 2 and number.separators == _DOTS and number.shape != 0x1A  # +1.2025550147
    return is_whole and not is_decimal and (number.first_group <= 3 or number.groups <= 2)


@inlined
def _has_trunk_prefix(number: _Number) -> bool:
    """Say whether a number that starts with 0 has the length and the groups of a domestic number in most countries."""
    if number.shape in (_FRENCH, _INDIAN_WITH_ZERO) or number.shape in _SHORT_SHAPES_WITH_ZERO:
        return True
    is_ip_address = number.separators == _DOTS and number.groups == 4
    most_digits = 12 if number.groups <= 3 else 11
    is_grouped = 2 <= number.groups <= 4 and 2 <= number.first_group <= 5
    return is_grouped and 10 <= number.digits <= most_digits and not is_ip_address


@inlined
def _is_national(data: Bytes, start: int, end: int, number: _Number) -> bool:
    separators = number.separators
    if separators & _DOTS and (separators & ~_BRACKETS != _DOTS or number.groups < 3):
        return False
    has_only_spaces = separators == _SPACES
    if has_only_spaces and _is_in_a_row(data, start, end):
        return False
    if match_at(data, start, _EXIT_CODE):
        has_country_code = number.first_group == 4 and item_at(data, start + 2) != _ZERO
        return has_country_code and number.groups > 2 and number.digits >= 12
    if number.first_digit == _ZERO:
        return _has_trunk_prefix(number)
    if item_at(data, start) == _OPENING and number.shape in _SHAPES_AFTER_BRACKETS:
        return True
    if number.shape == _THREE_THREES:  # as in Poland and Spain. With spaces or dots, it is an amount
        return separators == _HYPHENS
    if separators & _SLASHES or number.shape not in _SHAPES:
        return False
    if number.shape == _CHINESE and number.first_digit != _ONE:
        return False
    return not has_only_spaces or _follows_a_word(data, start)


@inlined
def _is_phone(data: Bytes, start: int, end: int, number: _Number) -> bool:
    if number.digits < _FEWEST_DIGITS or _continues_at(data, end):
        return False
    if number.has_plus:
        if number.first_digit != _ZERO and _is_international(data, start, number):
            return True
    elif _starts_with_date(number):
        return False
    elif _is_national(data, start, end, number):
        return True
    is_decimal_or_version = number.separators & _DOTS and (number.groups < 3 or number.first_group == 1)
    is_short_integer = number.groups == 1 and number.digits < 8
    return not (is_decimal_or_version or is_short_integer) and _follows_a_label(data, start)


@leaf
def phone_at(data: Bytes, first: int) -> Span:
    """Return the span of the longest phone number whose first digit is at `first`."""
    start = first - (byte_before(data, first) == _PLUS)
    has_plus = start < first
    separators = 0
    in_brackets = False
    if byte_before(data, start) == _OPENING and item_at(data, skip_forward(data, first, IS_DIGIT)) == _CLOSING:
        start = start - 1
        in_brackets = True
    before = byte_before(data, start)
    is_joined = before != _COMMA and is_in(_JOINS_NUMBERS, before) and is_in(IS_DIGIT, byte_before(data, start - 1))
    is_in_a_word = is_in(IS_ALPHANUMERIC, before) and not ends_with(data, start, _ESCAPED_SPACES)
    if is_joined or before == _UNDERSCORE or is_in_a_word:
        return first, first
    found = start
    at = first
    digits = groups = first_group = shape = 0
    while is_in(IS_DIGIT, item_at(data, at)):
        end = skip_forward(data, at, IS_DIGIT)
        length = end - at
        digits += length
        groups += 1
        shape = shape << 4 | length
        first_group = first_group or length
        has_lone_digit = length == 1 and groups > (3 if has_plus else 1)  # as versions and lists have
        if digits > _MOST_DIGITS or has_lone_digit:
            break
        number = _Number(item_at(data, first), has_plus, digits, groups, first_group, shape, separators)
        if not in_brackets and _is_phone(data, start, end, number):
            found = end
        kinds, at = _separator_at(data, end)
        if (item_at(data, end) == _CLOSING) != in_brackets:  # brackets hold one group
            break
        in_brackets = item_at(data, at - 1) == _OPENING
        separators |= kinds
    return start, found
