"""Turning each kind of vocabulary in GGUF metadata back into the tokenizer that it was converted from."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tok.base import progress
from tok.base.errors import TokError, excerpt, listed
from tok.base.messages import opt
from tok.pretokens import patterns
from tok.tokenizer.backends.backend import BYTE_TOKEN, Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.io.formats.gguf import pretokenizers
from tok.tokenizer.io.formats.sentencepiece_model import model_file_of
from tok.tokenizer.io.gguf_metadata import Metadata
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.from_sentencepiece import (
    BYTE,
    CONTROL,
    NORMAL,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    ScoredPieces,
    spec_from_pieces,
)

PREFIX = "tokenizer.ggml."
BYTE_LEVEL = "gpt2"  # GGUF's name for any byte-level BPE
_ADDED_TYPES = (UNKNOWN, CONTROL, USER_DEFINED)
_PHI3_KEEPS_SPACES_AFTER = ("<unk>", "<s>", "<|endoftext|>")  # Its other added tokens take the spaces after them.


class GgufVocabulary:
    """The keys of a GGUF file that describe its vocabulary."""

    def __init__(self, metadata: Metadata) -> None:
        self.metadata = metadata
        self.model = self.get("model")
        self.tokens = self.get("tokens")
        if not self.tokens:
            raise TokError("It holds no vocabulary. Give the model's main file, or the first of its parts.")
        specs.check_ids([len(self.tokens) - 1])
        self.types = self.get("token_type", [NORMAL] * len(self.tokens))
        if not isinstance(self.tokens, list) or len(self.types) != len(self.tokens):
            raise TokError("It is damaged: it does not list one type for each token.")

    def get(self, key: str, default: Any = None) -> Any:
        return self.metadata.get(PREFIX + key, default)

    def id_of_role(self, role: str, default: int | None = None) -> int | None:
        """Return the id of a role such as "bos", or None if the vocabulary has no such id."""
        token_id = self.get(f"{role}_token_id", default)
        return token_id if token_id in range(len(self.tokens)) else None

    @property
    def needs_pattern(self) -> bool:
        """Whether the user must give the pattern, because the file names no pre-tokenizer that Tok knows."""
        return self.model == BYTE_LEVEL and self.get("pre") not in pretokenizers.BY_NAME

    def backend(self, pattern: str | None = None) -> Backend:
        if self.model == BYTE_LEVEL:
            return self.byte_level_backend(pattern)
        if self.model not in _OTHER_MODELS:
            kinds = listed([BYTE_LEVEL, *_OTHER_MODELS])
            raise TokError(f"Its vocabulary is of the kind {self.model!r}, and Tok reads {kinds}.")
        if pattern:
            raise TokError(f"{opt('pattern')} is for a byte-level BPE, which it is not.")
        return _OTHER_MODELS[self.model](self)

    def byte_level_backend(self, pattern: str | None = None) -> TokenizersBackend:
        name = self.get("pre")
        known = pretokenizers.BY_NAME.get(name)
        if pattern:
            splits: tuple[str, ...] = (patterns.resolve(pattern),)
        elif known:
            splits = known.patterns
        else:
            cause = f"Tok does not know its pre-tokenizer, {name!r}" if name else "It does not name its pre-tokenizer"
            raise TokError(
                f"{cause}, and a guess would give wrong ids. Convert it, or add it in the app, "
                f"with {opt('pattern')} ({listed(patterns.NAMED)} or a regular expression)."
            )
        return _json_backend(
            self,
            self.tokens,
            {"type": "BPE", "ignore_merges": bool(known and known.ignore_merges), "merges": _merges(self)},
            normalizer={"type": "NFC"} if self.get("normalizer.nfc") else None,
            pre_tokenizer=building.splitting_by(*splits),
            decoder=building.BYTE_LEVEL,
        )


def filler_token(token_id: int) -> str:
    """Return what GGUF lists for an id that has no token."""
    return f"[PAD{token_id}]"


def _gemma4_backend(vocabulary: GgufVocabulary) -> TokenizersBackend:
    return _json_backend(
        vocabulary,
        vocabulary.tokens,
        {"type": "BPE", "byte_fallback": True, "merges": _merges(vocabulary)},
        normalizer=building.replace_step(" ", SPACE_MARK),
        decoder=building.sequence("decoders", building.sentencepiece_decoders(strip_prefix=False)),
    )


def _wordpiece_backend(vocabulary: GgufVocabulary) -> TokenizersBackend:
    tokens = list(map(_as_wordpiece_token, vocabulary.tokens, vocabulary.types))
    lowercase = vocabulary.get("normalizer.lowercase")
    if lowercase is None:
        lowercase = not {"A", "B", "C"} <= set(tokens)
        if not lowercase:
            progress.warn("This vocabulary has capitals, so Tok keeps case. llama.cpp lowers it, and gives other ids.")
    unknown_id = vocabulary.id_of_role("unknown", 100)
    if unknown_id is None:
        raise TokError("It is damaged: it has no unknown token.")
    model = {
        "type": "WordPiece",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "unk_token": tokens[unknown_id],
    }
    normalizer = {
        "type": "BertNormalizer",
        "strip_accents": vocabulary.get("normalizer.strip_accents"),
        "clean_text": True,
        "handle_chinese_chars": True,
        "lowercase": lowercase,
    }
    steps = {"normalizer": normalizer, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    return _json_backend(vocabulary, tokens, model, **steps, decoder=building.WORDPIECE_DECODER)


def _as_wordpiece_token(token: str, token_type: int) -> str:
    """Rewrite a token for WordPiece, which marks those that continue a word. GGUF marks those that start one."""
    if token.startswith(SPACE_MARK) and token != SPACE_MARK:
        return token[1:]
    if token_type in _ADDED_TYPES or re.fullmatch(r"\[.+\]", token):
        return token
    return f"##{token}"


def _sentencepiece_backend(vocabulary: GgufVocabulary) -> Backend:
    """Rebuild the model file where that is possible, as only its own library breaks ties as llama.cpp does."""
    model = _scored_pieces(vocabulary)
    is_phi3 = bool(re.search("phi-?3", vocabulary.metadata.get("general.name", ""), re.IGNORECASE))
    if (model.is_bpe and is_phi3) or (model.add_dummy_prefix and USER_DEFINED in model.types):
        return _with_added_tokens(replace(model, pieces=vocabulary.tokens), strips_spaces=is_phi3)
    try:
        return SentencePieceBackend(model_file_of(model))
    except RuntimeError as error:
        raise TokError(f"SentencePiece cannot load its vocabulary: {error}") from None


def _scored_pieces(vocabulary: GgufVocabulary) -> ScoredPieces:
    is_bpe = vocabulary.model == "llama"
    pieces = [token.replace(" ", SPACE_MARK) for token in vocabulary.tokens]  # User-defined ones may have real spaces.
    _check_distinct(pieces)
    scores = vocabulary.get("scores", ())
    if len(scores) != len(pieces):
        raise TokError("It is damaged: it does not list one score for each token.")

    types = list(map(_sentencepiece_type, pieces, vocabulary.types))
    default_unknown_id = 0 if is_bpe else 2
    if UNKNOWN in vocabulary.types:
        default_unknown_id = vocabulary.types.index(UNKNOWN)
    types[vocabulary.id_of_role("unknown", default_unknown_id) or 0] = UNKNOWN  # The library needs exactly one.

    add_dummy_prefix = vocabulary.get("add_space_prefix", is_bpe)
    if is_bpe:
        if len({score for score, piece_type in zip(scores, types, strict=True) if piece_type == NORMAL}) == 1:
            progress.warn("This GGUF file has lost its tokens' scores, so its ids are llama.cpp's and not the model's.")
        return ScoredPieces(pieces, scores, types, is_bpe, add_dummy_prefix)
    remove_extra_whitespaces = vocabulary.get("remove_extra_whitespaces", False)
    charsmap = bytes(byte & 0xFF for byte in vocabulary.get("precompiled_charsmap", ()))
    return ScoredPieces(pieces, scores, types, is_bpe, add_dummy_prefix, remove_extra_whitespaces, charsmap)


def _sentencepiece_type(piece: str, gguf_type: int) -> int:
    if BYTE_TOKEN.fullmatch(piece):
        return BYTE
    if gguf_type == UNKNOWN:
        return CONTROL
    if gguf_type > BYTE:  # SentencePiece reads a type that it does not know as normal.
        return NORMAL
    return gguf_type or UNUSED


def _with_added_tokens(model: ScoredPieces, *, strips_spaces: bool) -> TokenizersBackend:
    """Build a `tokenizer.json`, since SentencePiece cannot add or strip a space after an added token."""
    user_defined = model.of_type(USER_DEFINED)
    types = [CONTROL if piece_type == USER_DEFINED else piece_type for piece_type in model.types]
    spec = spec_from_pieces(replace(model, types=types))
    for token in spec["added_tokens"]:
        token["special"] = token["content"] not in user_defined
        token["rstrip"] = strips_spaces and token["content"] not in _PHI3_KEEPS_SPACES_AFTER
    return TokenizersBackend.of(spec)


def _json_backend(vocabulary: GgufVocabulary, tokens: list[str], model: specs.Spec, **steps: Any) -> TokenizersBackend:
    _check_distinct(tokens)
    vocab = {}
    added_tokens = []
    for token_id, (token, token_type) in enumerate(zip(tokens, vocabulary.types, strict=True)):
        if token_type != NORMAL and token == filler_token(token_id):
            continue
        vocab[token] = token_id
        if token_type in _ADDED_TYPES:
            added_tokens.append(building.added_token(token, token_id, special=token_type != USER_DEFINED))
    unset = dict.fromkeys(("truncation", "padding", "normalizer", "pre_tokenizer", "post_processor"))
    spec = {"version": "1.0", **unset, "added_tokens": added_tokens, **steps, "model": model | {"vocab": vocab}}
    backend = TokenizersBackend.of(spec)
    if backend.has_merges:
        _ = backend.bpe.merges  # This refuses a damaged merge now, and not at the first text.
    return backend


def _merges(vocabulary: GgufVocabulary) -> list[list[str]]:
    merges = vocabulary.get("merges")
    if merges is None:
        raise TokError("It is a BPE with no list of merges. Use the model's own tokenizer files.")
    return [merge.split(" ") for merge in dict.fromkeys(merges)]  # llama.cpp ranks a repeated merge by its first place.


def _check_distinct(tokens: list[str]) -> None:
    if len(set(tokens)) < len(tokens):
        [(repeated, _)] = Counter(tokens).most_common(1)
        raise TokError(f"It is damaged: it lists the token {excerpt(repeated)} twice.")


_OTHER_MODELS: dict[str, Callable[[GgufVocabulary], Backend]] = {
    "llama": _sentencepiece_backend,
    "t5": _sentencepiece_backend,
    "bert": _wordpiece_backend,
    "gemma4": _gemma4_backend,
}
