"""Where a text can be cut into words that the library encodes alone just as it does in their place.

A cut is safe if the normalizer treats its two sides apart, and the pre-tokenizer ends a pre-token there. No model looks
beyond its pre-token, so ties, sums of scores, fused unknown tokens and limits on length all come out the same.
"""

import string
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import listed
from tok.tokenizer.fast.spec import CharacterSteps
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.building import replace_step
from tok.tokenizer.tokenizer_json.charsmap import ascii_rules
from tok.tokenizer.tokenizer_json.spec import ANY, FLAG, Spec, Step

_SPACES = " \t\n\r"
_BERT_SPLIT = {"type": "BertPreTokenizer"}
_WHITESPACE_SPLIT = {"type": "WhitespaceSplit"}
_DROP_WHITESPACE = (_WHITESPACE_SPLIT, {"type": "Whitespace"}, _BERT_SPLIT)
_KNOWN_METASPACE = {
    "type": ("Metaspace",),
    **dict.fromkeys(("replacement", "str_rep"), (SPACE_MARK,)),
    **dict.fromkeys(("add_prefix_space", "split"), FLAG),
    "prepend_scheme": ("always", "never"),  # Under "first", a word's ids depend on its place.
}
# These steps leave ASCII as it is but for its case, and never join a space or a letter to what comes before it.
_KEEP_ASCII = [{"type": name} for name in ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt")]
_KNOWN_BERT_NORMALIZER = {
    "type": ("BertNormalizer",),
    **dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), FLAG),
    "strip_accents": (None, *FLAG),
}
_KNOWN_PRECOMPILED = {"type": ("Precompiled",), "precompiled_charsmap": ANY}
# A normalizer may end in these steps, which work on a whole run of whitespace. No cut is made inside such a run.
_STRIP_END = {"type": "Strip", "strip_left": False, "strip_right": True}
_SPACES_TO_ONE = replace_step(" {2,}", " ", regex=True)
_SPACES_TO_MARK = replace_step(" {2,}", SPACE_MARK, regex=True)

# Precompiled replaces whole graphemes, and these characters make one with a space after them (Unicode's class Prepend).
# The last entry is the start of all from U+11000 to U+11FFF, where new ones are still added.
_PREPENDED = [
    *(character.encode() for character in "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e"),
    b"\xf0\x91",
]
# BERT sets apart every character that starts with one of these bytes, U+4000 to U+9FFF, except for the hexagrams.
_CHINESE_FIRST_BYTES = slice(0xE4, 0xEA)
_HEXAGRAMS = b"\xe4\xb7"


class Cuts(NamedTuple):
    is_safe: NDArray[np.uint8]  # for each two bytes in a row, whether the text may be cut between them
    unusual: list[bytes]  # The cuts may be wrong in a text that holds one of these.


@dataclass
class _Ascii:
    """The ASCII characters that a normalizer's steps surely keep, whatever stands beside them."""

    spaces: dict[str, str] = field(default_factory=lambda: {space: space for space in _SPACES})  # with their results
    plain: set[str] = field(default_factory=lambda: set(string.ascii_letters + string.digits + string.punctuation))
    by_graphemes: bool = False  # whether a step treats a space and the marks after it as one

    def follow(self, step: Step) -> bool:
        """Take account of one more step, and say whether it is a known one."""
        if step in _KEEP_ASCII or not specs.unknown_keys(step, _KNOWN_BERT_NORMALIZER):
            return True
        if not specs.unknown_keys(step, _KNOWN_PRECOMPILED):
            return self._follow_charsmap(step.get("precompiled_charsmap", ""))
        match step:
            case {"type": "Replace", "pattern": {"String": str(old)}, "content": str(new)} if old and new.isascii():
                self._forget(set(old))
                return len(step) == 3 and " " not in old
        return False

    def _follow_charsmap(self, charsmap: str) -> bool:
        rules = ascii_rules(charsmap)
        if rules is None or self.by_graphemes:
            return False
        for space in _SPACES:
            if space in rules.starting | rules.continuing or rules.replacements.get(space, " ") != " ":
                return False
        self._forget((rules.continuing | rules.replacements.keys()) - set(_SPACES))
        self.spaces = {space: rules.replacements.get(result, result) for space, result in self.spaces.items()}
        self.by_graphemes = True
        return True

    def _forget(self, characters: set[str]) -> None:
        self.spaces = {space: result for space, result in self.spaces.items() if result not in characters}
        self.plain -= characters | {character.swapcase() for character in characters}


def is_metaspace(step: Step) -> bool:
    """Say whether a step is a Metaspace that treats every pre-token alike."""
    return "replacement" in step and not specs.unknown_keys(step, _KNOWN_METASPACE)


