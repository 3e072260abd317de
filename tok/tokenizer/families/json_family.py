"""The three ways a tokenizer can work: a `tokenizer.json`, a SentencePiece model, or plain bytes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
import orjson

from tok.base.errors import TokError
from tok.base.files import parse_json, to_json
from tok.tokenizer.families.abilities import Abilities, abilities_of
from tok.tokenizer.families.changes import Change
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.hf.alphabet import CHARACTERS, unspell
from tok.tokenizer.hf.bpe import Bpe
from tok.tokenizer.hf.engine import Engine, Ids
from tok.tokenizer.hf.pretokenizer import Splitter

_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_SPACE_MARK = "▁"


class Family(ABC):
    file_name: str
    data: bytes  # that file's content, which is all there is to know
    kind: str
    vocab: dict[str, int]  # as the file spells each token
    specials: dict[str, int]
    unknown_id: int | None = None
    is_byte_level = False
    decodes_by_joining = False  # its tokens' surfaces, and nothing more

    @cached_property
    def abilities(self) -> Abilities:
        return Abilities()

    @abstractmethod
    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]: ...

    @abstractmethod
    def _surface(self, spelling: str) -> bytes:
        """What an ordinary token stands for in text."""

    def decode(self, ids: list[int]) -> bytes:
        return b"".join(map(self.surfaces.__getitem__, ids))

    def change(self, text: bytes, ids: list[int]) -> Change | None:
        """How `ids`, the encoding of `text`, fail to give it back."""
        decoded = self.decode(ids)
        if decoded == text and self.shared_ids and not self.shared_ids.keys().isdisjoint(ids):
            # Which token such an id decodes to is luck, and in tokenizers 0.23 differs from run to run.
            choices = ({i: self._surface(names[which]) for i, names in self.shared_ids.items()} for which in (0, -1))
            readings = (b"".join(choice.get(i, self.surfaces[i]) for i in ids) for choice in choices)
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
    def spellings(self) -> list[str | None]:
        """By id, with None in the gaps."""
        spellings: list[str | None] = [None] * self.vocab_size
        for spelling, token_id in self.vocab.items():
            spellings[token_id] = spelling
        return spellings

    @cached_property
    def surfaces(self) -> list[bytes]:
        surfaces = self._ordinary_surfaces()
        for content, token_id in self.literal_tokens.items():
            surfaces[token_id] = content.encode()
        return surfaces

    def _ordinary_surfaces(self) -> list[bytes]:
        return [b"" if spelling is None else self._surface(spelling) for spelling in self.spellings]

    @cached_property
    def characters(self) -> frozenset[str]:
        """The characters that are tokens on their own."""
        texts = (surface.decode(errors="ignore") for surface in self.surfaces if len(surface) <= 4)
        return frozenset(text for text in texts if len(text) == 1)

    @property
    def literal_tokens(self) -> Mapping[str, int]:
        """Tokens that stand for their own spelling."""
        return self.specials

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    def _around_specials(self, text: str, encode: Callable[[str], Sequence[int]]) -> Ids:
        ids: list[int] = []
        for index, part in enumerate(split_at(self.specials, text)):
            ids += [self.specials[part]] if index % 2 else encode(part)
        return np.array(ids, np.int32)


def split_at(strings: Mapping[str, int], text: str) -> list[str]:
    """Text and matches by turns, the longest match first."""
    choices = "|".join(map(re.escape, sorted(strings, key=len, reverse=True)))
    return re.split(f"({choices})", text) if strings else [text]


def _sentencepiece_surface(spelling: str) -> bytes:
    byte = _BYTE_PIECE.fullmatch(spelling)
    return bytes.fromhex(byte[1]) if byte else spelling.replace(_SPACE_MARK, " ").encode()


class JsonFamily(Family):
    file_name = "tokenizer.json"

    def __init__(self, data: bytes, spec: specs.Spec | None = None) -> None:
        self.data = data
        try:
            self._read(spec or parse_json(data, "It"))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise TokError(f"It is not laid out as a tokenizer.json is ({type(error).__name__}: {error}).") from None

    @classmethod
    def of(cls, spec: specs.Spec) -> "JsonFamily":
        return cls(orjson.dumps(spec), spec)

    def _read(self, stored: specs.Spec) -> None:
        self.stored_spec = stored
        self.spec = specs.with_added_ids_pinned(specs.as_format_1({"added_tokens": [], **stored}))
        model, own = self.spec["model"], specs.model_vocab(self.spec)
        self.added = {token["content"]: own.get(token["content"], token["id"]) for token in self.spec["added_tokens"]}
        self.specials = {
            token["content"]: self.added[token["content"]] for token in self.spec["added_tokens"] if token["special"]
        }
        self.vocab = {**own, **self.added}
        specs.check_ids(list(self.vocab.values()))
        if set(map(type, self.vocab)) != {str} or not isinstance(model.get("unk_token"), str | None):
            raise TokError("Each of its tokens must be a string.")
        self.model_type = specs.model_type(self.spec)
        self.is_byte_level = specs.is_byte_level(self.spec)
        self.kind = "byte-level BPE" if self.is_byte_level else self.model_type
        self.pattern = specs.pattern_of(self.spec)
        self.unknown_id = model.get("unk_id", own.get(model.get("unk_token") or ""))
        self.normalizers = [step["type"] for step in specs.steps(self.spec.get("normalizer"))]
        self.decodes_by_joining = self.is_byte_level and specs.only_joins(self.spec)
        self.missing_bytes = [byte for byte in range(256) if CHARACTERS[byte] not in own] if self.is_byte_level else []
        if self.model_type == "BPE" and not isinstance(model.get("merges"), list):
            raise TokError('Its model is a BPE with no list of merges. If it has none, give it "merges": [].')

    @cached_property
    def abilities(self) -> Abilities:
        return abilities_of(self)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.spec)

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self)

    @cached_property
    def bpe(self) -> Bpe:
        return Bpe(self.spec, self.vocab, set(self.added.values()))

    @property
    def literal_tokens(self) -> Mapping[str, int]:
        return self.added

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        return self.engine.encode(texts, allow_special=allow_special)

    def decode(self, ids: list[int]) -> bytes:
        return super().decode(ids) if self.decodes_by_joining else self.engine.decode(ids).encode()

    def _ordinary_surfaces(self) -> list[bytes]:
        spellings = ["" if spelling in self.added else spelling or "" for spelling in self.spellings]
        if not (self.is_byte_level and (joined := unspell("".join(spellings)))):  # at once, ten times as fast
            return super()._ordinary_surfaces()
        return [joined[start:end] for start, end in pairwise(accumulate(map(len, spellings), initial=0))]

    def _surface(self, spelling: str) -> bytes:
        if self.is_byte_level:
            return unspell(spelling) or spelling.encode()
        model = self.spec["model"]
        bare = spelling.removeprefix(model.get("continuing_subword_prefix") or "")
        bare = bare.removesuffix(model.get("end_of_word_suffix") or "") or spelling
        return (self._spells_bytes and unspell(bare)) or _sentencepiece_surface(bare)

    @cached_property
    def _spells_bytes(self) -> bool:
        return any(step["type"] == "ByteLevel" for step in specs.steps(self.spec.get("pre_tokenizer")))


class SentencePieceFamily(Family):
    file_name = "tokenizer.model"
    kind = "SentencePiece"

    def __init__(self, data: bytes) -> None:
        import sentencepiece

        self.data = data
        self.processor = model = sentencepiece.SentencePieceProcessor()
        model.load_from_serialized_proto(data)
        self.vocab = {model.id_to_piece(token_id): token_id for token_id in range(model.get_piece_size())}
        self.unknown_id = model.unk_id()
        self.specials = {
            piece: token_id
            for piece, token_id in self.vocab.items()
            if model.is_control(token_id) or model.is_unknown(token_id)
        }

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._around_specials(text, self.processor.encode) for text in texts]
        return [np.array(self.processor.encode(text), np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        runs = groupby(ids, key=set(self.specials.values()).__contains__)  # the library would leave specials out
        return b"".join(
            Family.decode(self, list(run)) if special else self.processor.decode(list(run)).encode()
            for special, run in runs
        )

    def _surface(self, spelling: str) -> bytes:
        return _sentencepiece_surface(spelling)


class ByteFamily(Family):
    """The id is the byte. The specials share the ids of the first bytes, and decode as those bytes."""

    file_name = "tokenizer_config.json"
    kind = "bytes"
    is_byte_level = decodes_by_joining = True
    CLASS_NAME = "CENOCharLevelTokenizer"

    def __init__(self, data: bytes = b"{}") -> None:
        stored = parse_json(data, "It")
        self.settings: dict[str, Any] = {
            "tokenizer_class": self.CLASS_NAME,
            **{key: stored.get(key, default) for key, default in (("vocab_size", 512), ("eos_id", 0), ("pad_id", 1))},
            **{f"{role}_token": stored.get(f"{role}_token") or f"<{role}>" for role in ("eos", "pad", "unk")},
        }
        self.data = to_json(self.settings)
        self.vocab_size, ids = self.settings["vocab_size"], (self.settings["eos_id"], self.settings["pad_id"], 2)
        specs.check_ids([self.vocab_size, *ids])
        if self.vocab_size < 256 or max(ids) > 255:
            raise TokError("A byte tokenizer needs a vocab_size of at least 256, and special ids below 256.")
        names = (self.settings[f"{role}_token"] for role in ("eos", "pad", "unk"))
        self.specials = dict(zip(names, ids, strict=True))
        self.vocab = {chr(byte): byte for byte in range(256)} | self.specials
        self.shared_ids = {}  # its specials share ids by design

    @cached_property
    def surfaces(self) -> list[bytes]:
        return [self._surface(chr(byte)) for byte in range(256)] + [b""] * (self.vocab_size - 256)

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._around_specials(text, str.encode) for text in texts]
        return [np.frombuffer(text.encode(), np.uint8).astype(np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        return bytes(ids)

    def change(self, text: bytes, ids: list[int]) -> Change | None:
        return None  # a matched special decodes as its byte, by design

    def _surface(self, spelling: str) -> bytes:
        return spelling.encode("latin-1")
