"""Whether the fast path can serve a tokenizer, and how. The answers are worked out once for each backend."""

from weakref import WeakKeyDictionary

from tok.base.encoding_path import EncodingPath
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.bytes_backend import BytesBackend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.rules import byte_level_bpe, character_bpe, words
from tok.tokenizer.fast.rules.byte_level_bpe import Capabilities
from tok.tokenizer.fast.spec import FastPathSpec

# The keys are weak, so that a backend is freed when its last user is done with it.
_SPECS = WeakKeyDictionary[Backend, FastPathSpec | str]()
_CAPABILITIES = WeakKeyDictionary[Backend, Capabilities]()


def fast_path_spec(backend: Backend) -> FastPathSpec | str:
    """Return what the fast path needs to encode as this backend does, or the reason why it cannot."""
    if backend not in _SPECS:
        _SPECS[backend] = _apply_rules(backend)
    return _SPECS[backend]


def encoding_path(backend: Backend) -> EncodingPath:
    """Say whether Tok or a library encodes a corpus with this backend, as results report it."""
    if isinstance(backend, BytesBackend):  # It needs no library.
        return EncodingPath(True)
    spec = fast_path_spec(backend)
    if isinstance(spec, str):
        return EncodingPath(False, spec)
    return EncodingPath(True)


def capabilities_of(backend: Backend) -> Capabilities:
    """Return which parts of the fast path can stand in for the library in training and in conversions."""
    if not (isinstance(backend, TokenizersBackend) and backend.is_byte_level):
        return Capabilities()
    if backend not in _CAPABILITIES:
        _CAPABILITIES[backend] = byte_level_bpe.capabilities(backend)
    return _CAPABILITIES[backend]


def _apply_rules(backend: Backend) -> FastPathSpec | str:
    if isinstance(backend, SentencePieceBackend):
        return character_bpe.spec_of_sentencepiece(backend)
    if not isinstance(backend, TokenizersBackend):
        return "it is neither a tokenizer.json nor a SentencePiece model."
    if backend.is_byte_level:
        return byte_level_bpe.fast_path_spec(backend)
    if backend.has_merges and not words.splits_text(backend.spec):
        return character_bpe.spec_of_json(backend)
    return words.fast_path_spec(backend)
