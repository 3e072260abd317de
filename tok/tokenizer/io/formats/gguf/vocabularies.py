"""Each kind of vocabulary that GGUF metadata holds, as the tokenizer that it was converted from."""

import re
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tok.base import progress
from tok.base.errors import TokError, excerpt, listed
from tok.base.messages import opt
from tok.pretokens import patterns
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.formats.gguf import pretokenizers
from tok.tokenizer.io.gguf_metadata import Metadata
from tok.tokenizer.tokenizer_json import from_sentencepiece as scored_pieces
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.from_sentencepiece import (
    BYTE,
    CONTROL,
    NORMAL,
    SPACE,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    ScoredPieces,
)

PREFIX = "tokenizer.ggml."
BYTE_LEVEL = "gpt2"
_ADDED = (UNKNOWN, CONTROL, USER_DEFINED)
_NOT_STRIPPING = ("<unk>", "<s>", "<|endoftext|>")  # Phi-3's other added tokens take the spaces after them
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


class Vocabulary:
    def __init__(self, metadata: Metadata) -> None:
        self.metadata = metadata
        self.model, self.tokens = self.get("model"), self.get("tokens")
        if not self.tokens:
            raise TokError("It holds no vocabulary. Give the model's main file, or the first of its parts.")
        specs.check_ids([len(self.tokens) - 1])
        self.types = self.get("token_type", [NORMAL] * len(self.tokens))
        if not isinstance(self.tokens, list) or len(self.types) != len(self.tokens):
            raise TokError("It is damaged: it does not list one type for each token.")

    def get(self, key: str, default: Any = None) -> Any:
        return self.metadata.get(PREFIX + key, default)

    def token(self, role: str, default: int | None = None) -> int | None:
        token_id = self.get(f"{role}_token_id", default)
        return token_id if token_id in range(len(self.tokens)) else None

    @property
    def needs_pattern(self) -> bool:
        return self.model == BYTE_LEVEL and self.get("pre") not in pretokenizers.BY_NAME

    def backend(self, pattern: str | None = None) -> Backend:
        if self.model == BYTE_LEVEL:
            return _byte_level(self, pattern)
        if self.model not in _OTHERS:
            kinds = listed([BYTE_LEVEL, *_OTHERS])
            raise TokError(f"Its vocabulary is of the kind {self.model!r}, and Tok reads {kinds}.")
        if pattern:
            raise TokError(f"{opt('pattern')} is for a byte-level BPE, which it is not.")
        return _OTHERS[self.model](self)


def filler(token_id: int) -> str:
    """What stands for an id that has no token."""
    return f"[PAD{token_id}]"


def _byte_level(found: Vocabulary, pattern: str | None) -> TokenizersBackend:
    if found.needs_pattern and not pattern:
        name = found.get("pre")
        cause = f"Tok does not know its pre-tokenizer, {name!r}" if name else "It does not name its pre-tokenizer"
        raise TokError(
            f"{cause}, and a guess would give wrong ids. Convert it, or add it in the app, "
            f"with {opt('pattern')} ({listed(patterns.NAMED)} or a regular expression)."
        )
    known = pretokenizers.BY_NAME.get(found.get("pre"))
    splits = known.patterns if known and not pattern else (patterns.resolve(pattern or ""),)
    return _json(
        found,
        found.tokens,
        {"type": "BPE", "ignore_merges": bool(known and known.ignore_merges), "merges": _merges(found)},
        normalizer={"type": "NFC"} if found.get("normalizer.nfc") else None,
        pre_tokenizer=specs.splitting_by(*splits),
        decoder=specs.BYTE_LEVEL,
    )


def _gemma4(found: Vocabulary) -> TokenizersBackend:
    model = {"type": "BPE", "byte_fallback": True, "merges": _merges(found)}
    decoder = {"type": "Sequence", "decoders": scored_pieces.decoders(has_prefix=False)}
    return _json(found, found.tokens, model, normalizer=scored_pieces.replacing(" ", SPACE), decoder=decoder)


def _merges(found: Vocabulary) -> list[list[str]]:
    if found.get("merges") is None:
        raise TokError("It is a BPE with no list of merges. Use the model's own tokenizer files.")
    return [merge.split(" ") for merge in dict.fromkeys(found.get("merges"))]  # of two alike, the first counts


