"""Finding and decoding the documents in shards."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tok.base.errors import TokError
from tok.chat.loss import mask_spans
from tok.pipeline.columns import Array
from tok.shards.export.layout import default_separator
from tok.shards.reading import Shards
from tok.tokenizer.tokenizer import Tokenizer


@dataclass
class ShardDocument:
    """One document. The fields are keys of `tok inspect --json`."""

    index: int
    ids: list[int]  # with its separators
    text: str | None  # without its separators; None where there is no tokenizer
    learned: list[bool] | None = None  # the loss mask, where the shards have one
    learned_spans: list[tuple[int, int]] | None = None  # the characters of the text that carry loss


class DocumentFinder:
    """Finds documents by the format's index where there is one, and otherwise by the document separator."""

    def __init__(self, shards: Shards, tokenizer: Tokenizer | None) -> None:
        self.shards = shards
        self.tokenizer = tokenizer
        self.boundary_id: int | None = None
        self._is_indexed = all(shard.lengths is not None for shard in shards.stored)
        if manifest := shards.manifest:
            self.boundary_id = manifest.boundary_id
            self._before, self._after = manifest.ids_before, manifest.ids_after
        else:
            if tokenizer and (name := default_separator(tokenizer)):
                self.boundary_id = tokenizer.token_to_id(name)
            separator = [] if self.boundary_id is None else [self.boundary_id]
            is_leading = shards.ids(0, 1) == separator or shards.stored[0].format in ("llmc", "npy")
            self._before, self._after = (separator, []) if is_leading else ([], separator)
        self.can_find = self._is_indexed or self.boundary_id is not None

    def ends(self) -> Iterator[Array]:
        """Yield the position at which each document ends, a chunk at a time."""
        return self._ends_by_index() if self._is_indexed else self._ends_by_separator()

    def _ends_by_index(self) -> Iterator[Array]:
        offset = 0
        for shard in self.shards.stored:
            yield offset + np.cumsum(shard.lengths)  # type: ignore[arg-type]
            offset += shard.tokens

    def _ends_by_separator(self) -> Iterator[Array]:
        offset = last_end = separators_seen = 0
        for ids in self.shards.chunks():
            separators = offset + np.flatnonzero(ids == self.boundary_id)
            ends = separators + 1 if self._after else separators[separators > 0]
            if self._before == self._after:  # one id opens and closes, so every second one ends a document
                first_closing = (separators_seen + 1) % 2
                separators_seen += len(ends)
                ends = ends[first_closing::2]
            offset += len(ids)
            if len(ends):
                last_end = ends[-1]
            yield ends
        yield np.array([offset] if offset > last_end else [], np.int64)

    def document(self, index: int) -> ShardDocument:
        if not self.can_find:
            raise TokError(
                "These are bare ids, so documents can only be found by a separator token. "
                "Name the tokenizer that made them."
            )
        start = passed = 0
        for ends in filter(len, self.ends()):
            row = index - passed
            if 0 <= row < len(ends):
                starts = np.append(start, ends)
                return self._document(index, int(starts[row]), int(ends[row]))
            start = ends[-1]
            passed += len(ends)
        raise TokError(f"There is no document {index}: they are numbered from 0 to {passed - 1:,}.")

    def _document(self, index: int, start: int, end: int) -> ShardDocument:
        ids = self.shards.ids(start, end)
        loss_mask = self.shards.loss_mask(start, end) if self.shards.has_loss_mask else None
        if loss_mask and len(loss_mask) == len(ids) and self.tokenizer:
            with suppress(TokError):  # the tokenizer may lack some of the ids
                chars = np.array([token.chars for token in self.tokenizer.offsets_of_ids(ids)])
                spans = mask_spans(chars, np.array(loss_mask))
                return ShardDocument(index, ids, self.tokenizer.decode(ids), loss_mask, spans)
        return ShardDocument(index, ids, self._text(ids), loss_mask)

    def _text(self, ids: list[int]) -> str | None:
        """Decode a document without its separators. An id that the tokenizer lacks is shown by its number."""
        if self.tokenizer is None:
            return None
        if ids[: len(self._before)] == self._before:
            ids = ids[len(self._before) :]
        if self._after and ids[-len(self._after) :] == self._after:
            ids = ids[: -len(self._after)]
        spellings = self.tokenizer.backend.token_strings

        def is_known(token_id: int) -> bool:
            return 0 <= token_id < len(spellings) and spellings[token_id] is not None

        texts = []
        for are_known, stretch in groupby(ids, key=is_known):
            if are_known:
                texts.append(self.tokenizer.decode(stretch))
            else:
                texts += [f"<id {token_id}>" for token_id in stretch]
        return "".join(texts)
