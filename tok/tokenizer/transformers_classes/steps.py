"""What transformers' tokenizer classes do to text before and after their model, given their settings."""

from collections.abc import Mapping
from typing import Any

from tok.pretokens import patterns
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.from_sentencepiece import SPACE, Step, decoders, replacing, split

Settings = Mapping[str, Any]  # with `charsmap`, the steps of a SentencePiece model's own normalizer
Steps = tuple[list[Step], list[Step], list[Step]]  # normalizers, pre-tokenizers and decoders

END_OF_WORD = "</w>"
_CLIP_PATTERN = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
# Qwen2's, with combining marks counted as letters.
_QWEN3_5_PATTERN = patterns.NAMED["qwen2"].replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")


def gpt2(settings: Settings) -> Steps:
    return [], [_byte_level(settings, use_regex=True)], [specs.BYTE_LEVEL]


def neox(settings: Settings) -> Steps:
    return _named("NFC"), *gpt2(settings)[1:]


def qwen2(settings: Settings) -> Steps:
    splits = [split(patterns.NAMED["qwen2"], "Isolated"), _byte_level(settings, use_regex=False)]
    return _named("NFC"), splits, [specs.BYTE_LEVEL]


def qwen3_5(settings: Settings) -> Steps:
    splits = [split(_QWEN3_5_PATTERN, "Isolated"), _byte_level(settings, use_regex=False)]
    return _named("NFC"), splits, [specs.BYTE_LEVEL]


def clip(settings: Settings) -> Steps:
    normalizers = [*_named("NFC"), replacing({"Regex": r"\s+"}, " "), *_named("Lowercase")]
    splits = [split(_CLIP_PATTERN, "Removed", invert=True), _byte_level({}, use_regex=True)]
    return normalizers, splits, [specs.BYTE_LEVEL]


def bert(settings: Settings) -> Steps:
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": bool(settings["tokenize_chinese_chars"]),
        "strip_accents": settings["strip_accents"],
        "lowercase": bool(settings["do_lower_case"]),
    }
    return [normalizer], _named("BertPreTokenizer"), [{"type": "WordPiece", "prefix": "##", "cleanup": True}]


def xlm_roberta(settings: Settings) -> Steps:
    spaces = metaspace("always" if settings["add_prefix_space"] else "never", splits=True)
    return settings["charsmap"], [*_named("WhitespaceSplit"), spaces], [spaces]


def t5(settings: Settings) -> Steps:
    return xlm_roberta({**settings, "add_prefix_space": True})


def albert(settings: Settings) -> Steps:
    first = [replacing("``", '"'), replacing("''", '"')]
    first += [] if settings["keep_accents"] else _named("NFKD", "StripAccents")
    first += _named("Lowercase") if settings["do_lower_case"] else []
    return xlm_roberta({**settings, "charsmap": first + settings["charsmap"]})


def llama(settings: Settings) -> Steps:
    has_prefix = settings["add_prefix_space"] is not False
    scheme = "never" if not has_prefix else "always" if settings["legacy"] else "first"
    return [], [metaspace(scheme, splits=False)], decoders(has_prefix)


def gemma(settings: Settings) -> Steps:
    return [replacing(" ", SPACE)], [], decoders(has_prefix=False)


def wav2vec2(settings: Settings) -> Steps:
    """Its `do_lower_case` turns text to capitals, for which tokenizers has no step."""
    delimiter, letters = settings["word_delimiter_token"], map(chr, range(0x10000) if settings["do_lower_case"] else ())
    changed = (letter for letter in letters if letter.upper() != letter)
    capitals = [
        replacing(letter, letter.upper())
        for letter in changed
        if len(letter.upper()) > 1 or letter in settings["vocab"] or letter.upper() in settings["vocab"]
    ]
    return [*capitals, replacing(" ", delimiter)], [], [replacing(delimiter, " "), *_named("Fuse")]


def metaspace(scheme: str, *, splits: bool) -> Step:
    return {"type": "Metaspace", "replacement": SPACE, "prepend_scheme": scheme, "split": splits}


def settings_shown_by(spec: specs.Spec) -> dict[str, Any]:
    """The settings that a `tokenizer.json` was evidently made with."""
    found = {step["type"]: step for part in ("normalizer", "pre_tokenizer") for step in specs.steps(spec.get(part))}
    normalizer, spaces = found.get("BertNormalizer", {}), found.get("Metaspace", found.get("ByteLevel", {}))
    has_prefix = bool(spaces) and spaces.get("add_prefix_space", spaces.get("prepend_scheme") != "never")
    return {
        "add_prefix_space": has_prefix or "Prepend" in found,
        "do_lower_case": normalizer.get("lowercase", "Lowercase" in found),
        "keep_accents": "StripAccents" not in found,
        "strip_accents": normalizer.get("strip_accents"),
        "tokenize_chinese_chars": normalizer.get("handle_chinese_chars"),
    }


def _byte_level(settings: Settings, *, use_regex: bool) -> Step:
    return specs.BYTE_LEVEL | {"add_prefix_space": bool(settings.get("add_prefix_space")), "use_regex": use_regex}


def _named(*types: str) -> list[Step]:
    return [{"type": name} for name in types]
