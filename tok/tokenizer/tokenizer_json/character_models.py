"""Building the `tokenizer.json` of a Unigram, a BPE or a WordPiece whose tokens are made of whole characters.

With a split pattern, a token holds its text as it is, so that any text decodes to itself. Without one, the file has
SentencePiece's form, in which a space is written as ▁.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import hexdigits

from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.spec import Spec, Step

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
# Decoders read each of these spellings as a byte.
READ_AS_BYTES = frozenset(f"<0x{high}{low}>" for high in f"+{hexdigits}" for low in hexdigits)
# These characters never get a token. Readers would take the first for a space, and SentencePiece refuses the second.
LEFT_TO_BYTES = (SPACE_MARK, "\0")

UNKNOWN_PENALTY = 10  # A Unigram scores a character that has no token this far below its lowest token.

CONTINUING = "##"  # starts a WordPiece token that continues a word
WORDPIECE_CHARACTERS = ("\t", "\n", "\r", *map(chr, range(0x20, 0x7F)))  # It has these, whatever the corpus has.
MAX_WORD_CHARACTERS = 100
# WordPiece would give up on a longer word, and would read a word that starts with ## as a token that continues one.
# So this cuts a pre-token after that many characters, and between any two #.
WORDPIECE_CUTS = rf"(?:[^#]|#(?!#)){{0,{MAX_WORD_CHARACTERS - 1}}}[\s\S]"

# Libraries add scores up at different precisions, and over a pre-token or a whole text. Sums of multiples of this step
# are exact in all of them, so they choose the same split.
SCORE_STEP = 1 / 64


@dataclass(frozen=True)
class Frame:
    """All that a new tokenizer has beside its learned tokens."""

    blank: Spec  # a file with the normalizer, the added tokens and the post-processor. The added tokens come first
    pattern: str | None
    unknown_token: str

    @cached_property
    def added(self) -> list[str]:
        """The special and added tokens, in the order of their ids."""
        return [entry["content"] for entry in self.blank["added_tokens"]]

    @cached_property
    def reserved(self) -> frozenset[str]:
        """The spellings that no learned token may have."""
        return READ_AS_BYTES.union(self.added)

    @cached_property
    def name_characters(self) -> list[str]:
        """The characters that a Unigram needs as tokens, to spell out a text such as <0x41> or <unk>."""
        return sorted(set("".join([" ", *self.added, *BYTE_TOKENS])) - {SPACE_MARK})

    def allows(self, text: str) -> bool:
        """Say whether a learned token may have this text. Readers of a vocabulary would take ▁ for a space."""
        return text not in self.reserved and SPACE_MARK not in text

    def spelled(self, text: str) -> str:
        """Return the token for a text as the file writes it."""
        return text if self.pattern else text.replace(" ", SPACE_MARK)


def unigram_spec(frame: Frame, scores: Mapping[str, float]) -> Spec:
    """Return a Unigram with byte fallback. `scores` has each token's text, in the order of their ids."""
    rounded = {frame.spelled(text): round(score / SCORE_STEP) * SCORE_STEP for text, score in scores.items()}
    # tokenizers finds these names in text like any other token, so they must score below their own characters.
    names = [*frame.added, *BYTE_TOKENS]
    name_score = min(-1.0, *rounded.values()) * (max(map(len, names)) + 1)
    vocab = [*([name, name_score] for name in names), *map(list, rounded.items())]
    unknown_id = frame.added.index(frame.unknown_token)
    return _with_byte_fallback(frame, {"type": "Unigram", "unk_id": unknown_id, "vocab": vocab, "byte_fallback": True})


def bpe_spec(frame: Frame, characters: Sequence[str], merges: Sequence[tuple[str, str]]) -> Spec:
    """Return a BPE over characters with byte fallback."""
    learned = map(frame.spelled, [*characters, *(left + right for left, right in merges)])
    model = {
        "type": "BPE",
        "unk_token": frame.unknown_token,
        "fuse_unk": True,
        "byte_fallback": True,
        "ignore_merges": False,
        "vocab": _numbered([*frame.added, *BYTE_TOKENS, *learned]),
        "merges": [[frame.spelled(left), frame.spelled(right)] for left, right in merges],
    }
    return _with_byte_fallback(frame, model)


def wordpiece_spec(frame: Frame, tokens: Sequence[str]) -> Spec:
    """Return a WordPiece. The tokens that continue a word start with ## already."""
    assert frame.pattern
    model = {
        "type": "WordPiece",
        "unk_token": frame.unknown_token,
        "continuing_subword_prefix": CONTINUING,
        "max_input_chars_per_word": MAX_WORD_CHARACTERS,
        "vocab": _numbered([*frame.added, *tokens]),
    }
    splits = [building.split_step(expression, "Isolated") for expression in (frame.pattern, WORDPIECE_CUTS)]
    # The words keep their own spaces, so the usual decoder, which puts one between them, would add more.
    decoders = [building.replace_step(rf"\A{CONTINUING}", "", regex=True), {"type": "Fuse"}]
    return _assembled(frame, model, [], splits, decoders)


def pattern_of(spec: Spec) -> str | None:
    """Return the pattern of a file that splits text as these do."""
    if specs.step_types(spec.get("normalizer")) not in ([], ["NFC"]):
        return None
    match list(specs.steps(spec.get("pre_tokenizer"))):
        case [{"pattern": {"Regex": str(pattern)}} as split, *others]:
            is_plain = split == building.split_step(pattern, "Isolated")
            if is_plain and others in ([], [building.split_step(WORDPIECE_CUTS, "Isolated")]):
                return pattern
    return None


def _with_byte_fallback(frame: Frame, model: Spec) -> Spec:
    if frame.pattern:
        split = building.split_step(frame.pattern, "Isolated")
        return _assembled(frame, model, [], [split], [{"type": "ByteFallback"}, {"type": "Fuse"}])
    mark_spaces = building.replace_step(" ", SPACE_MARK)
    return _assembled(frame, model, [mark_spaces], [], building.sentencepiece_decoders(strip_prefix=False))


def _assembled(frame: Frame, model: Spec, normalizers: list[Step], splits: list[Step], decoders: list[Step]) -> Spec:
    spec = building.assemble(model, [*specs.steps(frame.blank["normalizer"]), *normalizers], splits, decoders)
    return spec | {key: frame.blank[key] for key in ("added_tokens", "post_processor")}


def _numbered(tokens: Iterable[str]) -> dict[str, int]:
    return {token: token_id for token_id, token in enumerate(tokens)}
