"""Opening a tokenizer that another library holds in memory. Each is known by its methods, so that none is imported."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from tok.base.errors import TokError, explain_library_errors, explain_os_errors
from tok.pretokens import patterns
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.formats import tiktoken_ranks
from tok.tokenizer.io.loading import load_path, main_files_among
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.from_ranks import Ranks


@runtime_checkable
class TokenizersObject(Protocol):
    def to_str(self) -> str: ...


@runtime_checkable
class TransformersObject(Protocol):
    def save_pretrained(self, save_directory: str, /) -> Any: ...

    def get_vocab(self) -> dict[str, int]: ...


@runtime_checkable
class TiktokenObject(Protocol):
    def decode_single_token_bytes(self, token: int, /) -> bytes: ...


LibraryObject = TokenizersObject | TransformersObject | TiktokenObject


def load_object(given: Any) -> Tokenizer:
    """Copy a `LibraryObject` as it is now, with any tokens that were added to it."""
    if isinstance(given, TransformersObject):
        return _from_transformers(given)
    if isinstance(given, TokenizersObject):
        backend = _backend_of(given)
        return Tokenizer(backend, Config.read({}, backend.vocab, backend.special_tokens), "tokenizer")
    # tiktoken's own documentation reads these attributes, to extend an encoding.
    ranks, pattern, special_tokens = given._mergeable_ranks, given._pat_str, given._special_tokens
    key = hashlib.sha256(repr((ranks, pattern, special_tokens)).encode()).hexdigest()
    backend = tiktoken_ranks.cached_backend(key, lambda: backend_of_encoding(ranks, pattern, special_tokens))
    return Tokenizer(backend, Config.read({}, backend.vocab, backend.special_tokens), given.name)


def backend_of_encoding(ranks: Ranks, pattern: str, special_tokens: Mapping[str, int]) -> TokenizersBackend:
    """Build a backend from the parts of a `tiktoken.Encoding`."""
    # o200k_harmony gives one id two names. The first is the real one.
    first_names = {token_id: token for token, token_id in reversed(list(special_tokens.items()))}
    distinct = {token: token_id for token_id, token in first_names.items()}
    return tiktoken_ranks.backend_from_ranks(ranks, patterns.resolve(pattern), distinct)


def _backend_of(given: TokenizersObject) -> TokenizersBackend:
    with explain_library_errors("tokenizers cannot write this tokenizer as JSON"):
        data = given.to_str().encode()
    return TokenizersBackend.of(TokenizersBackend(data).spec)  # which is in format 1.0 where that can hold it


@explain_os_errors()
def _from_transformers(given: Any) -> Tokenizer:
    name = given.name_or_path or type(given).__name__
    with tempfile.TemporaryDirectory() as folder:
        with explain_library_errors(f"transformers cannot save {name}"):
            given.save_pretrained(folder)
        if not main_files_among([path.name for path in Path(folder).iterdir()]):
            raise TokError(
                f"Cannot open {name}. It works by Python code of its own, and saves no vocabulary file that Tok reads."
            )
        saved = load_path(Path(folder), name, trusted=True)
    if not hasattr(given, "backend_tokenizer"):
        return saved
    # Opening the folder applies the class's settings again, which would undo a change that was made in memory.
    return Tokenizer(_backend_of(given.backend_tokenizer), saved.config, name)
