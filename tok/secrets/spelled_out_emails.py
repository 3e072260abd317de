"""Telling `ann at example.org`, as list archives write every address, from a phrase like `hosted at example.org`."""

from string import ascii_lowercase, ascii_uppercase

from tok.kernels.jit import Bytes, inlined, item_at, leaf
from tok.kernels.packing import END
from tok.secrets.byte_matching import (
    IS_ALPHANUMERIC,
    IS_LETTER,
    byte_before,
    byte_set,
    ends_with,
    is_in,
    match_at,
    skip_back,
    skip_forward,
    word_list,
)

_ENOUGH_CLUES = 2
_LONGEST_TOP_LEVEL = 4
_GENERIC_TOP_LEVELS = word_list("com org net edu gov mil int info biz name", any_case=True)
_FILE_EXTENSIONS = word_list("py rb rs go ts cc md sh so gz el hs ml")  # which look like the codes of countries
_MAIL_PROVIDERS = word_list("gmail googlema hotmail outlook. yahoo protonma gmx yandex", any_case=True)
_WEB_SITE = word_list("www.", any_case=True)
_ADDRESS_FIELD_STARTS = word_list("<,mailto:,From ,From: ", between=",")
_FIELD_STARTS = word_list('\n,\t,  ,: ,>,> ,| ,"', between=",")
_FIELD_ENDS = word_list('\n,\r,\t,  ,>,],),", |, (, <', between=",")
_QUOTES_A_SENDER = word_list(" wrote", between=",")
_OPENING_BRACKET = word_list(" (", between=",")
_IS_LOWER, _IS_UPPER = byte_set(ascii_lowercase), byte_set(ascii_uppercase)
_STARTS_PATH_OR_CALL, _JOINS_NAMES = byte_set("/("), byte_set("._")
_SPACE, _AT, _CAPITAL_A, _DOT = b" @A."


@leaf
def reads_as_address(data: Bytes, start: int, at_sign: int, domain: int, end: int) -> bool:
    """Say whether the word at `start`, the ` at ` or ` @ ` at `at_sign`, and the domain up to `end` are an address."""
    if not is_in(IS_LETTER, item_at(data, start)) or match_at(data, domain, _WEB_SITE):
        return False
    top_level = skip_back(data, end, IS_ALPHANUMERIC, end - domain)
    is_generic = 0 < match_at(data, top_level, _GENERIC_TOP_LEVELS) == end - top_level
    may_be_a_product = item_at(data, at_sign + 1) == _AT  # of matrices, as in `x.data @ layer.fc`
    if not (is_generic or (_is_country_code(data, top_level, end) and not may_be_a_product)):
        return False
    if is_in(_STARTS_PATH_OR_CALL, item_at(data, end)):
        return False
    clues = _clues_in_spelling(data, start, at_sign, domain, top_level) + _clues_in_context(data, start, at_sign, end)
    return clues >= _ENOUGH_CLUES


@inlined
def _is_country_code(data: Bytes, start: int, end: int) -> bool:
    is_two_letters = end - start == 2 and skip_forward(data, start, _IS_LOWER) == end
    return is_two_letters and not match_at(data, start, _FILE_EXTENSIONS)


@inlined
def _clues_in_spelling(data: Bytes, start: int, at_sign: int, domain: int, top_level: int) -> int:
    """Count the clues in the address itself.

    A mail provider is enough, and so is a name like `ann.lee`. A name like `ann7`, a capital `AT` and a spelled-out
    `dot` are one clue each.
    """
    word_end = skip_forward(data, start, IS_LETTER)
    joins_names = is_in(_JOINS_NAMES, item_at(data, word_end)) and is_in(IS_LETTER, item_at(data, word_end + 1))
    if joins_names or match_at(data, domain, _MAIL_PROVIDERS):
        return _ENOUGH_CLUES
    is_no_word = word_end < at_sign
    has_capital_at = item_at(data, at_sign + 1) == _CAPITAL_A
    has_spelled_dot = byte_before(data, top_level) == _SPACE
    return int(is_no_word) + int(has_capital_at) + int(has_spelled_dot)


@inlined
def _starts_address_field(data: Bytes, start: int) -> bool:
    """Say whether the text before `start` opens a field of a mail header that holds an address.

    After an address, the sender's name stands in brackets. Where there is no name, the address is repeated there.
    """
    if ends_with(data, start, _OPENING_BRACKET):
        top_level = skip_back(data, start - 2, IS_LETTER, _LONGEST_TOP_LEVEL)
        return top_level < start - 2 and byte_before(data, top_level) == _DOT
    return ends_with(data, start, _ADDRESS_FIELD_STARTS)


@inlined
def _clues_in_context(data: Bytes, start: int, at_sign: int, end: int) -> int:
    """Count the sides on which the address is set apart from other text, as it is in headers and signatures."""
    if match_at(data, end, _QUOTES_A_SENDER):
        return _ENOUGH_CLUES
    is_capitalised = is_in(_IS_UPPER, item_at(data, start)) and skip_forward(data, start + 1, _IS_LOWER) == at_sign
    is_set_apart = byte_before(data, start) == END or ends_with(data, start, _FIELD_STARTS)
    # A sentence is set apart too, but starts with a capital.
    starts_field = _starts_address_field(data, start) or (is_set_apart and not is_capitalised)
    ends_field = item_at(data, end) == END or match_at(data, end, _FIELD_ENDS) > 0
    return int(starts_field) + int(ends_field)
