"""Building the content of a `tokenizer.json`, and its steps. Tok writes format 1.0, which every library opens."""

import base64
from collections.abc import Container, Mapping, Sequence
from typing import Any, AnyStr

from tok.base.errors import TokError
from tok.tokenizer.tokenizer_json.alphabet import BYTE_ORDER, SPACE_MARK, bytes_to_token
from tok.tokenizer.tokenizer_json.spec import ADDED_FLAGS, Spec, Step, check_ids

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
WORDPIECE_DECODER = {"type": "WordPiece", "prefix": "##", "cleanup": True}


# Whole files


def assemble(model: Spec, normalizers: list[Step], pre_tokenizers: list[Step], decoders: list[Step]) -> Spec:
    """Return a file with this model and these steps, and no added tokens."""
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "post_processor": None,
        "added_tokens": [],
        "normalizer": sequence("normalizers", normalizers),
        "pre_tokenizer": sequence("pretokenizers", pre_tokenizers),
        "decoder": sequence("decoders", decoders),
        "model": model,
    }


def byte_level_spec(
    vocab: Mapping[str, int],
    merges: Sequence[Sequence[str]],
    pattern: str,
    special_tokens: Mapping[str, int],
    *,
    ignore_merges: bool = False,
) -> Spec:
    """Return a byte-level BPE that splits text by one pattern."""
    tokens_by_id = {token_id: token for token, token_id in vocab.items()}
    for token, token_id in special_tokens.items():
        if vocab.get(token, token_id) != token_id:
            raise TokError(
                f"The special token {token!r} is spelled like an ordinary token, and a tokenizer.json cannot give "
                f"the two distinct ids. Choose another name, such as <|{token}|>."
            )
        owner = tokens_by_id.setdefault(token_id, token)
        if owner != token:
            raise TokError(f"The special token {token!r} cannot have id {token_id}: {owner!r} has it.")
    check_ids(list(tokens_by_id))
    in_order = sorted(special_tokens, key=special_tokens.__getitem__)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [added_token(token, special_tokens[token]) for token in in_order],
        "normalizer": None,
        "pre_tokenizer": splitting_by(pattern),
        "post_processor": None,
        "decoder": BYTE_LEVEL,
        "model": {
            "type": "BPE",
            "ignore_merges": ignore_merges,
            # This lists the special tokens too, since libraries ignore the id of an added token that the model lacks.
            "vocab": {tokens_by_id[token_id]: token_id for token_id in sorted(tokens_by_id)},
            "merges": list(merges),
        },
    }


def blank_spec(pattern: str, special_tokens: Sequence[str], other_added_tokens: Sequence[str] = ()) -> Spec:
    """Return a byte-level BPE with the special tokens, the other added tokens, then the 256 bytes, and no merges."""
    added_ids = {token: token_id for token_id, token in enumerate([*special_tokens, *other_added_tokens])}
    byte_ids = {token: token_id for token_id, token in enumerate(bytes_to_token(BYTE_ORDER), len(added_ids))}
    return with_tokens_not_special(byte_level_spec(byte_ids, [], pattern, added_ids), other_added_tokens)


def with_tokens_not_special(spec: Spec, names: Container[str]) -> Spec:
    """Make some of the special tokens plain added tokens, which are matched in any text and kept in decoding."""
    entries = [entry | {"special": False} if entry["content"] in names else entry for entry in spec["added_tokens"]]
    return spec | {"added_tokens": entries}


# Tokens and merges


def added_token(content: str, token_id: int, *, special: bool = True) -> dict[str, Any]:
    """Return an entry for `added_tokens` that matches its text exactly."""
    return {"id": token_id, "content": content, **dict.fromkeys(ADDED_FLAGS, False), "special": special}


def merges_that_build(token: AnyStr, vocab: Container[AnyStr]) -> list[tuple[AnyStr, AnyStr]]:
    """Return every pair of tokens that joins into this one. SentencePiece and tiktoken merge any such pair."""
    return [(token[:at], token[at:]) for at in range(1, len(token)) if token[:at] in vocab and token[at:] in vocab]


# Normalizers, pre-tokenizers and decoders


def sequence(key: str, steps: list[Step]) -> Step | None:
    """Join steps into one component. A Sequence lists them under `key`, and is needed only for two or more."""
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None


def splitting_by(*expressions: str) -> Step:
    """Return a byte-level pre-tokenizer that splits by each expression in turn."""
    splits = [split_step(expression, "Isolated") for expression in expressions]
    return {"type": "Sequence", "pretokenizers": [*splits, BYTE_LEVEL]}


def split_step(expression: str, behavior: str, *, invert: bool = False) -> Step:
    return {"type": "Split", "pattern": {"Regex": expression}, "behavior": behavior, "invert": invert}


def replace_step(old: str, new: str, *, regex: bool = False) -> Step:
    return {"type": "Replace", "pattern": {"Regex" if regex else "String": old}, "content": new}


def metaspace_step(prepend_scheme: str, *, split: bool) -> Step:
    return {"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": prepend_scheme, "split": split}


def precompiled_steps(charsmap: bytes) -> list[Step]:
    """Return the normalizer that applies a SentencePiece model's compiled rules, if it has any."""
    if not charsmap:
        return []
    return [{"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}]


def sentencepiece_decoders(*, strip_prefix: bool) -> list[Step]:
    """Return the steps that decode as SentencePiece does. `strip_prefix` removes the space that encoding put first."""
    decoders: list[Step] = [replace_step(SPACE_MARK, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if strip_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return decoders


# Post-processors


def wrapping_processor(bos: str, bos_id: int, eos: str, eos_id: int) -> Step:
    """Return the post-processor by which other libraries put BOS and EOS around each text."""
    return template_processor("bos A eos", "bos A eos bos B eos", {"bos": (bos, bos_id), "eos": (eos, eos_id)})


def template_processor(single: str, pair: str, tokens: Mapping[str, tuple[str, int]]) -> Step:
    """Return a post-processor with a template for one text and a template for a pair.

    Each word of a template is a text, A or B, or else a key of `tokens`, which gives a token and its id.
    """
    first_text_length = len(single.split())

    def items(template: str) -> list[dict[str, Any]]:
        found = []
        for position, word in enumerate(template.split()):
            type_id = 0 if position < first_text_length else 1
            if word in tokens:
                found.append({"SpecialToken": {"id": tokens[word][0], "type_id": type_id}})
            else:
                found.append({"Sequence": {"id": word, "type_id": type_id}})
        return found

    special_tokens = {name: {"id": name, "ids": [token_id], "tokens": [name]} for name, token_id in tokens.values()}
    return {
        "type": "TemplateProcessing",
        "single": items(single),
        "pair": items(pair),
        "special_tokens": special_tokens,
    }
