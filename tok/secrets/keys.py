"""Finding keys: strings that are plainly random, or fairly random after a known prefix or a name like `token`."""

from typing import cast

import numpy as np

from tok.kernels.jit import WORD, Bytes, inlined, item_at, leaf
from tok.kernels.packing import packed
from tok.secrets.byte_matching import (
    ALPHANUMERICS,
    IS_ALPHANUMERIC,
    IS_HEX,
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
from tok.secrets.randomness import randomness

_SHORTEST_KEY = 16
_SHORTEST_VALUE = 8  # of one that is assigned to a name such as `password`
IS_IN_KEY = byte_set(ALPHANUMERICS + "_-+/")  # both alphabets of Base64

_EXPECTED = cast(bool, np.bool_(True))  # Numba would compile a callee again for a literal True
_PLAINLY_RANDOM, _FAIRLY_RANDOM = 20.0, 8.0  # in bits
# The prefixes that issuers give their keys, or the first eight bytes of them. Only keys whose bodies may be short or
# may pass for a name need to be here: the others are plainly random.
_PREFIXES = word_list(
    "sk- sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ pk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_p "
    "glpat- gldt- glft- glrt- glptt- glcbt- glimt- glsoat- glffct- glagent- gloas- GR134894 hf_ api_org_ "
    "xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- AIza GOCSPX- sq0atp- sq0csp- shpat_ shpss_ sm_aat_ sm_pat_ "
    "sm_sat_ npm_ pypi-Ag gsk_ pplx- FLWSECK NRAK- NRJS- NRII- LTAI A3-"
)
_AWS_PREFIXES = word_list("AKIA ASIA ABIA ACCA A3T")
_AWS_LENGTH = 20
_NAMES = word_list("key token secret password passwd pwd pass auth rization", any_case=True)  # Authorization
_SCHEMES = word_list("bearer basic token", any_case=True)  # of an Authorization header

_SHORTEST_HEX = 24
_FEWEST_HEX_CHANGES = 5
_IS_CAPITAL_OR_DIGIT = byte_set("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
_IS_IN_COMPOUND_KEY = byte_set(ALPHANUMERICS + "_-+/.~:%")  # as in a JWT, or a key in a URL
_IS_IN_KEY_TAIL = byte_set(ALPHANUMERICS + "_-+/.~:%=")
_IS_IN_VALUE = byte_set(ALPHANUMERICS + "_-+/.~%!#$*?@^=")
_IS_QUOTE = byte_set("\"'")
_IS_IN_QUOTED_VALUE = byte_set(ALPHANUMERICS + "_-+/.~%!#$*?@^=&();|<>")
_IS_IN_USER = byte_set(ALPHANUMERICS + "_-.%")
_SCHEME_END = word_list("://")
_IS_AROUND_OPERATOR, _IS_PADDING = byte_set(" \t\"'`\\>]="), byte_set("=")
_LF, _CR, _BACKSLASH, _N, _SPACE, _COLON, _OPENING = b"\n\r\\n :("
_LONGEST_NAME = 40
_LONGEST_VALUE = 256
_WRAPPED_LINE = 60


def looks_random(text: bytes) -> bool:
    """Say whether a part of a key, which may be too short to be sure of, is more likely random than a name."""
    return randomness(packed([text]), 0, len(text), _EXPECTED) > 0


@inlined
def _has_known_prefix(data: Bytes, start: int, end: int) -> bool:
    """Say whether an issuer's prefix starts the run, and what follows is not a name such as `hf_hub_download`."""
    if match_at(data, start, _AWS_PREFIXES) and skip_forward(data, start, _IS_CAPITAL_OR_DIGIT) == start + _AWS_LENGTH:
        return True
    prefix = match_at(data, start, _PREFIXES)
    if not prefix:
        return False
    at = start + prefix
    while at < end:
        segment_end = skip_forward(data, at, IS_ALPHANUMERIC)
        has_digit = skip_forward(data, at, IS_LETTER) < segment_end
        if segment_end - at >= (10 if has_digit else 24):
            return True
        at = segment_end + 1
    return randomness(data, start + prefix, end, _EXPECTED) >= _FAIRLY_RANDOM


@inlined
def _has_long_hex(data: Bytes, start: int, end: int) -> bool:
    """Say whether the run has many hexadecimal digits in a row, which alternate between figures and letters."""
    length = changes = 0
    for at in range(start, end):
        byte = item_at(data, at)
        if not is_in(IS_HEX, byte):
            length = changes = 0
            continue
        changes += length > 0 and is_in(IS_LETTER, byte) != is_in(IS_LETTER, item_at(data, at - 1))
        length += 1
        if length >= _SHORTEST_HEX and changes >= _FEWEST_HEX_CHANGES:
            return True
    return False


@inlined
def _follows_scheme(data: Bytes, start: int) -> bool:
    """Say whether a word such as `Bearer` comes just before `start`."""
    if byte_before(data, start) != _SPACE:
        return False
    word = skip_back(data, start - 1, IS_LETTER, WORD)
    return 0 < match_at(data, word, _SCHEMES) == start - 1 - word


@inlined
def _with_last_line(data: Bytes, start: int, end: int) -> int:
    """Extend a key over the last line of wrapped Base64, as in a PEM file, which is too short to judge by itself."""
    at = end + (item_at(data, end) == _CR)
    is_escaped = item_at(data, at) == _BACKSLASH and item_at(data, at + 1) == _N
    if end - start < _WRAPPED_LINE or not (is_escaped or item_at(data, at) == _LF):
        return end
    at += 1 + is_escaped
    line_end = skip_forward(data, skip_forward(data, at, IS_IN_KEY), _IS_PADDING)
    is_whole_line = item_at(data, line_end) in (_LF, _CR, _BACKSLASH)
    is_short_base64 = at < line_end < at + _WRAPPED_LINE and (line_end - at) % 4 == 0
    return line_end if is_whole_line and is_short_base64 else end


@leaf
def key_at(data: Bytes, start: int) -> Span:
    """Return the span of the key that holds the run of `IS_IN_KEY` bytes which begins at `start`."""
    end = skip_forward(data, start, IS_IN_KEY)
    if end - start < _SHORTEST_KEY:
        return start, start
    is_expected = _follows_scheme(data, start)
    min_bits = _FAIRLY_RANDOM if is_expected else _PLAINLY_RANDOM
    is_random = randomness(data, start, end, is_expected) >= min_bits
    if not (is_random or _has_long_hex(data, start, end) or _has_known_prefix(data, start, end)):
        return start, start
    start = skip_back(data, start, _IS_IN_COMPOUND_KEY, _LONGEST_VALUE)
    end = skip_forward(data, end, _IS_IN_KEY_TAIL)
    while not is_in(IS_IN_KEY, item_at(data, end - 1)):  # such as a full stop
        end -= 1
    end = skip_forward(data, end, _IS_PADDING)
    return start, _with_last_line(data, start, end)


@inlined
def _run_end(data: Bytes, start: int, members: Bytes) -> int:
    end = start
    while end < start + _LONGEST_VALUE and is_in(members, item_at(data, end)):
        end += 1
    return end


@inlined
def _value_end(data: Bytes, start: int) -> int:
    """Return the end of an assigned value. Between quotes, it may hold punctuation that would end it elsewhere."""
    opening = byte_before(data, start)
    if is_in(_IS_QUOTE, opening):
        closing = _run_end(data, start, _IS_IN_QUOTED_VALUE)
        if item_at(data, closing) == opening:
            return closing
    return _run_end(data, start, _IS_IN_VALUE)


@leaf
def assigned_key_at(data: Bytes, operator: int) -> Span:
    """Return the span of the key that the `=` or `:` at `operator` assigns to a name like `apiKey` or `DB_PASSWORD`."""
    name_end = skip_back(data, operator, _IS_AROUND_OPERATOR, 4)
    if not ends_with(data, name_end, _NAMES):
        return operator, operator
    start = operator + 1
    while start < operator + _LONGEST_NAME and is_in(_IS_AROUND_OPERATOR, item_at(data, start)):
        start += 1
    end = _value_end(data, start)
    is_call = item_at(data, end) == _OPENING
    if end - start < _SHORTEST_VALUE or is_call or randomness(data, start, end, _EXPECTED) < _FAIRLY_RANDOM:
        return operator, operator
    return start, end


@leaf
def url_password_at(data: Bytes, at_sign: int) -> Span:
    """Return the span of a URL's `user:password`, which ends at `at_sign`."""
    colon = skip_back(data, at_sign, _IS_IN_VALUE, _LONGEST_VALUE) - 1
    if not 0 < colon < at_sign - 1 or item_at(data, colon) != _COLON:
        return at_sign, at_sign
    start = skip_back(data, colon, _IS_IN_USER, _LONGEST_NAME)
    return (start, at_sign) if ends_with(data, start, _SCHEME_END) else (at_sign, at_sign)
