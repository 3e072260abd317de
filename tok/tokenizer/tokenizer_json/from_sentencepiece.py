"""SentencePiece's pieces and scores as the content of a `tokenizer.json`."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tok.tokenizer.tokenizer_json import spec as specs

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # as SentencePiece and GGUF number them
SPACE = "▁"

Step = dict[str, Any]


@dataclass(frozen=True)
class ScoredPieces:
    pieces: Sequence[str]
    scores: Sequence[float]
    types: Sequence[int]
    is_bpe: bool  # else Unigram
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = False
    charsmap: bytes = b""  # its compiled normalizer

    def of_type(self, *types: int) -> dict[str, int]:
        return {piece: i for i, piece in enumerate(self.pieces) if self.types[i] in types}


def spec_of(model: ScoredPieces) -> specs.Spec:
    """Meant to encode as SentencePiece does. The two libraries can differ in corners, so callers compare them."""
    normal, whole = model.of_type(NORMAL), sorted(model.of_type(USER_DEFINED), key=len, reverse=True)
    unknown, has_bytes = next(iter(model.of_type(UNKNOWN).items()), (None, None)), BYTE in model.types
    normalizers = precompiled(model.charsmap)
    if model.remove_extra_whitespaces:
        normalizers += [replacing({"Regex": rf"\A +|[ {SPACE}]+\z"}, ""), replacing({"Regex": " {2,}"}, " ")]
    normalizers += [{"type": "Prepend", "prepend": SPACE}] * model.add_dummy_prefix + [replacing(" ", SPACE)]
    splits = [split("|".join(map(_escaped, whole)), "Isolated")] if whole else []
    if (whole or not model.is_bpe) and (cuts := "|".join(sorted(set(_cuts(model))))):
        splits.append(split(cuts, "MergedWithPrevious"))
    if model.is_bpe:
        by_score = sorted(normal, key=lambda piece: -model.scores[normal[piece]])
        core: specs.Spec = {
            "type": "BPE",
            "unk_token": unknown[0],
            "fuse_unk": True,
            "ignore_merges": bool(whole),
            "vocab": {piece: i for i, piece in enumerate(model.pieces)},
            "merges": [pair for piece in by_score for pair in halves(piece, normal)],
        }
    else:
        vocab = [list(entry) for entry in zip(model.pieces, model.scores, strict=True)]
        core = {"type": "Unigram", "unk_id": unknown[1], "vocab": vocab}
    spec = specs.assembled(core | {"byte_fallback": has_bytes}, normalizers, splits, decoders(model.add_dummy_prefix))
    return spec | {"added_tokens": [specs.added_token(*entry) for entry in model.of_type(UNKNOWN, CONTROL).items()]}


def halves(piece: str, vocab: dict[str, int]) -> list[list[str]]:
    """Every merge that spells a piece."""
    return [[piece[:at], piece[at:]] for at in range(1, len(piece)) if piece[:at] in vocab and piece[at:] in vocab]


def precompiled(charsmap: bytes) -> list[Step]:
    return [{"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}] if charsmap else []


def replacing(pattern: str | dict[str, str], content: str) -> Step:
    found = {"String": pattern} if isinstance(pattern, str) else pattern
    return {"type": "Replace", "pattern": found, "content": content}


def split(expression: str, behavior: str, *, invert: bool = False) -> Step:
    return {"type": "Split", "pattern": {"Regex": expression}, "behavior": behavior, "invert": invert}


def decoders(has_prefix: bool) -> list[Step]:
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    return [replacing(SPACE, " "), {"type": "ByteFallback"}, {"type": "Fuse"}, *[strip] * has_prefix]


def _cuts(model: ScoredPieces) -> Iterator[str]:
    """tokenizers would find `</s>` or `<0x41>` in text. A cut between two characters that no piece joins stops it."""
    ordinary = model.of_type(NORMAL, USER_DEFINED)
    joined = {pair for piece in ordinary for pair in pairwise(piece)}
    for piece in model.of_type(UNKNOWN, CONTROL, UNUSED, BYTE):
        for left, right in pairwise(piece):
            # Unknown neighbours make one token, so they stay together.
            if (left, right) not in joined and (BYTE in model.types or left in ordinary or right in ordinary):
                yield f"{_escaped(left)}(?={_escaped(right)})"
                break


def _escaped(text: str) -> str:
    """`re.escape` also marks spaces and line ends, which not every engine accepts."""
    return "".join(f"\\{character}" if character in r"\.+*?()|[]{}^$" else character for character in text)
