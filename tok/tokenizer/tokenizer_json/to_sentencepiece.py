"""Reading a `tokenizer.json` as the pieces of a SentencePiece model. This is the reverse of `from_sentencepiece`."""

import base64

from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS
from tok.tokenizer.tokenizer_json.from_sentencepiece import BYTE, CONTROL, NORMAL, UNKNOWN, USER_DEFINED, ScoredPieces
from tok.tokenizer.tokenizer_json.spec import Spec, Step


def pieces_from_spec(spec: Spec, tokens: list[str], unknown_id: int) -> ScoredPieces:
    """Return the nearest model to a BPE or a Unigram over characters. Its ids can differ, so callers compare them."""
    is_bpe = specs.model_type(spec) == "BPE"
    steps = [*specs.steps(spec.get("normalizer")), *specs.steps(spec.get("pre_tokenizer"))]
    types = _types(spec, tokens, unknown_id)
    charsmap = next((step["precompiled_charsmap"] for step in steps if step["type"] == "Precompiled"), "")
    return ScoredPieces(
        pieces=[token.replace(" ", SPACE_MARK) for token in tokens],
        scores=_bpe_scores(spec, tokens, types) if is_bpe else _unigram_scores(spec, tokens),
        types=types,
        is_bpe=is_bpe,
        add_dummy_prefix=any(map(_adds_prefix, steps)),
        remove_extra_whitespaces=any(map(_joins_spaces, steps)),
        charsmap=base64.b64decode(charsmap or ""),
    )


def _types(spec: Spec, tokens: list[str], unknown_id: int) -> list[int]:
    named = dict.fromkeys(BYTE_TOKENS, BYTE) if spec["model"].get("byte_fallback") else {}
    named |= {entry["content"]: CONTROL if entry["special"] else USER_DEFINED for entry in spec["added_tokens"]}
    named[tokens[unknown_id]] = UNKNOWN
    return [named.get(token, NORMAL) for token in tokens]


def _unigram_scores(spec: Spec, tokens: list[str]) -> list[float]:
    """Keep the scores of byte and special tokens too.

    SentencePiece ignores them. But transformers finds these tokens in text, and at a score of 0 would read <0x41> as A.
    """
    scores = dict(spec["model"]["vocab"])
    lowest = min(scores.values()) - 1
    return [scores.get(token, lowest) for token in tokens]


def _bpe_scores(spec: Spec, tokens: list[str], types: list[int]) -> list[float]:
    """Score each token by its first merge, since SentencePiece joins the pair whose token scores highest."""
    in_order = dict.fromkeys(left + right for left, right in specs.merge_pairs(spec))
    ranks = {token: rank for rank, token in enumerate(in_order)}
    return [
        float(-ranks.get(token, len(ranks))) if kind == NORMAL else 0.0
        for token, kind in zip(tokens, types, strict=True)
    ]


def _adds_prefix(step: Step) -> bool:
    if step["type"] == "Metaspace":
        return step.get("prepend_scheme") != "never" and step.get("add_prefix_space", True)
    return step["type"] == "Prepend"


def _joins_spaces(step: Step) -> bool:
    return step["type"] == "WhitespaceSplit" or step.get("pattern") == {"Regex": " {2,}"}