def safe_cuts(spec: Spec) -> Cuts | str:
    """Return where this file's texts can be cut, or the reason why no place is known to be safe."""
    pre_tokenizers = list(specs.steps(spec.get("pre_tokenizer")))
    match pre_tokenizers:
        case [first, *others] if first in _DROP_WHITESPACE and all(map(is_metaspace, others)):
            drops_whitespace = True
        case [only] if is_metaspace(only) and only.get("split", True):
            drops_whitespace = False
        case _:
            return "the fast encoder does not know how it splits text into words."

    normalizers, last_steps = _normalizers_of(spec)
    if drops_whitespace and _SPACES_TO_MARK in last_steps:
        normalizers += last_steps
    kept = _Ascii()
    if not all(kept.follow(step) for step in normalizers):
        return f"its normalizer may work across words ({listed(specs.step_types(spec['normalizer']))})."

    # The library looks for these tokens in each normalized word, so no cut may fall inside one.
    late_tokens = normalized_tokens(spec)
    for token in late_tokens:
        if token.get("single_word", True) or token.get("rstrip", True) or not kept.plain >= set(token["content"]):
            return f"some added tokens may reach across words, for example {token['content']!r}."
    if len({token["special"] for token in late_tokens}) > 1:
        return "some special tokens may hide other added tokens in normalized text."

    cuts = Cuts(np.zeros((256, 256), np.uint8), list(_PREPENDED) if kept.by_graphemes else [])
    if not drops_whitespace:
        # A word keeps the whole run of whitespace before it, and only a plain character shows where that run starts.
        spaces = {space for space, result in kept.spaces.items() if result == " "}
        cuts.is_safe[np.ix_(_codes(kept.plain), _codes(spaces))] = 1
        return cuts
    _cut_around_whitespace(cuts, kept)
    if pre_tokenizers == [_BERT_SPLIT] and specs.step_types(spec.get("normalizer")) in ([], ["BertNormalizer"]):
        in_tokens = {character for token in late_tokens for character in token["content"]}
        punctuation = _codes(set(string.punctuation) - in_tokens)
        cuts.is_safe[punctuation, :] = cuts.is_safe[:, punctuation] = 1
        if normalizers and normalizers[0].get("handle_chinese_chars"):
            cuts.is_safe[:, _CHINESE_FIRST_BYTES] = 1
            cuts.unusual.append(_HEXAGRAMS)
    return cuts


def character_steps(spec: Spec) -> CharacterSteps | None:
    """Return what a file with safe cuts does to each character, or None if its steps look at longer strings."""
    normalizers, last_steps = _normalizers_of(spec)
    types = [step["type"] for step in normalizers]
    # A Precompiled step may write marks, which another step would join to the character before.
    if "Replace" in types or ("Precompiled" in types and len(types) > 1):
        return None
    match list(specs.steps(spec.get("pre_tokenizer"))):
        case [only] if only in (_WHITESPACE_SPLIT, _BERT_SPLIT):
            return CharacterSteps(normalizers, [only])
        case [first, second] if first == _WHITESPACE_SPLIT and _starts_each_word(second):
            return CharacterSteps(normalizers, [first], SPACE_MARK)
        case [only] if _starts_each_word(only) and (_SPACES_TO_ONE in last_steps or _SPACES_TO_MARK in last_steps):
            return CharacterSteps(normalizers, [], SPACE_MARK, splits_at_spaces=True)
    return None


def normalized_tokens(spec: Spec) -> list[Step]:
    """Return the added tokens that can be found only after normalizing."""
    if not specs.step_types(spec.get("normalizer")):
        return []
    return [token for token in spec["added_tokens"] if token.get("normalized", True)]


def _normalizers_of(spec: Spec) -> tuple[list[Step], list[Step]]:
    """Return the normalizer's main steps, and those at its end that work on runs of whitespace."""
    normalizers = list(specs.steps(spec.get("normalizer")))
    count = len(normalizers)
    while count and normalizers[count - 1] in (_STRIP_END, _SPACES_TO_ONE, _SPACES_TO_MARK):
        count -= 1
    return normalizers[:count], normalizers[count:]


def _starts_each_word(step: Step) -> bool:
    """Say whether a step is a Metaspace that splits at each mark, and puts one before the first word too."""
    return is_metaspace(step) and step.get("split", True) and step.get("prepend_scheme") != "never"


def _cut_around_whitespace(cuts: Cuts, kept: _Ascii) -> None:
    """Make each run of whitespace a word of its own, where what follows it allows that."""
    spaces = _codes(set(kept.spaces))
    following = _codes(kept.plain) if kept.by_graphemes else list(range(256))
    cuts.is_safe[:, spaces] = 1
    cuts.is_safe[np.ix_(spaces, following)] = 1
    cuts.is_safe[np.ix_(spaces, spaces)] = 0


def _codes(characters: set[str]) -> list[int]:
    return [ord(character) for character in characters]
