"""Which tokenizers the fast path can serve word by word, whatever their model: Unigram, WordPiece, WordLevel or BPE."""

from collections.abc import Iterator
from typing import Any

from tok.pretokens import patterns
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import any_bpe, any_file, word_cuts
from tok.tokenizer.fast.rules.character_bpe import MARK_SPACES
from tok.tokenizer.fast.spec import WORD_SEPARATOR, CharacterSteps, FastPathSpec, Words
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.building import sequence
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, SCORE_STEP
from tok.tokenizer.tokenizer_json.spec import ANY, Spec, Step

_KNOWN_MODEL_KEYS = {
    "Unigram": dict.fromkeys(("type", "vocab", "unk_id", "byte_fallback"), ANY),
    "WordPiece": dict.fromkeys(
        ("type", "vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"), ANY
    ),
    "WordLevel": dict.fromkeys(("type", "vocab", "unk_token"), ANY),
    "BPE": any_bpe.KNOWN_MODEL_KEYS | {"byte_level": (None, False)},
}
# Any sum of scores that are multiples of SCORE_STEP, and no larger than this, is exact for the longest document.
_LARGEST_SCORE = 1 << 16


def splits_text(spec: Spec) -> bool:
    """Say whether the pre-tokenizer splits text at all. Llama 2's only marks its spaces."""
    return any(step.get("split", True) for step in specs.steps(spec.get("pre_tokenizer")))


def has_exact_sums(model: dict[str, Any]) -> bool:
    """Say whether a Unigram's scores are read and added without any rounding."""
    return all(
        isinstance(score, int | float) and abs(score) <= _LARGEST_SCORE and score % SCORE_STEP == 0
        for _, score in model["vocab"]
    )


def fast_path_spec(backend: TokenizersBackend) -> FastPathSpec | str:
    """Return how the fast path encodes word by word with this backend, or the reason why it cannot."""
    if problem := next(_problems(backend), None):
        return problem
    pre_tokenizers = list(specs.steps(backend.spec.get("pre_tokenizer")))
    if not splits_text(backend.spec):
        return _cut_between_tokens(backend)
    if pre_tokenizers[0]["type"] == "Split":
        return _cut_by_pattern(backend, pre_tokenizers)
    cuts = word_cuts.safe_cuts(backend.spec)
    if isinstance(cuts, str):
        return cuts
    return _spec_of(backend, Words(cuts.is_safe, backend.spec, word_cuts.character_steps(backend.spec)), cuts.unusual)


def _cut_by_pattern(backend: TokenizersBackend, pre_tokenizers: list[Step]) -> FastPathSpec | str:
    """Describe a file whose words are the pre-tokens of a pattern that has a scanner. Other patterns may follow it."""
    first, *others = splits = [specs.split_of(step) for step in pre_tokenizers]
    scanner = patterns.scanner_of([first or ""])
    if not scanner or None in splits:
        return any_file.UNKNOWN_PATTERN
    composes, normalizers = any_file.after_nfc(backend)
    if normalizers:
        return any_file.normalizes(backend)
    # The scanner does the first step. The library must not repeat it, since a pattern may split a pre-token again.
    spec = backend.spec | {"normalizer": None, "pre_tokenizer": sequence("pretokenizers", pre_tokenizers[1:])}
    return _spec_of(backend, Words(scanner, spec, None if others else CharacterSteps([], [])), [], composes=composes)


def _cut_between_tokens(backend: TokenizersBackend) -> FastPathSpec | str:
    """Describe a Unigram that sees a text whole. The text is cut wherever no token could span the cut.

    Rounding would make a word's best path depend on the sum before it, and unknown characters would fuse across a cut.
    """
    model = backend.spec["model"]
    composes, normalizers = any_file.after_nfc(backend)
    spec = backend.spec | {"normalizer": MARK_SPACES}
    only_marks_spaces = normalizers == [MARK_SPACES] and not spec.get("pre_tokenizer")
    if not (backend.model_type == "Unigram" and only_marks_spaces and not word_cuts.normalized_tokens(spec)):
        return "it encodes a whole text at once, and not word by word."
    has_all_bytes = model.get("byte_fallback") and specs.model_vocab(spec).keys() >= set(BYTE_TOKENS)
    if not (has_all_bytes and has_exact_sums(model)):
        return "it encodes a whole text at once, and its scores or unknown tokens could differ for the parts."
    words = Words(None, spec, CharacterSteps([MARK_SPACES], []))
    # The library fuses the unknown token's own name, found in a text, with any unknown text beside it.
    names = [token for token, token_id in backend.vocab.items() if token and token_id == backend.unknown_id]
    unusual = [SPACE_MARK.encode(), *(name.replace(SPACE_MARK, " ").encode() for name in names)]
    return _spec_of(backend, words, unusual, composes=composes)


def _spec_of(backend: TokenizersBackend, words: Words, unusual: list[bytes], *, composes: bool = False) -> FastPathSpec:
    # The library finds some added tokens within each word. The others are cut out before the text is split.
    in_words = {token["content"] for token in word_cuts.normalized_tokens(words.spec)}
    added_tokens = any_file.added_tokens_of(backend, all_unusual=False)
    cut_out = [token for token in added_tokens if token.content not in in_words]
    return FastPathSpec(words, cut_out, [WORD_SEPARATOR.encode(), *unusual], composes=composes)


def _problems(backend: TokenizersBackend) -> Iterator[str]:
    model = backend.spec["model"]
    yield from any_file.problems_with_file(backend)
    yield from any_file.unknown_settings(model, _KNOWN_MODEL_KEYS.get(backend.model_type, {}))
    yield from any_file.problems_with_lengths(backend.added_tokens)
    if len(backend.added_tokens) < len(backend.spec["added_tokens"]):
        yield "it lists an added token twice."
    if backend.shared_ids or (isinstance(model["vocab"], dict) and len(backend.vocab) != backend.vocab_size):
        yield "its ids repeat or leave gaps."
    if WORD_SEPARATOR in "".join(backend.vocab):
        yield f"some of its tokens hold the noncharacter {WORD_SEPARATOR!r}."
    # A BPE that names no unknown token drops unknown text. Any other model fails on it.
    if backend.unknown_id is None and (not backend.has_merges or model.get("unk_token") is not None):
        yield "it has no unknown token, so some texts cannot be encoded."
