"""`tok inspect`: what some shards hold."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from tok.base import progress
from tok.base.errors import TokError
from tok.base.units import counted
from tok.chat.loss import mask_spans
from tok.pipeline.columns import Array
from tok.shards.export.layout import default_boundary
from tok.shards.reading import Shards
from tok.shards.runs import CHUNK_TOKENS
from tok.tokenizer.tokenizer import Tokenizer

_IMPLAUSIBLE_ID = 1 << 22
_IDS_LOOKED_AT, _FEWEST_PAIRS = 10_000, 8


@dataclass
class Lengths:
    min: int
    median: int
    mean: float
    max: int


@dataclass
class ShardDocument:
    index: int
    ids: list[int]  # with its boundary
    text: str | None  # without it; None where there is no tokenizer
    learned: list[bool] | None = None  # for each id, where the shards have labels
    learned_spans: list[tuple[int, int]] | None = None  # the same, as characters of the text


@dataclass
class Inspection:
    format: str
    dtype: str
    files: int
    tokens: int
    documents: int | None  # None for bare ids with no known boundary
    highest_id: int | None
    boundary_id: int | None
    lengths: Lengths | None
    document: ShardDocument | None = None
    warnings: list[str] = field(default_factory=list)
    tokenizer: str | None = None  # the name of the one that decoded it
    learned_tokens: int | None = None  # where the shards have labels


class DocumentFinder:
    """Documents come from the format's index, else from the boundary id."""

    def __init__(self, shards: Shards, tokenizer: Tokenizer | None) -> None:
        self.shards, self.tokenizer, manifest = shards, tokenizer, shards.manifest
        self._is_indexed = all(shard.lengths is not None for shard in shards.stored)
        self.boundary_id: int | None = None
        if manifest:
            self.boundary_id, self._before, self._after = manifest.boundary_id, manifest.ids_before, manifest.ids_after
        else:
            if tokenizer and (name := default_boundary(tokenizer)):
                self.boundary_id = tokenizer.token_to_id(name)
            mark = [] if self.boundary_id is None else [self.boundary_id]
            is_leading = shards.ids(0, 1) == mark or shards.stored[0].format in ("llmc", "npy")
            self._before, self._after = (mark, []) if is_leading else ([], mark)
        self.can_find = self._is_indexed or self.boundary_id is not None

    def ends(self) -> Iterator[Array]:
        """Where each document ends, a chunk at a time."""
        at = last = found = 0
        if self._is_indexed:
            for shard in self.shards.stored:
                yield at + np.cumsum(shard.lengths)  # type: ignore[arg-type]
                at += shard.tokens
            return
        for ids in self.shards.chunks():
            marks = np.flatnonzero(ids == self.boundary_id) + at
            ends = marks + 1 if self._after else marks[marks > 0]
            if self._before == self._after:  # one id opens and closes, so every second one ends a document
                ends, found = ends[(found + 1) % 2 :: 2], found + len(ends)
            at, last = at + len(ids), ends[-1] if len(ends) else last
            yield ends
        yield np.array([at] if at > last else [], np.int64)

    def document(self, index: int) -> ShardDocument:
        if not self.can_find:
            raise TokError(
                "These are bare ids, so documents can only be found by a separator token. "
                "Name the tokenizer that made them."
            )
        start = passed = 0
        for ends in self.ends():
            if 0 <= index - passed < len(ends):
                return self._document(index, int(np.append(start, ends)[index - passed]), int(ends[index - passed]))
            start, passed = ends[-1] if len(ends) else start, passed + len(ends)
        raise TokError(f"There is no document {index}: they are numbered from 0 to {passed - 1:,}.")

    def _document(self, index: int, start: int, end: int) -> ShardDocument:
        ids, tokenizer = self.shards.ids(start, end), self.tokenizer
        learned = self.shards.learned(start, end) if self.shards.has_labels else None
        if learned and len(learned) == len(ids) and tokenizer:
            with suppress(TokError):  # for ids that it lacks
                chars = np.array([token.chars for token in tokenizer.offsets_of_ids(ids)])
                return ShardDocument(index, ids, tokenizer.decode(ids), learned, mask_spans(chars, np.array(learned)))
        return ShardDocument(index, ids, self._text(ids), learned)

    def _text(self, ids: list[int]) -> str | None:
        if self.tokenizer is None:
            return None
        ids = ids[len(self._before) :] if ids[: len(self._before)] == self._before else ids
        ids = ids[: -len(self._after)] if self._after and ids[-len(self._after) :] == self._after else ids
        spellings = self.tokenizer.backend.token_strings
        runs = groupby(ids, key=lambda token_id: 0 <= token_id < len(spellings) and spellings[token_id] is not None)
        decode = self.tokenizer.decode
        return "".join(decode(run) if known else "".join(f"<id {i}>" for i in run) for known, run in runs)


