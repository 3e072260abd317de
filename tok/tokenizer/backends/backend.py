"""What every kind of tokenizer can do, and the facts by which other code tells what more it can."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tok.base.errors import TokError
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.bpe import Bpe
from tok.tokenizer.tokenizer_json.engine import Ids
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer

_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


class Backend(ABC):
    file_name: str
    data: bytes  # that file's content, which is all there is to know
    kind: str
    vocab: dict[str, int]  # as the file spells each token
    special_tokens: dict[str, int]
    added_tokens: dict[str, int]  # tokens that stand for their own spelling, the specials among them
    unknown_id: int | None = None
    pattern: str | None = None  # the one regular expression that splits text
    missing_bytes: Sequence[int] = ()
    has_merges = False  # a list of them, so that it can be cut and a token's tree be shown
    is_byte_level = False
    special_tokens_are_bytes = False  # each shares its id with one
    why_no_json: str | None = None  # a sentence, for a family that no tokenizer.json of format 1.0 equals
    states_wrapping = False  # its file can say which ids other libraries put around a text
    decodes_by_joining = False  # its tokens' surfaces, and nothing more

    @property
    def bpe(self) -> Bpe:
        raise TokError(f"A {self.kind} tokenizer has no list of merges.")

    @property
    def pretokenizer(self) -> PreTokenizer:
        raise TokError(f"A {self.kind} tokenizer has no pre-tokenizer.")

    @abstractmethod
    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]: ...

    def plain_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [ids.tolist() for ids in self.encode(texts, allow_special=False)]

    def _surface(self, spelling: str) -> bytes:
        """What an ordinary token stands for in text. The default is SentencePiece's spelling."""
        byte = _BYTE_PIECE.fullmatch(spelling)
        return bytes.fromhex(byte[1]) if byte else spelling.replace(SPACE_MARK, " ").encode()

    def files(self) -> dict[str, bytes]:
        return {self.file_name: self.data}

    def pretokens(self, text: str) -> list[bytes] | None:
        """Those that its pattern cuts, where it has one that can be shown."""
        return None

    def decode(self, ids: list[int]) -> bytes:
        return b"".join(map(self.token_bytes.__getitem__, ids))

    def round_trip_change(self, text: bytes, ids: list[int]) -> Change | None:
        """How `ids`, the encoding of `text`, fail to give it back."""
        decoded = self.decode(ids)
        if decoded == text and self.shared_ids and not self.shared_ids.keys().isdisjoint(ids):
            # Which token such an id decodes to is luck, and in tokenizers 0.23 differs from run to run.
            choices = ({i: self._surface(names[which]) for i, names in self.shared_ids.items()} for which in (0, -1))
            readings = (b"".join(choice.get(i, self.token_bytes[i]) for i in ids) for choice in choices)
            decoded = next((reading for reading in readings if reading != text), text)
        return None if decoded == text else Change.between(text.decode(), decoded.decode(errors="backslashreplace"))

    @cached_property
    def shared_ids(self) -> dict[int, list[str]]:
        """The ids of more than one token. Tok decodes each as the last of them."""
        owners: dict[int, list[str]] = {}
        if len(set(self.vocab.values())) < len(self.vocab):
            for spelling, token_id in self.vocab.items():
                owners.setdefault(token_id, []).append(spelling)
        return {token_id: spellings for token_id, spellings in owners.items() if len(spellings) > 1}

    @cached_property
    def vocab_size(self) -> int:
        return max(self.vocab.values()) + 1

    @cached_property
    def token_strings(self) -> list[str | None]:
        """By id, with None in the gaps."""
        spellings: list[str | None] = [None] * self.vocab_size
        for spelling, token_id in self.vocab.items():
            spellings[token_id] = spelling
        return spellings

    @cached_property
    def token_bytes(self) -> list[bytes]:
        surfaces = self._ordinary_surfaces()
        for content, token_id in self.added_tokens.items():
            surfaces[token_id] = content.encode()
        return surfaces

    def _ordinary_surfaces(self) -> list[bytes]:
        return [b"" if spelling is None else self._surface(spelling) for spelling in self.token_strings]

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that are tokens on their own."""
        texts = (surface.decode(errors="ignore") for surface in self.token_bytes if len(surface) <= 4)
        return frozenset(text for text in texts if len(text) == 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    @cached_property
    def _split_at_specials(self) -> Callable[[str], list[str]]:
        return _splitter(self.special_tokens)

    def _around_specials(self, text: str, encode: Callable[[str], Sequence[int]]) -> Ids:
        ids: list[int] = []
        for index, part in enumerate(self._split_at_specials(text)):
            ids += [self.special_tokens[part]] if index % 2 else encode(part)
        return np.array(ids, np.int32)


def split_at(strings: Mapping[str, int], text: str) -> list[str]:
    """Text and matches by turns, the longest match first."""
    return _splitter(strings)(text)


def _splitter(strings: Mapping[str, int]) -> Callable[[str], list[str]]:
    choices = "|".join(map(re.escape, sorted(strings, key=len, reverse=True)))
    return re.compile(f"({choices})" if strings else "(?!)").split
