"""What tells one scanner from another."""

from typing import NamedTuple

from tok.kernels.character_classes import CASELESS, MARK, NUMBER, OTHER, SYMBOL
from tok.pretokens.patterns import NUMBERS, WITH_DIGITS

GPT2, LLAMA, O200K, DEEPSEEK, PHRASES = range(5)
CJK_SHIFT = 7  # DeepSeek sets CJK apart first, so its table moves those characters' classes to bits of their own
CJK = (CASELESS | MARK | SYMBOL | OTHER) << CJK_SHIFT


class Rules(NamedTuple):
    family: int
    digits: int = 3  # the most in a piece; 0 for any number
    from_right: bool = False  # a number's first piece is its short one
    final_space_whole: bool = False
    contractions: bool = True
    walls: int = 0  # the classes that an earlier step has set apart, before which a text seems to end
    led_numbers: bool = False  # among phrases, a number takes the space before it


RULES = {
    "gpt2": Rules(GPT2, digits=0),
    "llama3": Rules(LLAMA),
    "cl100k": Rules(LLAMA, final_space_whole=True),
    "qwen2": Rules(LLAMA, digits=1),
    "nanochat": Rules(LLAMA, digits=2),
    "o200k": Rules(O200K),
    "tekken": Rules(O200K, digits=1, contractions=False),
    "smollm2": Rules(GPT2, digits=0, walls=NUMBER),
    "deepseek3": Rules(DEEPSEEK, walls=NUMBER | CJK),
}
RULES |= {
    f"{name}/{digits}": RULES[name]._replace(digits=int(digits[0]), from_right=digits.endswith("right"))
    for name, digits in WITH_DIGITS
}
RULES |= {
    f"phrases/{digits}{'/led' * is_led}": Rules(PHRASES, int(digits[0]), digits.endswith("right"), led_numbers=is_led)
    for digits, is_led in NUMBERS
}
