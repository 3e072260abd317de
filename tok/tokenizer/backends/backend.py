"""The interface that every backend implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tok.base.errors import TokError
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.bpe import Bpe
from tok.tokenizer.tokenizer_json.engine import Ids
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer

BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


class Backend(ABC):
    """A vocabulary and the code that encodes with it. It is made from the content of one file, and never changes."""

    file_name: str
    data: bytes  # the content of that file
    kind: str  # the model type as users see it, such as "byte-level BPE"
    vocab: dict[str, int]  # every token as the file writes it, such as "Ġthe", with its id
    added_tokens: dict[str, int]  # the tokens that are matched in text before the model sees it
    special_tokens: dict[str, int]  # the added tokens that are matched only under `allow_special`
    unknown_id: int | None = None
    pattern: str | None = None  # the regular expression that splits text, if there is exactly one
    missing_bytes: Sequence[int] = ()  # the bytes for which a byte-level vocabulary has no token
    has_merges = False  # whether it has a list of merges, which `bpe` gives
    is_byte_level = False
    special_tokens_are_bytes = False  # whether each special token shares its id with a byte
    decodes_by_joining = False  # whether decoding only joins the tokens' bytes
    states_wrapping = False  # whether its file can say which ids other libraries put around a text
    why_no_json: str | None = None  # the reason why no tokenizer.json of format 1.0 equals it, if none does

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    def files(self) -> dict[str, bytes]:
        """Return the files that hold this backend, by name."""
        return {self.file_name: self.data}

    # Encoding and decoding

    @abstractmethod
    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        """Return the ids of each text, with nothing added around them."""

    def encode_ordinary(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the ids of each text as lists, reading special tokens as plain text."""
        return [ids.tolist() for ids in self.encode(texts, allow_special=False)]

    def decode(self, ids: list[int]) -> bytes:
        return b"".join(map(self.token_bytes.__getitem__, ids))

    def pretokens(self, text: str) -> list[bytes] | None:
        """Return the pre-tokens of a text, or None if this backend has none that can be shown."""
        return None

    def round_trip_change(self, text: bytes, ids: list[int]) -> Change | None:
        """Return how `text` differs from what its `ids` decode to, or None if they give it back."""
        decoded = self.decode(ids)
        if decoded == text and self.shared_ids and not self.shared_ids.keys().isdisjoint(ids):
            # Which token a shared id decodes to is luck, and in tokenizers 0.23 it differs from run to run.
            decoded = self._decode_shared_ids_as(0, ids)
            if decoded == text:
                decoded = self._decode_shared_ids_as(-1, ids)
        if decoded == text:
            return None
        return Change.between(text.decode(), decoded.decode(errors="backslashreplace"))

    def _decode_shared_ids_as(self, choice: int, ids: list[int]) -> bytes:
        """Decode each shared id as the token at index `choice` among those that share it."""
        chosen = {token_id: self._bytes_of(tokens[choice]) for token_id, tokens in self.shared_ids.items()}
        return b"".join(chosen.get(token_id, self.token_bytes[token_id]) for token_id in ids)

    def _encode_with_special_tokens(self, text: str, encode_ordinary: Callable[[str], Sequence[int]]) -> Ids:
        """Match special tokens for a library that does not, and give it the text between them."""
        ids: list[int] = []
        for index, part in enumerate(self._special_token_pattern.split(text)):
            is_special_token = index % 2 == 1
            if is_special_token:
                ids.append(self.special_tokens[part])
            else:
                ids.extend(encode_ordinary(part))
        return np.array(ids, np.int32)

    @cached_property
    def _special_token_pattern(self) -> re.Pattern[str]:
        return _pattern_of_any(self.special_tokens)

    # The model's parts

    @property
    def bpe(self) -> Bpe:
        """The merges. Only a backend with `has_merges` has them."""
        raise TokError(f"A {self.kind} tokenizer has no list of merges.")

    @property
    def pretokenizer(self) -> PreTokenizer:
        """What splits text before the model sees it. Only a `tokenizer.json` has one."""
        raise TokError(f"A {self.kind} tokenizer has no pre-tokenizer.")

    # The vocabulary

    @cached_property
    def vocab_size(self) -> int:
        """The highest id plus one."""
        return max(self.vocab.values()) + 1

    @cached_property
    def token_strings(self) -> list[str | None]:
        """The token of each id as the file writes it, or None where an id has no token."""
        tokens: list[str | None] = [None] * self.vocab_size
        for token, token_id in self.vocab.items():
            tokens[token_id] = token
        return tokens

    @cached_property
    def token_bytes(self) -> list[bytes]:
        """The bytes that each id stands for in text."""
        token_bytes = self._ordinary_token_bytes()
        for token, token_id in self.added_tokens.items():
            token_bytes[token_id] = token.encode()
        return token_bytes

    @cached_property
    def shared_ids(self) -> dict[int, list[str]]:
        """The ids that belong to more than one token, with those tokens. Tok decodes each id as the last of them."""
        if len(set(self.vocab.values())) == len(self.vocab):
            return {}
        tokens_by_id: dict[int, list[str]] = {}
        for token, token_id in self.vocab.items():
            tokens_by_id.setdefault(token_id, []).append(token)
        return {token_id: tokens for token_id, tokens in tokens_by_id.items() if len(tokens) > 1}

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that are tokens on their own."""
        texts = (token.decode(errors="ignore") for token in self.token_bytes if len(token) <= 4)
        return frozenset(text for text in texts if len(text) == 1)

    def _ordinary_token_bytes(self) -> list[bytes]:
        return [b"" if token is None else self._bytes_of(token) for token in self.token_strings]

    def _bytes_of(self, token: str) -> bytes:
        """Return what an ordinary token stands for in text. By default it is read as SentencePiece writes it."""
        if byte := BYTE_TOKEN.fullmatch(token):
            return bytes.fromhex(byte[1])
        return token.replace(SPACE_MARK, " ").encode()


def split_at(tokens: Collection[str], text: str) -> list[str]:
    """Split a text at some tokens, preferring the longest. The tokens stand at the odd indexes of the result."""
    return _pattern_of_any(tokens).split(text)


def _pattern_of_any(tokens: Collection[str]) -> re.Pattern[str]:
    if not tokens:
        return re.compile("(?!)")  # This never matches.
    longest_first = sorted(tokens, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first))})")
