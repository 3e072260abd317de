"""What transformers' tokenizer classes do to text before and after their model, given their settings."""

from collections.abc import Mapping
from typing import Any

from tok.pretokens import patterns
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.building import (
    BYTE_LEVEL,
    WORDPIECE_DECODER,
    metaspace_step,
    replace_step,
    sentencepiece_decoders,
    split_step,
)
from tok.tokenizer.tokenizer_json.spec import Step

# These are the folder's settings, with `vocab`, and with a SentencePiece model's own normalizers as `charsmap`.
Settings = Mapping[str, Any]
Steps = tuple[list[Step], list[Step], list[Step]]  # normalizers, pre-tokenizers and decoders

END_OF_WORD = "</w>"
_CLIP_PATTERN = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def gpt2(settings: Settings) -> Steps:
    return [], [_byte_level(settings, use_regex=True)], [BYTE_LEVEL]


def neox(settings: Settings) -> Steps:
    return _named("NFC"), [_byte_level(settings, use_regex=True)], [BYTE_LEVEL]


def qwen2(settings: Settings) -> Steps:
    splits = [split_step(patterns.NAMED["qwen2"], "Isolated"), _byte_level(settings, use_regex=False)]
    return _named("NFC"), splits, [BYTE_LEVEL]


def qwen3_5(settings: Settings) -> Steps:
    splits = [split_step(patterns.NAMED["qwen35"], "Isolated"), _byte_level(settings, use_regex=False)]
    return _named("NFC"), splits, [BYTE_LEVEL]


def clip(settings: Settings) -> Steps:
    normalizers = [*_named("NFC"), replace_step(r"\s+", " ", regex=True), *_named("Lowercase")]
    splits = [split_step(_CLIP_PATTERN, "Removed", invert=True), _byte_level({}, use_regex=True)]
    return normalizers, splits, [BYTE_LEVEL]


def bert(settings: Settings) -> Steps:
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": bool(settings["tokenize_chinese_chars"]),
        "strip_accents": settings["strip_accents"],
        "lowercase": bool(settings["do_lower_case"]),
    }
    return [normalizer], _named("BertPreTokenizer"), [WORDPIECE_DECODER]


def xlm_roberta(settings: Settings) -> Steps:
    spaces = metaspace_step("always" if settings["add_prefix_space"] else "never", split=True)
    return settings["charsmap"], [*_named("WhitespaceSplit"), spaces], [spaces]


def t5(settings: Settings) -> Steps:
    return xlm_roberta({**settings, "add_prefix_space": True})


def albert(settings: Settings) -> Steps:
    normalizers = [replace_step("``", '"'), replace_step("''", '"')]
    if not settings["keep_accents"]:
        normalizers += _named("NFKD", "StripAccents")
    if settings["do_lower_case"]:
        normalizers += _named("Lowercase")
    return xlm_roberta({**settings, "charsmap": normalizers + settings["charsmap"]})


def llama(settings: Settings) -> Steps:
    has_prefix = settings["add_prefix_space"] is not False
    if not has_prefix:
        scheme = "never"
    elif settings["legacy"]:
        scheme = "always"
    else:
        scheme = "first"
    return [], [metaspace_step(scheme, split=False)], sentencepiece_decoders(strip_prefix=has_prefix)


def gemma(settings: Settings) -> Steps:
    return [replace_step(" ", SPACE_MARK)], [], sentencepiece_decoders(strip_prefix=False)


def wav2vec2(settings: Settings) -> Steps:
    delimiter = settings["word_delimiter_token"]
    # Despite its name, this setting turns text to capitals.
    capitalising = _upper_case_steps(settings["vocab"]) if settings["do_lower_case"] else []
    return [*capitalising, replace_step(" ", delimiter)], [], [replace_step(delimiter, " "), *_named("Fuse")]


def _upper_case_steps(vocab: Mapping[str, int]) -> list[Step]:
    """Return a step for each letter whose capital could change ids, as tokenizers has no step for upper case."""
    steps = []
    for letter in map(chr, range(0x10000)):
        capital = letter.upper()
        if capital != letter and (len(capital) > 1 or letter in vocab or capital in vocab):
            steps.append(replace_step(letter, capital))
    return steps


def settings_shown_by(spec: specs.Spec) -> dict[str, Any]:
    """Return the settings that a `tokenizer.json` was made with, as far as its steps show them."""
    found = {step["type"]: step for part in ("normalizer", "pre_tokenizer") for step in specs.steps(spec.get(part))}
    normalizer = found.get("BertNormalizer", {})
    spaces = found.get("Metaspace", found.get("ByteLevel", {}))
    has_prefix = bool(spaces) and spaces.get("add_prefix_space", spaces.get("prepend_scheme") != "never")
    return {
        "add_prefix_space": has_prefix or "Prepend" in found,
        "do_lower_case": normalizer.get("lowercase", "Lowercase" in found),
        "keep_accents": "StripAccents" not in found,
        "strip_accents": normalizer.get("strip_accents"),
        "tokenize_chinese_chars": normalizer.get("handle_chinese_chars"),
    }


def _byte_level(settings: Settings, *, use_regex: bool) -> Step:
    return BYTE_LEVEL | {"add_prefix_space": bool(settings.get("add_prefix_space")), "use_regex": use_regex}


def _named(*types: str) -> list[Step]:
    return [{"type": name} for name in types]
