"""The public `Tokenizer`."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from tok.base import frames
from tok.base.arguments import checked, known_keywords
from tok.base.displayed import Plotted
from tok.base.encoding_path import EncodingPath
from tok.base.errors import TokError, excerpt, utf8
from tok.base.messages import opt
from tok.base.redaction import printable, redacted_record
from tok.tokenizer import config as configs
from tok.tokenizer import record as records
from tok.tokenizer import saving
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.chunks import Chunks
from tok.tokenizer.config import Config
from tok.tokenizer.fast import support
from tok.tokenizer.offsets import spans as offsets
from tok.tokenizer.offsets.spans import Tokens
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.vocabulary import vocabulary_of
from tok.tokenizer.vocabulary.editable import Edit, EditableVocabulary

_TEXTS_COUNTED_AT_ONCE = 1024


@dataclass(frozen=True)
class PaddedBatch:
    """Encoded texts as rows of one length."""

    input_ids: NDArray[np.int64]
    attention_mask: NDArray[np.int64]
    truncated: NDArray[np.int64]  # tokens cut from each text


class Tokenizer(Plotted):
    """Any tokenizer. Get one from `tok.load`, `tok.train`, `tok.extend` or `tok.prune`.

    Nothing is added, padded or cut unless asked for, and special-token strings in text are plain text unless
    `allow_special` is given. `name`, `training` and the documented members are public; `backend` and `config` are not.
    """

    def __init__(
        self,
        backend: Backend,
        config: Config,
        name: str,
        training: TrainingRecord | None = None,
        extra_files: Mapping[str, bytes] | None = None,
    ) -> None:
        self.backend = backend
        self.config = config
        self.name = printable(name)
        self.training: TrainingRecord = redacted_record(training) or {"kind": "imported", "source": self.name}
        self.extra_files = dict(extra_files or {})

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {self.kind}, {self.vocab_size:,} tokens>"

    def __len__(self) -> int:
        return self.vocab_size

    @property
    def kind(self) -> str:
        return self.backend.kind

    @property
    def vocab_size(self) -> int:
        """The highest id plus one."""
        return self.backend.vocab_size

    @property
    def special_tokens(self) -> dict[str, int]:
        return dict(self.backend.special_tokens)

    @property
    def bos_id(self) -> int | None:
        return self.backend.vocab.get(self.config.opening_token or "")

    @property
    def eos_id(self) -> int | None:
        return self.backend.vocab.get(self.config.closing_token or "")

    @property
    def pad_id(self) -> int | None:
        return self.backend.vocab.get(self.config.pad_token or "")

    @property
    def pattern(self) -> str | None:
        """The regular expression that splits text into pre-tokens, if there is exactly one."""
        return self.backend.pattern

    @cached_property
    def sha256(self) -> str:
        """The SHA-256 of the file that decides the ids."""
        return hashlib.sha256(self.backend.data).hexdigest()

    @checked
    def token_to_id(self, token: str) -> int:
        """Return the id of a token as the vocabulary writes it, such as `Ġthe`."""
        if token not in self.backend.vocab:
            raise TokError(f"{self.name} has no token {excerpt(token)}.")
        return self.backend.vocab[token]

    @known_keywords
    def id_to_token(self, token_id: int) -> str:
        """Return a token as the vocabulary writes it, such as `Ġthe`."""
        return self.backend.token_strings[self._checked_ids([token_id])[0]] or ""

    @known_keywords
    def token_bytes(self, token_id: int) -> bytes:
        """Return the bytes that a token stands for in text."""
        return self.backend.token_bytes[self._checked_ids([token_id])[0]]

    @known_keywords
    def encode(self, text: str, *, bos: bool = False, eos: bool = False, allow_special: bool = False) -> list[int]:
        """Return the ids of a text."""
        return self.encode_batch([text], bos=bos, eos=eos, allow_special=allow_special)[0]

    @known_keywords
    def encode_batch(
        self, texts: Iterable[str], *, bos: bool = False, eos: bool = False, allow_special: bool = False
    ) -> list[list[int]]:
        """Return the ids of each text."""
        before, after = self.bos_eos_ids(bos=bos, eos=eos)
        encoded = self.backend.encode(_checked_texts(texts), allow_special=allow_special)
        return [[*before, *ids.tolist(), *after] for ids in encoded]

    @checked
    def encode_padded(
        self,
        texts: Iterable[str],
        *,
        length: int | None = None,
        truncate: bool = False,
        side: Literal["left", "right"] = "right",
        pad_id: int | None = None,
        bos: bool = False,
        eos: bool = False,
        allow_special: bool = False,
    ) -> PaddedBatch:
        """Encode texts as rows of `length` ids, or as long as the longest. Only `truncate` allows a longer text."""
        pad_id = self.pad_id if pad_id is None else pad_id
        if pad_id is None:
            raise TokError(f"{self.name} has no padding token. Pass pad_id, for example pad_id=tokenizer.eos_id.")
        before, after = self.bos_eos_ids(bos=bos, eos=eos)
        rows = self.encode_batch(texts, allow_special=allow_special)
        added_count = len(before) + len(after)
        if length is None:
            length = added_count + max(map(len, rows), default=0)
        if length < added_count or side not in ("left", "right"):
            raise TokError("`length` must leave room for BOS and EOS, and `side` is left or right.")
        room = length - added_count
        truncated = np.array([max(0, len(row) - room) for row in rows], np.int64)
        if truncated.any() and not truncate:
            raise TokError(f"Text {truncated.argmax()} has more than {length} tokens. Pass truncate=True to cut it.")

        ids = np.full((len(rows), length), pad_id, np.int64)
        mask = np.zeros((len(rows), length), np.int64)
        for index, row in enumerate(rows):
            kept = [*before, *row[:room], *after]
            start = 0 if side == "right" else length - len(kept)
            ids[index, start : start + len(kept)] = kept
            mask[index, start : start + len(kept)] = 1
        return PaddedBatch(ids, mask, truncated)

    @overload
    def count(self, text: str | None, *, allow_special: bool = False) -> int: ...
    @overload
    def count(self, text: Iterable[str | None], *, allow_special: bool = False) -> Any: ...
    @known_keywords
    def count(self, text: Any, *, allow_special: bool = False) -> Any:
        """Return the number of tokens in a text, or in each of several. A missing value has none.

        A Series of pandas or Polars gives a Series, to add to its table. Any other column or list gives a list.
        """
        if isinstance(text, str) or frames.is_missing(text):
            return self.count([text], allow_special=allow_special)[0]
        texts = _checked_texts(text, may_be_missing=True)
        counts: list[int] = []
        for start in range(0, len(texts), _TEXTS_COUNTED_AT_ONCE):
            some = texts[start : start + _TEXTS_COUNTED_AT_ONCE]
            counts += map(len, self.backend.encode(some, allow_special=allow_special))
        if frames.is_pandas(text):
            return type(text)(counts, index=text.index, name="tokens", dtype="int64")
        return type(text)("tokens", counts, dtype=int) if frames.is_polars(text) else counts

    @checked
    def chunks(self, text: str, max_tokens: int, overlap: int = 0, *, allow_special: bool = False) -> Chunks:
        """Cut a text into chunks that each have at most `max_tokens` when encoded alone, without BOS and EOS.

        A chunk ends at a paragraph, a sentence, a line or a word where it can. Joined, the chunks are the text.
        With `overlap`, each also repeats up to so many tokens from the end of the one before.
        """
        from tok.tokenizer.chunking import Chunker  # Its regular expressions would slow the start of every command.

        utf8(text)

        def count(piece: str) -> int:
            return len(self.backend.encode([piece], allow_special=allow_special)[0])

        return Chunks(Chunker(text, count, max_tokens, overlap).chunks())

    @known_keywords
    def decode(self, ids: Iterable[int], *, skip_special: bool = False) -> str:
        """Return the text of some ids, with U+FFFD for a broken character. `decode_bytes` is exact."""
        return self.decode_bytes(ids, skip_special=skip_special).decode(errors="replace")

    @known_keywords
    def decode_bytes(self, ids: Iterable[int], *, skip_special: bool = False) -> bytes:
        """Return the bytes of some ids, which need not be valid UTF-8."""
        skipped = set(self.backend.special_tokens.values()) if skip_special else ()
        return self.backend.decode([token_id for token_id in self._checked_ids(ids) if token_id not in skipped])

    @known_keywords
    def decode_batch(self, rows: Iterable[Iterable[int]], *, skip_special: bool = False) -> list[str]:
        return [self.decode(row, skip_special=skip_special) for row in frames.unwrapped(rows)]

    @known_keywords
    def offsets(self, text: str, *, bos: bool = False, eos: bool = False, allow_special: bool = False) -> Tokens:
        """Return each token with its spans in `text`. BOS and EOS have empty spans."""
        before, after = self.bos_eos_ids(bos=bos, eos=eos)
        ids = self.encode(text, allow_special=allow_special)
        tokens = offsets.locate(self.backend, text, ids).tokens()
        return Tokens.of(offsets.with_bos_and_eos(tokens, text, before, after), self.backend)

    @known_keywords
    def offsets_of_ids(self, ids: Iterable[int]) -> Tokens:
        """Return each of the given ids with its spans in the text that they decode to."""
        return Tokens.of(offsets.locate_decoded(self.backend, self._checked_ids(ids)).tokens(), self.backend)

    @checked
    def at_size(self, vocab_size: int) -> "Tokenizer":
        """Return a smaller copy: the base symbols, added tokens and earliest merges, renumbered without gaps.

        A SuperBPE that is cut to its transition or below is the plain BPE that it grew from, pattern and all.
        """
        self.require(Edit.CUT)
        if vocab_size == self.vocab_size:
            return self
        smallest, largest = self.vocabulary.smallest_size, self.vocabulary.largest_size
        if not smallest <= vocab_size <= largest:
            raise TokError(f"{self.name} can be cut to sizes from {smallest} to {largest}, not {vocab_size}.")
        backend = self.vocabulary.cut_to(vocab_size)
        stage = self.training.get("first_stage")
        if stage and vocab_size <= stage["vocab_size"]:
            backend = vocabulary_of(backend).with_pattern(stage["pattern"])
        record = records.after_cutting(self.training, self.name, vocab_size)
        return Tokenizer(backend, self.config, f"{self.name}@{vocab_size}", record)

    @checked
    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write a folder that Tok and transformers open. `force` replaces a tokenizer that Tok wrote there."""
        return saving.write(folder, self.files(), force=force)

    def files(self) -> dict[str, bytes]:
        """Return the files that `save` writes, by name."""
        return saving.with_record(self.files_without_record(), self.record())

    def files_without_record(self) -> dict[str, bytes]:
        return {configs.FILE_NAME: self.config.to_file()} | self.backend.files() | self.extra_files

    def record(self) -> TrainingRecord:
        """Return the training record as it is saved."""
        facts: TrainingRecord = {
            "version": records.VERSION,
            "vocab_size": self.vocab_size,
            "special_ids": self.backend.special_tokens,
        }
        return facts | self.training | facts  # The facts come first in the file, and override older values.

    def bos_eos_ids(self, *, bos: bool, eos: bool) -> tuple[list[int], list[int]]:
        """Return the ids that `bos` and `eos` put before and after a text."""
        before = [self._required_id("bos", self.bos_id)] if bos else []
        after = [self._required_id("eos", self.eos_id)] if eos else []
        return before, after

    @property
    def encoding_path(self) -> EncodingPath:
        """Whether a corpus is encoded on the fast path, and if not, why."""
        return support.encoding_path(self.backend)

    @property
    def vocabulary(self) -> EditableVocabulary:
        """The vocabulary, for editing. Call `require` first, since a model type supports only some edits."""
        return vocabulary_of(self.backend)

    def require(self, edit: Edit) -> None:
        """Refuse an edit that this tokenizer's model type does not support."""
        if edit not in self.vocabulary.edits:
            raise TokError(f"{self.name} is a {self.kind} tokenizer, {edit.value}.")

    def _required_id(self, role: str, token_id: int | None) -> int:
        if token_id is None:
            raise TokError(f"{self.name} has no {role.upper()} token. Training takes one as {opt(role + '_token')}.")
        return token_id

    def _checked_ids(self, ids: Iterable[int]) -> list[int]:
        if not isinstance(ids, Iterable) or getattr(ids, "shape", None) == ():
            raise TokError(f"Ids are given as a list, not as {type(ids).__name__}.")
        listed = ids.tolist() if hasattr(ids, "tolist") else list(ids)
        tokens = self.backend.token_strings
        for token_id in listed:
            is_in_range = isinstance(token_id, int | np.integer) and 0 <= token_id < len(tokens)
            if not is_in_range or tokens[token_id] is None:
                highest = max(self.backend.vocab.values())
                raise TokError(f"{self.name} has no token with id {token_id!r}. Its highest id is {highest}.")
        return listed


def _checked_texts(texts: Iterable[Any], *, may_be_missing: bool = False) -> Sequence[str]:
    if advice := frames.how_to_run(texts):
        raise TokError(f"A {type(texts).__name__} holds no texts yet. {advice} Then give one column of the result.")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # Iterating over it might give its column names.
        raise TokError(f'Give one column of the {type(texts).__name__}, such as table["text"].')
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise TokError(f"A batch is a list of texts, not one {type(texts).__name__}. Use `encode` for one text.")
    listed = list(frames.unwrapped(texts))
    for index, text in enumerate(listed):
        if isinstance(text, str):
            utf8(text)
        elif not frames.is_missing(text):
            raise TokError(f"Text to encode must be a str, not {type(text).__name__}.")
        elif may_be_missing:
            listed[index] = ""
        else:
            raise TokError(f'Text {index:,} is missing. Leave out the missing values, or fill them with "".')
    return listed
