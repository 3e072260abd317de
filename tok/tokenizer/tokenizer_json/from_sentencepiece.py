"""Building a `tokenizer.json` from a SentencePiece model. "Piece" is that library's word for a token."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.spec import Spec, Step

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # the types, as SentencePiece and GGUF number them


@dataclass(frozen=True)
class ScoredPieces:
    """The parts of a SentencePiece model that decide its ids. The three lists are by id."""

    pieces: Sequence[str]
    scores: Sequence[float]
    types: Sequence[int]
    is_bpe: bool  # Otherwise it is a Unigram.
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = False
    charsmap: bytes = b""  # the normalizer's compiled rules

    def of_type(self, *types: int) -> dict[str, int]:
        """Return the pieces of these types, with their ids."""
        return {piece: token_id for token_id, piece in enumerate(self.pieces) if self.types[token_id] in types}


def spec_from_pieces(model: ScoredPieces) -> Spec:
    """Return a file that should encode as SentencePiece does. The libraries can differ, so callers compare them."""
    decoders = building.sentencepiece_decoders(strip_prefix=model.add_dummy_prefix)
    spec = building.assemble(_model(model), _normalizers(model), _pre_tokenizers(model), decoders)
    special_tokens = model.of_type(UNKNOWN, CONTROL)
    return spec | {"added_tokens": [building.added_token(*entry) for entry in special_tokens.items()]}


def _model(model: ScoredPieces) -> Spec:
    unknown_token, unknown_id = next(iter(model.of_type(UNKNOWN).items()), (None, None))
    byte_fallback = BYTE in model.types
    if not model.is_bpe:
        vocab = [list(entry) for entry in zip(model.pieces, model.scores, strict=True)]
        return {"type": "Unigram", "unk_id": unknown_id, "vocab": vocab, "byte_fallback": byte_fallback}
    normal = model.of_type(NORMAL)
    best_first = sorted(normal, key=lambda piece: -model.scores[normal[piece]])
    return {
        "type": "BPE",
        "unk_token": unknown_token,
        "fuse_unk": True,
        "ignore_merges": USER_DEFINED in model.types,
        "vocab": {piece: token_id for token_id, piece in enumerate(model.pieces)},
        "merges": [merge for piece in best_first for merge in building.merges_that_build(piece, normal)],
        "byte_fallback": byte_fallback,
    }


def _normalizers(model: ScoredPieces) -> list[Step]:
    normalizers = building.precompiled_steps(model.charsmap)
    if model.remove_extra_whitespaces:
        normalizers.append(building.replace_step(rf"\A +|[ {SPACE_MARK}]+\z", "", regex=True))
        normalizers.append(building.replace_step(" {2,}", " ", regex=True))
    if model.add_dummy_prefix:
        normalizers.append({"type": "Prepend", "prepend": SPACE_MARK})
    normalizers.append(building.replace_step(" ", SPACE_MARK))
    return normalizers


def _pre_tokenizers(model: ScoredPieces) -> list[Step]:
    splits = []
    user_defined = sorted(model.of_type(USER_DEFINED), key=len, reverse=True)
    if user_defined:
        splits.append(building.split_step("|".join(map(_escaped, user_defined)), "Isolated"))
    looks_up_pieces = user_defined or not model.is_bpe
    if looks_up_pieces and (cuts := sorted(set(_cuts_in_reserved_pieces(model)))):
        splits.append(building.split_step("|".join(cuts), "MergedWithPrevious"))
    return splits


def _cuts_in_reserved_pieces(model: ScoredPieces) -> Iterator[str]:
    """Yield expressions that keep tokenizers from finding pieces such as `</s>` or `<0x41>` in text.

    Each cuts between two characters that no ordinary piece joins, so it changes nothing else.
    """
    ordinary = model.of_type(NORMAL, USER_DEFINED)
    joined = {pair for piece in ordinary for pair in pairwise(piece)}
    byte_fallback = BYTE in model.types
    for piece in model.of_type(UNKNOWN, CONTROL, UNUSED, BYTE):
        for left, right in pairwise(piece):
            # Two unknown characters in a row make one token, so they must stay together.
            are_both_unknown = not (byte_fallback or left in ordinary or right in ordinary)
            if (left, right) not in joined and not are_both_unknown:
                yield f"{_escaped(left)}(?={_escaped(right)})"
                break


def _escaped(text: str) -> str:
    """Escape a text for any regex engine. `re.escape` also escapes spaces and line ends, which some refuse."""
    return "".join(f"\\{character}" if character in r"\.+*?()|[]{}^$" else character for character in text)
