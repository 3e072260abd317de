"""Which BPEs over characters, such as Llama 2's, the compiled path can run. As in `abilities`, only what is listed."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import byte_level_bpe as capabilities
from tok.tokenizer.fast.spec import Added, CharacterBpe, FastPathSpec, Prefix, Role
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK

_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_READ_AS_A_BYTE = re.compile("<0x..>")
_PREPEND = {"type": "Prepend", "prepend": SPACE_MARK}
_MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}
_METASPACE = {"type": "Metaspace", "replacement": SPACE_MARK, "split": False}
# The normalizer's steps, the pre-tokenizer's, and what they come to.
_PREPARATIONS: tuple[tuple[list[Any], list[Any], Prefix], ...] = (
    ([_PREPEND, _MARK_SPACES], [], Prefix.ALWAYS),
    ([_MARK_SPACES], [], Prefix.NEVER),
    ([], [{**_METASPACE, "prepend_scheme": "always"}], Prefix.UNLESS_THERE),
    ([], [{**_METASPACE, "prepend_scheme": "first"}], Prefix.UNLESS_THERE),
    ([], [{**_METASPACE, "prepend_scheme": "never"}], Prefix.NEVER),
)
_DECODER = [
    {"type": "Replace", "pattern": {"String": SPACE_MARK}, "content": " "},
    {"type": "ByteFallback"},
    {"type": "Fuse"},
]
_STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
_NORMALIZER_FIELDS = ("name", "add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")
_DOES_MORE = "it does more to text than mark its spaces and merge."
_NO_FALLBACK = "it does not fall back on all 256 bytes."


def json_outline(backend: TokenizersBackend) -> FastPathSpec | str:
    spec, model = backend.spec, backend.spec["model"]
    *preparation, decoder = (list(specs.steps(spec.get(key))) for key in ("normalizer", "pre_tokenizer", "decoder"))
    prefix = next((prefix for *steps, prefix in _PREPARATIONS if steps == preparation), None)
    if not (model.get("byte_fallback") and all(byte in model["vocab"] for byte in _BYTES)):
        return _NO_FALLBACK
    if prefix is None or decoder not in (_DECODER, [*_DECODER, _STRIP]) or model.get("ignore_merges"):
        return _DOES_MORE
    if reason := next(capabilities.against_any_bpe(backend), None):
        return reason
    byte_ids = [model["vocab"][byte] for byte in _BYTES]
    tokens = {
        token: token_id
        for token, token_id in model["vocab"].items()
        if token not in backend.added_tokens and not _READ_AS_A_BYTE.fullmatch(token)
    }
    merges = backend.bpe.merges
    if not np.isin(merges, list(tokens.values())).all():
        return "some of its merges join or build bytes or added tokens."
    ranked = np.column_stack([merges, np.arange(len(merges), dtype=np.int32)])
    # How a prefix and a decoder treat the text around an added token varies, so such texts are left to the library.
    added = capabilities.added_tokens(backend, are_unusual=True)
    outline = FastPathSpec(CharacterBpe(tokens, byte_ids, lambda: ranked), added, [SPACE_MARK.encode()], prefix=prefix)
    marked = [token.content for token in added]
    return next(_against_characters(tokens, marked), outline._replace(strips_space=_STRIP in decoder))


def sentencepiece_outline(data: bytes, specials: dict[str, int]) -> FastPathSpec | str:
    from sentencepiece import sentencepiece_model_pb2

    schema: Any = sentencepiece_model_pb2
    model, kinds = schema.ModelProto.FromString(data), schema.ModelProto.SentencePiece
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    by_kind: dict[int, dict[str, int]] = {kind: {} for kind in kinds.Type.values()}
    for token_id, piece in enumerate(model.pieces):
        by_kind[piece.type][piece.piece] = token_id
    tokens, own_symbols = by_kind[kinds.NORMAL], by_kind[kinds.USER_DEFINED]
    if trainer.model_type != trainer.BPE:
        return capabilities.NOT_A_BPE
    if not (trainer.byte_fallback and by_kind[kinds.BYTE].keys() == set(_BYTES)):
        return _NO_FALLBACK
    unlisted = [
        field.name
        for field, value in (*normalizer.ListFields(), *model.denormalizer_spec.ListFields())
        if value and field.name not in _NORMALIZER_FIELDS
    ]
    keeps_spaces = normalizer.escape_whitespaces and not normalizer.remove_extra_whitespaces
    if unlisted or not keeps_spaces or trainer.treat_whitespace_as_suffix:
        return _DOES_MORE
    if by_kind[kinds.UNUSED] or not tokens.keys() >= set("".join(tokens)):
        return "some of its tokens are unused, or hold a character that is no token."
    scores = np.array([piece.score for piece in model.pieces])
    outline = FastPathSpec(
        CharacterBpe(tokens, [by_kind[kinds.BYTE][byte] for byte in _BYTES], partial(_by_score, tokens, scores)),
        [Added(content, token_id, Role.RAW, True) for content, token_id in specials.items()],
        [string.encode() for string in (SPACE_MARK, *own_symbols)],
        prefix=Prefix.ALWAYS if normalizer.add_dummy_prefix else Prefix.NEVER,
        strips_space=normalizer.add_dummy_prefix,
    )
    return next(_against_characters(tokens, [*specials, *own_symbols]), outline)


def _against_characters(tokens: dict[str, int], added: list[str]) -> Iterator[str]:
    if SPACE_MARK not in tokens or " " in "".join(tokens):
        yield f"it does not spell every space as {SPACE_MARK}."
    yield from capabilities.against_finding(added)
    for content in added:
        if len(content) == 1 or " " in content or SPACE_MARK in content:
            yield f"some added tokens also stand for other text, for example {content!r}."


def _by_score(tokens: dict[str, int], scores: NDArray[np.float64]) -> NDArray[np.int32]:
    """SentencePiece joins any two neighbours that spell a token: the best score first, and of those the leftmost."""
    found = [
        (tokens[token[:cut]], tokens[token[cut:]], token_id)
        for token, token_id in tokens.items()
        for cut in range(1, len(token))
        if token[:cut] in tokens and token[cut:] in tokens
    ]
    merges = np.array(found, np.int32).reshape(-1, 3)
    return np.column_stack([merges, np.unique(-scores[merges[:, 2]], return_inverse=True)[1]]).astype(np.int32)
