"""Normalizing words and splitting them into pre-tokens, one character at a time.

The library is asked once what it makes of each character, so the map follows its version of Unicode. A word is left to
the library if it holds a character whose result may depend on its neighbours, such as a combining mark.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels import character_classes
from tok.kernels.character_classes import CODE_POINTS, LETTER, NUMBER, SPACE, SYMBOL
from tok.kernels.characters import character_at
from tok.kernels.jit import WORD, Bytes, Int32s, Int64s, inlined, item_at, leaf, put
from tok.kernels.packing import END
from tok.tokenizer.fast.spec import WORD_SEPARATOR, CharacterSteps
from tok.tokenizer.tokenizer_json.building import added_token, assemble
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer

_UNMAPPED = 0
_SPACE = ord(" ")
_GUARD = ord("a")  # Each character is tried between two of these, which shows whether it ends a pre-token.
_MAPPED_CODE_POINTS = 0x10000  # Asking about the rest would take longer than leaving their words to the library.
# These letters make one grapheme with a neighbour, or may be composed with it: Hangul's jamo, the vowel am of Thai and
# Lao, Malayalam's dot reph, and the half-width marks of Japanese.
_JOINING_LETTERS = np.r_[0x1100:0x1200, 0x3130:0x3190, 0xA960:0xA980, 0xD7B0:0xD800, 0xE33, 0xEB3, 0xD4E, 0xFF9E:0xFFE0]
_NEVER_IN_WORDS = np.r_[0xD800:0xE000, ord(WORD_SEPARATOR)]


class SplitWords(NamedTuple):
    data: Bytes
    bounds: Int64s  # of the pre-tokens in `data`
    firsts: Int64s  # the first pre-token of each word, and then the number of pre-tokens
    is_unsure: NDArray[np.bool_]  # whether a word is left to the library, and so has no pre-tokens


class CharacterMap(NamedTuple):
    places: Int32s  # where each code point's result starts, or _UNMAPPED
    results: Bytes  # Each is its length and then its bytes, with END wherever a pre-token ends.
    prefix: Bytes  # what is put before each pre-token
    splits_at_spaces: bool

    @classmethod
    def of(cls, steps: CharacterSteps) -> "CharacterMap":
        codes = independent_characters(normalizes=bool(steps.normalizers))
        results, bounds = _try_characters(steps, codes)
        # Each result reads: the guard, the character's own bytes, the guard, END.
        starts, ends = bounds[:-1], bounds[1:]
        lengths = ends - starts - 3
        is_usable = (results[starts] == _GUARD) & (results[ends - 2] == _GUARD) & (lengths >= 0) & (lengths < END)
        if steps.prefix:  # The library also splits at a prefix that it finds in the text.
            is_usable[np.searchsorted(ends, _places_of(steps.prefix.encode(), results), "right")] = False
        if steps.splits_at_spaces:
            results[results == _SPACE] = END
        results[starts[is_usable]] = lengths[is_usable]
        places = np.zeros(CODE_POINTS, np.int32)
        places[codes[is_usable]] = starts[is_usable] + 1
        return cls(places, results, np.array(list(steps.prefix.encode()), np.uint8), steps.splits_at_spaces)

    def split(self, data: Bytes, bounds: Int64s) -> SplitWords:
        count = len(bounds) - 1
        room = 2 * int(bounds[-1] - bounds[0]) + len(self.prefix) * count + WORD  # A word that does not fit is left.
        words = SplitWords(
            np.empty(room, np.uint8), np.zeros(room + 1, np.int64), np.zeros(count + 1, np.int64), np.zeros(count, bool)
        )
        _split_words(data, bounds, self, words)
        return words._replace(bounds=words.bounds[: words.firsts[-1] + 1])


def independent_characters(*, normalizes: bool) -> Int64s:
    """Return the code points that Unicode's normal forms and graphemes keep apart from each other."""
    is_independent = np.ones(_MAPPED_CODE_POINTS, bool)
    if normalizes:
        classes = character_classes.table()[:_MAPPED_CODE_POINTS]
        is_independent = classes & (LETTER | NUMBER | SYMBOL | SPACE) != 0
        is_independent[_JOINING_LETTERS] = False
        is_independent[ord("\r")] = False  # It makes one grapheme with a line feed.
    is_independent[_NEVER_IN_WORDS] = False
    return np.flatnonzero(is_independent)


def _try_characters(steps: CharacterSteps, codes: Int64s) -> tuple[Bytes, Int64s]:
    """Return the library's pre-tokens of each guarded character, with END after each, and each character's bounds."""
    trials = np.tile(np.array([_GUARD, 0, _GUARD, ord(WORD_SEPARATOR)], "<u2"), (len(codes), 1))
    trials[:, 1] = codes
    spec = assemble({}, steps.normalizers, steps.pre_tokenizers, [])
    spec["added_tokens"] = [added_token(WORD_SEPARATOR, 0, special=False)]
    split = PreTokenizer(spec).split([trials.tobytes().decode("utf-16-le")])
    ends = split.added_places[:: len(WORD_SEPARATOR.encode())]
    pretoken_ends = split.bounds[1:]
    bounds = np.append(0, ends + np.searchsorted(pretoken_ends, ends, "right"))
    return np.insert(split.data, pretoken_ends, END), bounds


def _places_of(string: bytes, data: Bytes) -> Int64s:
    windows = np.lib.stride_tricks.sliding_window_view(data, len(string))
    return np.flatnonzero((windows == list(string)).all(axis=1))


@inlined
def _split_word(data: Bytes, at: int, end: int, table: CharacterMap, out: SplitWords, count: int) -> tuple[int, bool]:
    """Append one word's pre-tokens to the `count` that there are. Return the new count, and whether that worked."""
    size = item_at(out.bounds, count)
    byte = END
    while at < end:
        place, at = character_at(data, at, table.places)
        if place == _UNMAPPED:
            return count, False
        for index in range(place, place + item_at(table.results, place - 1)):
            starts_pretoken = byte == END
            byte = item_at(table.results, index)
            if byte == END:
                continue
            if size + len(table.prefix) >= len(out.data):
                return count, False
            if starts_pretoken:
                count += 1
                for offset in range(len(table.prefix)):
                    put(out.data, size, item_at(table.prefix, offset))
                    size += 1
            put(out.data, size, byte)
            size += 1
            put(out.bounds, count, size)
    # Where spaces are kept, whitespace at the end of a text may be stripped or may be a pre-token.
    return count, not table.splits_at_spaces or _SPACE < byte < 0x80


@leaf
def _split_words(data: Bytes, bounds: Int64s, table: CharacterMap, out: SplitWords) -> None:
    for word in range(len(bounds) - 1):
        count, is_sure = _split_word(data, bounds[word], bounds[word + 1], table, out, out.firsts[word])
        out.firsts[word + 1] = count if is_sure else out.firsts[word]
        out.is_unsure[word] = not is_sure
