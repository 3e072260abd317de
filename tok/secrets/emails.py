"""E-mail addresses in any script, also as URLs, manual pages, list archives and wary authors write them."""

from tok.kernels.character_classes import LETTER, LOWER, MARK, UPPER, Classes
from tok.kernels.characters import character_at
from tok.kernels.jit import Bytes, Words, inlined, item_at, leaf
from tok.secrets.address_clues import reads_as_address
from tok.secrets.reading import (
    ALPHANUMERICS,
    IS_ALPHANUMERIC,
    IS_DIGIT,
    IS_LETTER,
    Span,
    byte_before,
    byte_set,
    is_in,
    match_at,
    word_list,
)

_AT_SIGNS = word_list("@@,@,\uff20,%40,&#64;,&#x40;,[at],(at),{at}, at , @ ", any_case=True, between=",")
_DOTS = word_list(r".,\&.,[dot],(dot),{dot},[.], dot ", any_case=True, between=",")
_IS_BRACKET = byte_set("[({")  # a sign or a dot in brackets may have a space on each side
_ESCAPED_HYPHEN = word_list(r"\-")
# What ends `icon@2x.png` or `getty@tty1.service`, and what starts the domain in `x@self.weight`.
_NOT_TOP_LEVEL = word_list("png jpg jpeg gif svg webp js css json html txt service socket target timer slice mount")
_NOT_DOMAINS = word_list("self. this. np. torch.")
_IS_IN_LOCAL_PART, _IS_IN_LABEL = byte_set(ALPHANUMERICS + "._+-"), byte_set(ALPHANUMERICS + "-")
_SPACE, _BACKSLASH, _HYPHEN, _UNDERSCORE = b" \\-_"
_LONGEST_LOCAL_PART, _LONGEST_DOMAIN = 64, 255


@inlined
def _letters(is_ascii: bool) -> int:
    """The classes of letter that go on with a word. Chinese and Thai set no space between an address and the text."""
    return UPPER | LOWER if is_ascii else LETTER | MARK


@inlined
def _local_part_start(data: Bytes, end: int, classes: Classes) -> int:
    at, floor = end, max(0, end - _LONGEST_LOCAL_PART)
    letters = _letters(byte_before(data, end) < 0x80)
    while at > floor:
        previous = at - 1
        while previous > 0 and item_at(data, previous) & 0xC0 == 0x80:
            previous -= 1
        is_escape = item_at(data, previous) == _BACKSLASH and item_at(data, at) == _HYPHEN
        is_letter = character_at(data, previous, classes)[0] & letters
        if not (is_in(_IS_IN_LOCAL_PART, item_at(data, previous)) or is_letter or is_escape):
            break
        at = previous
    while at < end and item_at(data, at) < 0x80 and not is_in(IS_ALPHANUMERIC, item_at(data, at)):
        at += 1
    return at


@inlined
def _label_end(data: Bytes, start: int, classes: Classes) -> int:
    at, letters = start, _letters(item_at(data, start) < 0x80)
    while at < start + _LONGEST_DOMAIN:
        kind, after = character_at(data, at, classes)
        if not (is_in(_IS_IN_LABEL, item_at(data, at)) or kind & letters or match_at(data, at, _ESCAPED_HYPHEN)):
            break
        at = after
    return at


@inlined
def _is_top_level(data: Bytes, start: int, end: int) -> bool:
    for at in range(start, end):
        if is_in(IS_DIGIT, item_at(data, at)):
            return False
    return end - start >= 2 and match_at(data, start, _NOT_TOP_LEVEL) != end - start


@inlined
def _end_of_mark(data: Bytes, at: int, marks: Words) -> int:
    """Where the sign or the dot at `at` ends, or `at` if there is none."""
    end = at + match_at(data, at, marks)
    return end + (is_in(_IS_BRACKET, item_at(data, at)) and item_at(data, end) == _SPACE)


@inlined
def _domain_end(data: Bytes, start: int, classes: Classes) -> int:
    """Where the longest domain that begins at `start` ends, or `start` if there is none."""
    end, at = start, _label_end(data, start, classes)
    is_ascii = item_at(data, start) < 0x80
    while start < at < start + _LONGEST_DOMAIN:
        dot = at + (item_at(data, at) == _SPACE and is_in(_IS_BRACKET, item_at(data, at + 1)))
        label = _end_of_mark(data, dot, _DOTS)
        if label == dot:
            break
        at = _label_end(data, label, classes)
        if at == label or (is_ascii and end > start and item_at(data, label) >= 0x80):  # the next sentence
            break
        if _is_top_level(data, label, at):
            end = at
    is_code = item_at(data, end) == _UNDERSCORE and is_in(IS_LETTER, item_at(data, end + 1))
    return start if is_code or match_at(data, start, _NOT_DOMAINS) else end


@leaf
def email_at(data: Bytes, sign: int, classes: Classes) -> Span:
    """The address whose `@`, or what stands for it, is at `sign`."""
    local_end, domain = sign, _end_of_mark(data, sign, _AT_SIGNS)
    if domain == sign:
        return sign, sign
    if is_in(_IS_BRACKET, item_at(data, sign)):
        local_end -= byte_before(data, sign) == _SPACE
    elif byte_before(data, sign) == _BACKSLASH:  # as Perl and Doxygen escape it
        local_end -= 1
    start, end = _local_part_start(data, local_end, classes), _domain_end(data, domain, classes)
    if start == local_end or domain == end:
        return sign, sign
    may_be_a_phrase = item_at(data, sign) == _SPACE
    if may_be_a_phrase and not reads_as_address(data, start, sign, domain, end):
        return sign, sign
    return start, end
