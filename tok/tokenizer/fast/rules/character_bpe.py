"""Which BPEs over characters, such as Llama 2's, the fast path can serve, as a `tokenizer.json` or a `.model` file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import any_bpe, any_file
from tok.tokenizer.fast.spec import AddedToken, CharacterBpe, FastPathSpec, MatchKind, Prefix
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.building import (
    merges_that_build,
    metaspace_step,
    replace_step,
    sentencepiece_decoders,
)
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS
from tok.tokenizer.tokenizer_json.from_sentencepiece import BYTE, NORMAL, UNUSED, USER_DEFINED

_DECODES_AS_A_BYTE = re.compile("<0x..>")
_PREPEND = {"type": "Prepend", "prepend": SPACE_MARK}
MARK_SPACES = replace_step(" ", SPACE_MARK)
# Each row has the normalizer's steps, the pre-tokenizer's steps, and the prefix space that they amount to.
_KNOWN_STEPS: tuple[tuple[list[Any], list[Any], Prefix], ...] = (
    ([_PREPEND, MARK_SPACES], [], Prefix.ALWAYS),
    ([MARK_SPACES], [], Prefix.NEVER),
    ([], [metaspace_step("always", split=False)], Prefix.UNLESS_THERE),
    ([], [metaspace_step("first", split=False)], Prefix.UNLESS_THERE),
    ([], [metaspace_step("never", split=False)], Prefix.NEVER),
)
_KNOWN_NORMALIZER_FIELDS = ("name", "add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")
_DOES_MORE = "it does more to text than mark its spaces and merge."
_NO_FALLBACK = "it does not fall back on all 256 bytes."


def spec_of_json(backend: TokenizersBackend) -> FastPathSpec | str:
    """Return how the fast path encodes with a `tokenizer.json`, or the reason why it cannot."""
    model = backend.spec["model"]
    composes, normalizers = any_file.after_nfc(backend)
    prefix = _prefix_of(normalizers, list(specs.steps(backend.spec.get("pre_tokenizer"))))
    decoders = list(specs.steps(backend.spec.get("decoder")))
    strips_space = decoders == sentencepiece_decoders(strip_prefix=True)
    is_known_decoder = strips_space or decoders == sentencepiece_decoders(strip_prefix=False)
    if not (model.get("byte_fallback") and all(token in model["vocab"] for token in BYTE_TOKENS)):
        return _NO_FALLBACK
    if prefix is None or not is_known_decoder or model.get("ignore_merges"):
        return _DOES_MORE
    if problem := next(any_bpe.problems_with_bpe(backend), None):
        return problem
    tokens = {
        token: token_id
        for token, token_id in model["vocab"].items()
        if token not in backend.added_tokens and not _DECODES_AS_A_BYTE.fullmatch(token)
    }
    merges = backend.bpe.merges
    if not np.isin(merges, list(tokens.values())).all():
        return "some of its merges join or build bytes or added tokens."
    if problem := next(_problems_with_tokens(tokens, list(backend.added_tokens)), None):
        return problem

    byte_ids = [model["vocab"][token] for token in BYTE_TOKENS]
    return FastPathSpec(
        CharacterBpe(tokens, byte_ids, partial(_ranked_in_order, merges)),
        # Prefixes and decoders vary in how they treat the text around an added token, so the library takes such texts.
        added_tokens=any_file.added_tokens_of(backend, all_unusual=True),
        unusual=[SPACE_MARK.encode()],
        composes=composes,
        prefix=prefix,
        strips_space=strips_space,
    )


def spec_of_sentencepiece(backend: SentencePieceBackend) -> FastPathSpec | str:
    """Return how the fast path encodes with a SentencePiece model, or the reason why it cannot."""
    model = model_proto(backend.data)
    trainer = model.trainer_spec
    if trainer.model_type != trainer.BPE:
        return "it is a SentencePiece model file, and not a BPE."
    by_type: dict[int, dict[str, int]] = defaultdict(dict)
    for token_id, piece in enumerate(model.pieces):
        by_type[piece.type][piece.piece] = token_id
    tokens = by_type[NORMAL]
    if not (trainer.byte_fallback and by_type[BYTE].keys() == set(BYTE_TOKENS)):
        return _NO_FALLBACK
    if not _only_marks_spaces(model):
        return _DOES_MORE
    if by_type[UNUSED] or not tokens.keys() >= set("".join(tokens)):
        return "some of its tokens are unused, or hold a character that is no token."
    if problem := next(_problems_with_tokens(tokens, [*backend.special_tokens, *by_type[USER_DEFINED]]), None):
        return problem

    byte_ids = [by_type[BYTE][token] for token in BYTE_TOKENS]
    scores = np.array([piece.score for piece in model.pieces])
    adds_space = model.normalizer_spec.add_dummy_prefix
    return FastPathSpec(
        CharacterBpe(tokens, byte_ids, partial(_ranked_by_score, tokens, scores)),
        added_tokens=[
            AddedToken(token, token_id, MatchKind.RAW, True) for token, token_id in backend.special_tokens.items()
        ],
        unusual=[text.encode() for text in (SPACE_MARK, *by_type[USER_DEFINED])],
        prefix=Prefix.ALWAYS if adds_space else Prefix.NEVER,
        strips_space=adds_space,
    )


def _prefix_of(normalizers: list[specs.Step], pre_tokenizers: list[specs.Step]) -> Prefix | None:
    """Return when the file's steps put a space before a text, or None if they are not known steps."""
    for known_normalizers, known_pre_tokenizers, prefix in _KNOWN_STEPS:
        if normalizers == known_normalizers and pre_tokenizers == known_pre_tokenizers:
            return prefix
    return None


def _only_marks_spaces(model: Any) -> bool:
    normalizer = model.normalizer_spec
    for field, value in (*normalizer.ListFields(), *model.denormalizer_spec.ListFields()):
        if value and field.name not in _KNOWN_NORMALIZER_FIELDS:
            return False
    keeps_spaces = normalizer.escape_whitespaces and not normalizer.remove_extra_whitespaces
    return bool(keeps_spaces and not model.trainer_spec.treat_whitespace_as_suffix)


def _problems_with_tokens(tokens: dict[str, int], added_tokens: list[str]) -> Iterator[str]:
    if SPACE_MARK not in tokens or " " in "".join(tokens):
        yield f"it does not spell every space as {SPACE_MARK}."
    yield from any_file.problems_with_lengths(added_tokens)
    for token in added_tokens:
        if len(token) == 1 or " " in token or SPACE_MARK in token:
            yield f"some added tokens also stand for other text, for example {token!r}."


def _ranked_in_order(merges: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.column_stack([merges, np.arange(len(merges), dtype=np.int32)])


def _ranked_by_score(tokens: dict[str, int], scores: NDArray[np.float64]) -> NDArray[np.int32]:
    """Return SentencePiece's merges. It joins any two neighbours that make a token, the best score first."""
    rows = [
        (tokens[left], tokens[right], token_id)
        for token, token_id in tokens.items()
        for left, right in merges_that_build(token, tokens)
    ]
    merges = np.array(rows, np.int32).reshape(-1, 3)
    _, ranks = np.unique(-scores[merges[:, 2]], return_inverse=True)
    return np.column_stack([merges, ranks]).astype(np.int32)
