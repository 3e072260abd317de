"""All scanners are one kernel. These rules tell it which pattern to follow."""

from typing import NamedTuple

from tok.kernels.character_classes import CASELESS, LETTER, MARK, NUMBER, OTHER, SYMBOL
from tok.pretokens.patterns import NUMBERS, WITH_DIGITS, phrase_scanner_name

GPT2, LLAMA, O200K, DEEPSEEK, PHRASES = range(5)
CJK_SHIFT = 7  # DeepSeek sets CJK apart first, so its table moves those characters' classes to bits of their own
CJK = (CASELESS | MARK | SYMBOL | OTHER) << CJK_SHIFT


class Rules(NamedTuple):
    family: int
    max_digits: int = 3  # in one pre-token; 0 allows any number
    digits_from_right: bool = False  # the short group of a number comes first
    keeps_final_space_whole: bool = False  # whitespace at the end of a text is one pre-token
    contractions: bool = True
    isolated: int = 0  # the classes that an earlier step has split off, before which a text seems to end
    space_before_numbers: bool = False  # among phrases, a number takes the space before it
    in_word: int = LETTER  # the classes that a word is made of, in Llama's family


def _with_digits(rules: Rules, digits: str) -> Rules:
    """Apply a value of --digits, such as `3-right`."""
    return rules._replace(max_digits=int(digits[0]), digits_from_right=digits.endswith("right"))


RULES = {
    "gpt2": Rules(GPT2, max_digits=0),
    "llama3": Rules(LLAMA),
    "cl100k": Rules(LLAMA, keeps_final_space_whole=True),
    "qwen2": Rules(LLAMA, max_digits=1),
    "qwen35": Rules(LLAMA, max_digits=1, in_word=LETTER | MARK),
    "nanochat": Rules(LLAMA, max_digits=2),
    "o200k": Rules(O200K),
    "tekken": Rules(O200K, max_digits=1, contractions=False),
    "smollm2": Rules(GPT2, max_digits=0, isolated=NUMBER),
    "deepseek3": Rules(DEEPSEEK, isolated=NUMBER | CJK),
}
for _name, _digits in WITH_DIGITS:
    RULES[f"{_name}/{_digits}"] = _with_digits(RULES[_name], _digits)
for _digits, _has_space in NUMBERS:
    RULES[phrase_scanner_name(_digits, _has_space)] = _with_digits(
        Rules(PHRASES, space_before_numbers=_has_space), _digits
    )
