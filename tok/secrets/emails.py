"""Finding e-mail addresses in any script, also as URLs, manual pages, list archives and wary authors write them."""

from tok.kernels.character_classes import LETTER, LOWER, MARK, UPPER, Classes
from tok.kernels.characters import character_at
from tok.kernels.jit import Bytes, Words, inlined, item_at, leaf
from tok.secrets.byte_matching import (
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
from tok.secrets.spelled_out_emails import reads_as_address

_AT_SIGNS = word_list("@@,@,\uff20,%40,&#64;,&#x40;,[at],(at),{at}, at , @ ", any_case=True, between=",")
_DOTS = word_list(r".,\&.,[dot],(dot),{dot},[.], dot ", any_case=True, between=",")
_IS_BRACKET = byte_set("[({")  # an @ or a dot in brackets may have a space on each side
_ESCAPED_HYPHEN = word_list(r"\-")
# What ends `icon@2x.png` or `getty@tty1.service`, and what starts the domain in `x@self.weight`.
_NOT_TOP_LEVEL = word_list("png jpg jpeg gif svg webp js css json html txt service socket target timer slice mount")
_NOT_DOMAINS = word_list("self. this. np. torch.")
_IS_IN_LOCAL_PART = byte_set(ALPHANUMERICS + "._+-")
_IS_IN_LABEL = byte_set(ALPHANUMERICS + "-")
_SPACE, _BACKSLASH, _HYPHEN, _UNDERSCORE = b" \\-_"
_LONGEST_LOCAL_PART, _LONGEST_DOMAIN = 64, 255


@inlined
def _letter_classes(is_ascii: bool) -> int:
    """Return the classes of letter that continue a word. Chinese and Thai put no space after an address."""
    return UPPER | LOWER if is_ascii else LETTER | MARK


@inlined
def _local_part_start(data: Bytes, end: int, classes: Classes) -> int:
    """Return the start of the part before the `@`, which ends at `end`."""
    at = end
    floor = max(0, end - _LONGEST_LOCAL_PART)
    letters = _letter_classes(byte_before(data, end) < 0x80)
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
    """Return the end of the label at `start`. A label is a part of a domain between dots."""
    at = start
    letters = _letter_classes(item_at(data, start) < 0x80)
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
def _separator_end(data: Bytes, at: int, spellings: Words) -> int:
    """Return the end of the `@` or the dot at `at`, in any of its spellings, or `at` if there is none."""
    end = at + match_at(data, at, spellings)
    return end + (is_in(_IS_BRACKET, item_at(data, at)) and item_at(data, end) == _SPACE)


@inlined
def _domain_end(data: Bytes, start: int, classes: Classes) -> int:
    """Return the end of the longest domain that begins at `start`, or `start` if there is none."""
    end = start
    at = _label_end(data, start, classes)
    is_ascii = item_at(data, start) < 0x80
    while start < at < start + _LONGEST_DOMAIN:
        dot = at + (item_at(data, at) == _SPACE and is_in(_IS_BRACKET, item_at(data, at + 1)))
        label = _separator_end(data, dot, _DOTS)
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
def email_at(data: Bytes, at_sign: int, classes: Classes) -> Span:
    """Return the span of the address whose `@`, or what stands for it, is at `at_sign`."""
    local_end = at_sign
    domain = _separator_end(data, at_sign, _AT_SIGNS)
    if domain == at_sign:
        return at_sign, at_sign
    if is_in(_IS_BRACKET, item_at(data, at_sign)):
        local_end -= byte_before(data, at_sign) == _SPACE
    elif byte_before(data, at_sign) == _BACKSLASH:  # as Perl and Doxygen escape it
        local_end -= 1
    start = _local_part_start(data, local_end, classes)
    end = _domain_end(data, domain, classes)
    if start == local_end or domain == end:
        return at_sign, at_sign
    may_be_a_phrase = item_at(data, at_sign) == _SPACE
    if may_be_a_phrase and not reads_as_address(data, start, at_sign, domain, end):
        return at_sign, at_sign
    return start, end
