"""The scripts that are written without spaces, and how many of their characters count as one word.

Decontamination counts the words of a benchmark, and SuperBPE those of a token. Their figures differ, and each is
documented: in docs/filters.md and docs/methods.md.
"""

from typing import NamedTuple


class ScriptRange(NamedTuple):
    first: int
    last: int
    per_word_in_benchmarks: int
    per_word_in_tokens: int | None  # None where the characters do not count towards a token's limit


UNSPACED_SCRIPTS = (
    ScriptRange(0x0E00, 0x109F, 4, 4),  # Thai, Lao, Tibetan and Myanmar
    ScriptRange(0x1780, 0x17FF, 4, 4),  # Khmer
    ScriptRange(0x3005, 0x3007, 1, None),  # a few Han signs, which lie among punctuation
    ScriptRange(0x3040, 0x30FF, 2, 3),  # hiragana and katakana
    ScriptRange(0x3400, 0x9FFF, 1, 2),  # Han
    ScriptRange(0xA000, 0xA48F, 1, None),  # Yi
    ScriptRange(0xF900, 0xFAFF, 1, None),  # compatibility forms of Han
    ScriptRange(0x20000, 0x323AF, 1, 2),  # rare Han
    ScriptRange(0x323B0, 0x3FFFF, 1, None),  # the rest of the planes that are set aside for Han
)