def inspect(finder: DocumentFinder, document: int | None) -> Inspection:
    shards, tokenizer = finder.shards, finder.tokenizer
    highest, strangers = _scan_ids(shards, tokenizer)
    documents, lengths = _count_documents(finder) if finder.can_find else (None, None)
    format, dtype, files = shards.stored[0].format, shards.stored[0].dtype.name, len(shards.paths)
    result = Inspection(format, dtype, files, shards.tokens, documents, highest, finder.boundary_id, lengths)
    result.tokenizer = tokenizer.name if tokenizer else None
    if shards.has_labels:
        starts = range(0, shards.tokens, CHUNK_TOKENS)
        result.learned_tokens = sum(sum(shards.learned(start, start + CHUNK_TOKENS)) for start in starts)
    if strangers and tokenizer:
        result.warnings.append(
            f"The shards hold {counted(strangers, 'id')} that {tokenizer.name} does not have. It has "
            f"{tokenizer.vocab_size:,} tokens, and the highest id here is {highest:,}. "
            "Either the tokenizer or the type of the ids is wrong."
        )
    elif doubt := _doubt_about_width(shards, highest or 0):
        result.warnings.append(doubt)
    if document is not None:
        result.document = finder.document(document)
    return result


def _doubt_about_width(shards: Shards, highest: int) -> str | None:
    """Bare ids can be read at any width. Read too wide they are huge, and read too narrow every second one is tiny."""
    dtype = shards.stored[0].dtype
    if shards.manifest:
        return None
    if highest >= _IMPLAUSIBLE_ID:
        return (
            f"The highest id is {highest:,}, which no vocabulary reaches. The ids are probably narrower than {dtype}."
        )
    first = np.array(shards.ids(0, _IDS_LOOKED_AT))
    low, high = first[::2], first[1::2]
    most_of_a_high_half = 15 if dtype.itemsize == 2 else 0  # in a vocabulary of up to a million
    if len(high) >= _FEWEST_PAIRS and high.max() <= most_of_a_high_half < np.median(low):
        return f"Every second id is 0 or close to it. The ids are probably wider than {dtype}."
    return None


def _scan_ids(shards: Shards, tokenizer: Tokenizer | None) -> tuple[int | None, int]:
    """The highest id, and how many the tokenizer lacks."""
    spellings = tokenizer.backend.token_strings if tokenizer else []
    is_known = np.array([False, *(spelling is not None for spelling in spellings), False])
    highest, strangers, done = None, 0, 0
    for ids in shards.chunks():
        highest, done = max(highest or 0, int(ids.max())), done + len(ids)
        if tokenizer:
            strangers += len(ids) - int(is_known.take(ids.astype(np.int64) + 1, mode="clip").sum())
        progress.report("Reading", done, shards.tokens)
    return highest, strangers


def _count_documents(finder: DocumentFinder) -> tuple[int, Lengths | None]:
    counts: Counter[int] = Counter()  # by length
    start = 0
    for ends in filter(len, finder.ends()):
        values, repeats = np.unique(np.diff(ends, prepend=start), return_counts=True)
        counts.update(dict(zip(values.tolist(), repeats.tolist(), strict=True)))
        start = ends[-1]
    if not (documents := counts.total()):
        return 0, None
    values, repeats = np.array(sorted(counts.items())).T
    median = values[np.searchsorted(np.cumsum(repeats), documents / 2)]
    return documents, Lengths(int(values[0]), int(median), finder.shards.tokens / documents, int(values[-1]))