def _word_piece(found: Vocabulary) -> TokenizersBackend:
    def respelled(token: str, kind: int) -> str:
        """GGUF marks the pieces that start a word, and WordPiece those that do not."""
        if token.startswith(SPACE) and token != SPACE:
            return token[1:]
        return token if kind in _ADDED or re.fullmatch(r"\[.+\]", token) else f"##{token}"

    tokens = list(map(respelled, found.tokens, found.types))
    if (lowercase := found.get("normalizer.lowercase")) is None:
        lowercase = not {"A", "B", "C"} <= set(tokens)
        if not lowercase:
            progress.warn("This vocabulary has capitals, so Tok keeps case. llama.cpp lowers it, and gives other ids.")
    if (unknown := found.token("unknown", 100)) is None:
        raise TokError("It is damaged: it has no unknown token.")
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "lowercase": lowercase}
    model = {"type": "WordPiece", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return _json(
        found,
        tokens,
        model | {"unk_token": tokens[unknown]},
        normalizer={"type": "BertNormalizer", "strip_accents": found.get("normalizer.strip_accents"), **cleaning},
        pre_tokenizer={"type": "BertPreTokenizer"},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def _json(found: Vocabulary, tokens: list[str], model: dict[str, Any], **steps: Any) -> TokenizersBackend:
    _check_distinct(tokens)
    vocab = {token: i for i, token in enumerate(tokens) if found.types[i] == NORMAL or token != filler(i)}
    added = [
        specs.added_token(token, i) | {"special": found.types[i] != USER_DEFINED}
        for token, i in vocab.items()
        if found.types[i] in _ADDED
    ]
    unset = dict.fromkeys(("truncation", "padding", "normalizer", "pre_tokenizer", "post_processor"))
    backend = TokenizersBackend.of(
        {"version": "1.0", **unset, "added_tokens": added, **steps, "model": model | {"vocab": vocab}}
    )
    if backend.has_merges:
        _ = backend.bpe  # refuses a damaged merge now, and not at the first text
    return backend


def _sentencepiece(found: Vocabulary) -> Backend:
    """The model file is put together again, since only its library breaks ties between scores as llama.cpp does."""
    is_bpe = found.model == "llama"
    tokens = [token.replace(" ", SPACE) for token in found.tokens]  # converters spell user-defined ones with spaces
    _check_distinct(tokens)
    if len(scores := found.get("scores", ())) != len(tokens):
        raise TokError("It is damaged: it does not list one score for each token.")
    types = [
        BYTE if _BYTE_TOKEN.fullmatch(token) else CONTROL if kind == UNKNOWN else kind or UNUSED
        for token, kind in zip(tokens, found.types, strict=True)
    ]
    usual = found.types.index(UNKNOWN) if UNKNOWN in found.types else 0 if is_bpe else 2
    types[found.token("unknown", usual) or 0] = UNKNOWN  # the library takes exactly one
    adds_space = found.get("add_space_prefix", is_bpe)
    strips_space = bool(re.search("phi-?3", found.metadata.get("general.name", ""), re.IGNORECASE))
    if is_bpe and len({score for score, kind in zip(scores, types, strict=True) if kind == NORMAL}) == 1:
        progress.warn("This GGUF file has lost its tokens' scores, so its ids are llama.cpp's and not the model's.")
    rules = bytes(byte & 0xFF for byte in found.get("precompiled_charsmap", ()) if not is_bpe)
    squeezes = not is_bpe and found.get("remove_extra_whitespaces", False)
    if (is_bpe and strips_space) or (adds_space and USER_DEFINED in types):
        model = ScoredPieces(found.tokens, scores, types, is_bpe, adds_space, squeezes, rules)
        return _with_added_tokens(model, strips_space)
    pieces = (
        _field(1, _field(1, token.encode()) + _field(2, float(score)) + _field(3, kind))
        for token, score, kind in zip(tokens, scores, types, strict=True)
    )
    trainer = _field(3, 2 if is_bpe else 1) + _field(35, BYTE in types)  # model_type, byte_fallback
    normalizer = _field(2, rules) + _field(3, adds_space) + _field(4, squeezes)
    try:
        return SentencePieceBackend(b"".join((*pieces, _field(2, trainer), _field(3, normalizer))))
    except RuntimeError as error:
        raise TokError(f"SentencePiece cannot load its vocabulary: {error}") from None


def _with_added_tokens(model: ScoredPieces, strips_space: bool) -> TokenizersBackend:
    """SentencePiece cannot add a space after an added token, or strip one there, as these models and llama.cpp do."""
    user_defined = model.of_type(USER_DEFINED)
    as_specials = [CONTROL if kind == USER_DEFINED else kind for kind in model.types]
    spec = scored_pieces.spec_of(replace(model, types=as_specials))
    for token in spec["added_tokens"]:
        token["special"] = token["content"] not in user_defined
        token["rstrip"] = strips_space and token["content"] not in _NOT_STRIPPING
    return TokenizersBackend.of(spec)


def _field(number: int, value: bytes | int | float) -> bytes:
    """One field of a protobuf message."""
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    return _varint(number << 3) + _varint(value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _check_distinct(tokens: list[str]) -> None:
    if len(set(tokens)) < len(tokens):
        raise TokError(f"It is damaged: it lists the token {excerpt(Counter(tokens).most_common(1)[0][0])} twice.")


_OTHERS: dict[str, Callable[[Vocabulary], Backend]] = {
    "llama": _sentencepiece,
    "t5": _sentencepiece,
    "bert": _word_piece,
    "gemma4": _gemma4,
}
