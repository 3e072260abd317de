"""The pass over a corpus that makes measurements."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np

from tok.analysis.measure.measurement import SAMPLE_ROW, Example, Group, Measurement, sparse
from tok.chat.encoder import ChatEncoder
from tok.chat.screening import Screen
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.characters import count_characters_and_words
from tok.kernels.jit import Int32s, Int64s, item_at, leaf
from tok.pipeline.documents import Batch, Document
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer

Encoder = BulkEncoder | ChatEncoder

_TRIAL_BYTES = 2_000_000
_SCATTER = np.uint32(0x9E3779B1)  # so that the lowest keys are not just the first lines


def measure(
    corpus: SplitCorpus,
    wanted: Sequence[tuple[Tokenizer, str]],
    screen: Screen | None,
    *,
    by_line: bool,
    allow_special: bool,
) -> list[Measurement]:
    """One for each tokenizer and side (all, train or val), from a single reading. `by_line` is for parallel text."""
    encoders: dict[Tokenizer, Encoder] = {}
    for each in dict.fromkeys(tokenizer for tokenizer, _ in wanted):
        if screen:
            encoders[each] = ChatEncoder(each, screen.template_of(each.name), allow_special)
        else:
            encoders[each] = BulkEncoder(each.backend, allow_special)
    encodings = [(encoders[each], each.vocab_size, side) for each, side in wanted]
    task = _Measuring(encodings, by_line, corpus.plan.size, screen)
    totals = [Measurement(each.vocab_size, side=side) for each, side in wanted]
    for measurement in totals:
        measurement.skipped.update(corpus.plan.skipped)
        if corpus.plan.sample:
            measurement.census.corpus_bytes = corpus.plan.sample.corpus_bytes
    return reduce(task.add, corpus.run(task, "Encoding"), totals)


class _Side:
    """The documents of a batch on one side, and what is known of them without a tokenizer."""

    def __init__(self, batch: Batch, side: str, by_line: bool, rejected: set[int]) -> None:
        by_position = batch.side(side)
        for position in rejected:
            by_position.pop(position, None)
        self.documents = list(by_position.values())
        self.members: dict[str, list[int]] = {}
        for index, document in enumerate(self.documents):
            self.members.setdefault(document.group, []).append(index)
        self.trial: list[Document] = []
        self.totals = {name: self._totals(members) for name, members in self.members.items()}
        self.rows = rows = np.zeros(len(self.documents), SAMPLE_ROW)
        rows["part"], rows["position"] = batch.part, list(by_position)
        rows["line"] = [document.place.number for document in self.documents]
        rows["bytes"] = [len(document.data) for document in self.documents]
        rows["key"] = rows["line"] if by_line else [zlib.crc32(document.data) for document in self.documents]
        rows["key"] *= _SCATTER
        for number, members in enumerate(self.members.values()):
            rows["group"][members] = number

    def _totals(self, members: list[int]) -> tuple[int, int, int, int]:
        """Documents, bytes, characters and words."""
        joined, spaces = b" ".join([self.documents[index].data for index in members]), len(members) - 1
        characters, words = count_characters_and_words(joined)
        return len(members), len(joined) - spaces, characters - spaces, words


def _trial_documents(batch: Batch, census: CorpusStats, corpus_bytes: int, rejected: set[int]) -> list[Document]:
    """Some training text of each group. Held-out text is too little to show that a tokenizer loses none."""
    share = _TRIAL_BYTES / corpus_bytes if corpus_bytes else float(batch.first == 0)  # of a stream, its beginning
    room, chosen = {group: share * size for group, size in census.group_bytes.items()}, []
    for position, (document, cut) in enumerate(zip(batch.documents, batch.cuts, strict=True), batch.first):
        if position not in rejected and room[document.group] > 0 and cut == len(document.data) <= _TRIAL_BYTES:
            room[document.group] -= cut
            chosen.append(document)
    return chosen


@dataclass
class _Measuring:
    wanted: list[tuple[Encoder, int, str]]
    by_line: bool
    corpus_bytes: int
    screen: Screen | None
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> list[Measurement]:
        rejected = self.screen.rejected(batch) if self.screen else set()
        sides = {side: _Side(batch, side, self.by_line, rejected) for side in {side for _, _, side in self.wanted}}
        census = CorpusStats.of(batch)
        if "val" in sides:
            sides["val"].trial = _trial_documents(batch, census, self.corpus_bytes, rejected)
        measurements = [_measure(sides[side], encoder, size) for encoder, size, side in self.wanted]
        for measurement in measurements:
            measurement.skipped.update(batch.skipped)
            measurement.census.update(census)
        return measurements

    def combine(self, part: Part, partials: Iterator[list[Measurement]]) -> list[Measurement]:
        return reduce(self.add, partials)

    def add(self, totals: list[Measurement], more: list[Measurement]) -> list[Measurement]:
        return [total.add(other, by_line=self.by_line) for total, other in zip(totals, more, strict=True)]


def _measure(side: _Side, encoder: Encoder, vocab_size: int) -> Measurement:
    encoded, measurement = encoder.encode(side.documents), Measurement(vocab_size, sample=side.rows.copy())
    measurement.sample["tokens"] = encoded.lengths
    measurement.lengths.update(encoded.lengths.tolist())
    bounds = np.concatenate([[0], np.cumsum(encoded.lengths)])
    for name, members in side.members.items():
        counts = np.zeros(vocab_size, np.int64)
        _tally(encoded.ids, bounds, np.array(members), counts)
        measurement.groups[name] = Group(*sparse(counts), *side.totals[name])
    for document, change in encoder.changes(side.documents, encoded):
        example = Example(document.place, change.original, change.decoded)
        if change.only_normalised:
            measurement.normalised_documents += 1
            measurement.first_normalised = measurement.first_normalised or example
        else:
            measurement.lost_documents += 1
            measurement.first_lost = measurement.first_lost or example
    if side.trial and encoder.may_lose_text and not measurement.first_lost:
        changes = encoder.changes(side.trial, encoder.encode(side.trial))
        lost = (Example(where.place, how.original, how.decoded) for where, how in changes if not how.only_normalised)
        measurement.first_lost = next(lost, None)
    return measurement


@leaf
def _tally(ids: Int32s, bounds: Int64s, documents: Int64s, counts: Int64s) -> None:
    """`np.bincount` would copy the ids twice first."""
    for document in documents:
        for at in range(bounds[document], bounds[document + 1]):
            counts[np.uint32(item_at(ids, at))] += 1
