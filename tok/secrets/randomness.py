"""Telling random strings from words and names, by which of the two explains a string better.

A random string costs the same number of bits for each character. A name costs few bits where it reads as words do, and
many where it changes case, mixes in digits or sets unusual letters side by side. The difference is its randomness.
"""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, inlined, item_at, leaf
from tok.secrets.byte_matching import ALPHANUMERICS, IS_ALPHANUMERIC, IS_HEX, byte_set, is_in

# The bits that each letter from a to z costs after the row's letter, from the words of the benchmark corpus.
_LETTER_PAIR_BITS = (
    "95448759596343959343567768",  # a
    "36673778369367469446389858",  # b
    "39683883474578279463589977",  # c
    "47752768289577479447477767",  # d
    "47435668598453767234767579",  # e
    "48763389299477379455499969",  # f
    "48782764499574469346499979",  # g
    "29872999399666389464598959",  # h
    "56454559897452469543859796",  # i
    "38672899499876369846398997",  # j
    "47772868399475479645586968",  # k
    "38752789397387379955579949",  # l
    "25762989397757339956599969",  # m
    "48433538496786489843669968",  # n
    "66447569696442549354455888",  # o
    "39673785498488349354599969",  # p
    "96677799799577899667198989",  # q
    "37552768396655379544577957",  # r
    "58483874396667448842496958",  # s
    "39672794299678469345597857",  # t
    "55554559579443749333999799",  # u
    "37771789299768499778889989",  # v
    "29762894298684379457797959",  # w
    "47453597389669639762679568",  # x
    "56464778587444539524795978",  # y
    "37661977399665479885495946",  # z
)
_LOWER, _UPPER, _DIGIT, _NOT_HEX, _NOT_DNA = (1 << bit for bit in range(5))
_CLASSES = _LOWER | _UPPER | _DIGIT
# The bits that it costs a name to go on with each class of character, after each.
_CLASS_BITS = {
    _LOWER: {_LOWER: 0.3, _UPPER: 3.0, _DIGIT: 5.0},
    _UPPER: {_LOWER: 0.8, _UPPER: 1.2, _DIGIT: 4.0},
    _DIGIT: {_LOWER: 3.0, _UPPER: 2.5, _DIGIT: 1.5},
}
_FIRST_LETTER_BITS, _DIGIT_BITS = 4.5, 3.3
_ODD_WORD_BITS = 3.0  # for a word of one or two small letters, and for small letters after several capitals
_SEQUENCE_BITS = 3.0  # for a character that repeats the last or follows it in the alphabet
_SEPARATOR_BITS = 3.0  # which count against randomness, since names have many separators and keys have few
_HEX_BITS, _ONE_CASE_BITS = math.log2(16), math.log2(36)
_BOTH_CASES_BITS = math.log2(62) - 0.5  # names in camel case stay far below this, so it can favour finding keys


def _class_of(character: str) -> int:
    return _DIGIT if character.isdigit() else _UPPER if character.isupper() else _LOWER


def _step_bits() -> NDArray[np.float32]:
    """Return the bits that each character costs in a name, after each other character."""
    table = np.zeros((128, 128), np.float32)
    for first, second in product(ALPHANUMERICS, repeat=2):
        before, after = _class_of(first), _class_of(second)
        if after == _DIGIT:
            bits = _DIGIT_BITS
        elif before == _DIGIT or (before, after) == (_LOWER, _UPPER):
            bits = _FIRST_LETTER_BITS
        else:
            bits = int(_LETTER_PAIR_BITS[ord(first.lower()) - ord("a")][ord(second.lower()) - ord("a")])
        bits += _CLASS_BITS[before][after]
        if 0 <= ord(second) - ord(first) <= 1:
            bits = min(bits, _SEQUENCE_BITS)
        table[ord(first), ord(second)] = bits
    return table


def _traits() -> Bytes:
    """Return a table by byte of its class, and of the alphabets that it does not belong to."""
    table = np.zeros(256, np.uint8)
    table[list(ALPHANUMERICS.encode())] = list(map(_class_of, ALPHANUMERICS))
    table[IS_HEX == 0] |= _NOT_HEX
    table[byte_set("acgtunACGTUN") == 0] |= _NOT_DNA
    return table


_STEP_BITS = _step_bits()
_TRAITS = _traits()
# A string of short segments only is mostly a name made of abbreviations, so it takes more evidence.
_SHORTEST_SEGMENT, _BITS_OF_SHORT_SEGMENTS = 12, 35.0
_ZERO, _X = b"0x"


@inlined
def _bits_as_name(data: Bytes, start: int, end: int) -> tuple[float, int, int]:
    """Read a segment, which is a run of letters and digits. Return its cost, its end, and its characters' traits."""
    at = start + 1
    previous = item_at(data, start)
    bits = 0.0
    traits = item_at(_TRAITS, previous)
    class_run_length = 1
    while at < end and is_in(IS_ALPHANUMERIC, item_at(data, at)):
        byte = item_at(data, at)
        before = item_at(_TRAITS, previous) & _CLASSES
        after = item_at(_TRAITS, byte) & _CLASSES
        bits += _STEP_BITS[previous, byte]
        if before != after:
            is_short_word = before == _LOWER and after == _UPPER and class_run_length <= 2
            if is_short_word or (before == _UPPER and after == _LOWER and class_run_length > 1):
                bits += _ODD_WORD_BITS
            class_run_length = 0
        traits |= item_at(_TRAITS, byte)
        class_run_length += 1
        previous = byte
        at += 1
    return bits, at, traits


@inlined
def _segment_randomness(bits_as_name: float, steps: int, traits: int, is_expected: bool) -> float:
    """Return the bits that a segment saves when read as random characters of its alphabet, and not as a name."""
    classes = traits & _CLASSES
    if classes == _DIGIT or not traits & _NOT_DNA:
        return 0.0
    if classes & _DIGIT and not traits & _NOT_HEX:  # an address, a colour or a part of a UUID, unless it is long
        return bits_as_name - steps * _HEX_BITS if is_expected else 0.0
    if classes & _LOWER and classes & _UPPER:
        return bits_as_name - steps * _BOTH_CASES_BITS
    randomness = bits_as_name - steps * _ONE_CASE_BITS
    # Letters of one case may be a word of another language, or a protein.
    return randomness if is_expected or classes & _DIGIT else min(randomness, 0.0)


@leaf
def randomness(data: Bytes, start: int, end: int, is_expected: bool) -> float:
    """Return the bits by which the most random stretch of `data[start:end]` is likelier random than a name.

    Unless the text before it says that a key `is_expected`, this is 0 for forms that harmless text often takes.
    """
    best = stretch = 0.0
    longest = 0
    at = start
    while at < end:
        if not is_in(IS_ALPHANUMERIC, item_at(data, at)):
            at += 1
            continue
        first = at
        bits, at, traits = _bits_as_name(data, first, end)
        if item_at(data, first) == _ZERO and item_at(data, first + 1) == _X:
            traits &= ~_NOT_HEX
        stretch = max(0.0, stretch - _SEPARATOR_BITS)
        stretch += _segment_randomness(bits, at - first - 1, traits, is_expected)
        best, longest = max(best, stretch), max(longest, at - first)
    return best if is_expected or longest >= _SHORTEST_SEGMENT or best >= _BITS_OF_SHORT_SEGMENTS else 0.0
