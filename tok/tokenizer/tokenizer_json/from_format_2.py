"""Rewriting a file that tokenizers 1.x saved, in format 2.0, so that tokenizers 0.23 reads it too."""

from tok.pretokens import regex_checks
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.building import BYTE_LEVEL, split_step
from tok.tokenizer.tokenizer_json.spec import Spec, Step

_ADDED_TOKEN_KEYS = ("id", "content", *specs.ADDED_FLAGS)


def as_format_1(spec: Spec) -> Spec:
    """Return a plain byte-level BPE in format 1.0. Any other file keeps its format."""
    if spec.get("version") != "2.0":
        return spec
    spec = _with_added_ids_assigned(spec)
    splits = list(specs.steps(spec.get("pre_tokenizer")))
    if not _fits_format_1(spec, splits):
        return spec
    return {
        "version": "1.0",
        **{key: spec.get(key) for key in ("truncation", "padding", "normalizer", "post_processor")},
        "added_tokens": [{key: token[key] for key in _ADDED_TOKEN_KEYS} for token in spec["added_tokens"]],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*map(_split_in_format_1, splits), BYTE_LEVEL]},
        "decoder": BYTE_LEVEL if specs.decoder_only_joins(spec) else spec["decoder"],
        "model": {key: value for key, value in spec["model"].items() if key != "byte_level"},
    }


def _with_added_ids_assigned(spec: Spec) -> Spec:
    """Number the added tokens as tokenizers 1.x does when it compiles. After `add_tokens` it saves only their order."""
    vocab = specs.model_vocab(spec)
    outside = [token["content"] for token in spec["added_tokens"] if token["content"] not in vocab]
    ids = vocab | {name: token_id for token_id, name in enumerate(outside, len(vocab))}
    return spec | {"added_tokens": [token | {"id": ids[token["content"]]} for token in spec["added_tokens"]]}


def _fits_format_1(spec: Spec, splits: list[Step]) -> bool:
    if spec.get("piece_normalizer") or spec.get("post_processor") or not spec["model"].get("byte_level"):
        return False
    if any(token.get("control") for token in spec["added_tokens"]):
        return False
    for split in splits:
        if "Regex" not in split.get("pattern", ()):
            return False
        regex = _regex_of(split)
        if regex.get("syntax", "oniguruma") != "oniguruma" and regex_checks.unportable(regex["pattern"]):
            return False
    return True


def _split_in_format_1(split: Step) -> Step:
    words = split.get("behavior", "Isolated").split("_")
    behavior = "".join(word[0].upper() + word[1:] for word in words)
    return split_step(_regex_of(split)["pattern"], behavior, invert=split.get("invert", False))


def _regex_of(split: Step) -> dict[str, str]:
    """Return a step's expression under "pattern". Format 2.0 writes it either alone or with its "syntax"."""
    regex = split["pattern"]["Regex"]
    return regex if isinstance(regex, dict) else {"pattern": regex}
