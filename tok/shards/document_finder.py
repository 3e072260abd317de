"""Finding and decoding the documents in shards."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tok.base import progress
from tok.base.errors import TokError
from tok.chat.loss import mask_spans
from tok.pipeline.columns import Array
from tok.shards.export.layout import default_separator
from tok.shards.reading import Shards
from tok.shards.runs import in_chunks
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
            is_leading = shards.ids(0, 1).tolist() == separator or shards.stored[0].format in ("llmc", "npy")
            self._before, self._after = (separator, []) if is_leading else ([], separator)
        self.can_find = self._is_indexed or self.boundary_id is not None

    def ends(self) -> Iterator[Array]:
        """Yield the position at which each document ends, a chunk at a time."""
        if not self.can_find:
            raise TokError(
                "These are bare ids, so documents can only be found by a separator token. "
                "Name the tokenizer that made them."
            )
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

    def texts(self) -> Iterator[tuple[int, list[int], bytes]]:
        """Yield the position, the ids and the text of every document. A packed one may end inside a character."""
        assert self.tokenizer
        start = 0
        for ends in filter(len, self.ends()):
            for lengths in in_chunks(np.diff(ends, prepend=start)):
                ids, offset = self.shards.ids(start, start + int(lengths.sum())), start
                are_all_known = self.are_known(ids).all()
                for length in lengths.tolist():
                    document = ids[start - offset : start - offset + length].tolist()
                    own = self._without_separators(document)
                    text = self.tokenizer.backend.decode(own) if are_all_known else self._decode_any(own).encode()
                    yield start, document, text
                    start += length
                progress.report("Searching", start, self.shards.tokens)

    def document(self, index: int) -> ShardDocument:
        start = passed = 0
        for ends in filter(len, self.ends()):
            row = index - passed
            if 0 <= row < len(ends):
                starts = np.append(start, ends)
                return self._document(index, int(starts[row]), int(ends[row]))
            start = ends[-1]
            passed += len(ends)
        others = f"they are numbered from 0 to {passed - 1:,}" if passed else "the shards hold none"
        raise TokError(f"There is no document {index}: {others}.")

    def _document(self, index: int, start: int, end: int) -> ShardDocument:
        ids = self.shards.ids(start, end).tolist()
        loss_mask = self.shards.loss_mask(start, end).tolist() if self.shards.has_loss_mask else None
        if self.tokenizer is None:
            return ShardDocument(index, ids, None, loss_mask)
        if loss_mask and len(loss_mask) == len(ids):
            with suppress(TokError):  # the tokenizer may lack some of the ids
                chars = np.array([token.chars for token in self.tokenizer.offsets_of_ids(ids)])
                spans = mask_spans(chars, np.array(loss_mask))
                return ShardDocument(index, ids, self._decode(ids), loss_mask, spans)
        return ShardDocument(index, ids, self._decode_any(self._without_separators(ids)), loss_mask)

    def _without_separators(self, ids: list[int]) -> list[int]:
        if ids[: len(self._before)] == self._before:
            ids = ids[len(self._before) :]
        if self._after and ids[-len(self._after) :] == self._after:
            ids = ids[: -len(self._after)]
        return ids

    def _decode(self, ids: list[int]) -> str:
        assert self.tokenizer
        return self.tokenizer.backend.decode(ids).decode(errors="replace")

    def _decode_any(self, ids: list[int]) -> str:
        """Decode ids, and show by its number any that the tokenizer lacks."""
        texts, start = [], 0
        for unknown in np.flatnonzero(~self.are_known(np.array(ids))).tolist():
            texts += [self._decode(ids[start:unknown]), f"<id {ids[unknown]}>"]
            start = unknown + 1
        return "".join([*texts, self._decode(ids[start:])])

    def are_known(self, ids: Array) -> Array:
        """Return, for each id, whether the tokenizer has it."""
        return self._is_known.take(ids.astype(np.int64, copy=False) + 1, mode="clip")

    @cached_property
    def _is_known(self) -> Array:
        """The first and last elements stand for the ids that lie below and above the vocabulary."""
        spellings = self.tokenizer.backend.token_strings if self.tokenizer else []
        return np.array([False, *(spelling is not None for spelling in spellings), False])
