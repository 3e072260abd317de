"""The pass over a corpus that makes measurements."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np

from tok.analysis.measurement import SAMPLE_ROW, Example, Group, Measurement, sparse
from tok.corpus.documents import Batch, Document
from tok.corpus.parts import Part
from tok.corpus.plan import Plan
from tok.corpus.running import WHOLE_PART, Workers
from tok.corpus.split import Split
from tok.pieces.scanner import count_characters_and_words
from tok.tokenizer.bulk import BulkEncoder
from tok.tokenizer.families import Family


def measure(
    plan: Plan,
    wanted: Sequence[tuple[Family, str]],
    split: Split,
    workers: Workers,
    *,
    by_line: bool = False,
    allow_special: bool = False,
) -> list[Measurement]:
    """One for each tokenizer and side (all, train or val), from a single reading. `by_line` is for parallel text."""
    encoders = {family: BulkEncoder(family, allow_special) for family in dict.fromkeys(family for family, _ in wanted)}
    task = _Measuring([(encoders[family], family.vocab_size, side) for family, side in wanted], split, by_line)
    totals = [Measurement(family.vocab_size) for family, _ in wanted]
    for measurement in totals:
        measurement.skipped.update(plan.skipped)
    return reduce(task.add, workers.run(task, plan.parts, "Encoding"), totals)


class _Side:
    """The documents of a batch on one side, and what is known of them without a tokenizer."""

    def __init__(self, batch: Batch, side: str, split: Split, by_line: bool) -> None:
        self.documents: list[Document] = []
        self.members: dict[str, list[int]] = {}
        numbers: dict[str, int] = {}
        rows = []
        for position, document in enumerate(batch.documents, batch.first):
            if side != "all" and not (document := document._replace(data=split.cut(document.data)[side == "val"])).data:
                continue
            self.members.setdefault(document.group, []).append(len(self.documents))
            self.documents.append(document)
            line = document.place.number
            key = (line if by_line else zlib.crc32(document.data)) * 0x9E3779B1 & 0xFFFFFFFF
            rows.append(
                (
                    key,
                    numbers.setdefault(document.group, len(numbers)),
                    batch.part,
                    position,
                    line,
                    len(document.data),
                    0,
                )
            )
        self.rows = np.array(rows, SAMPLE_ROW)
        self.totals = {}
        for name, members in self.members.items():
            characters, words = count_characters_and_words(b" ".join([self.documents[i].data for i in members]))
            self.totals[name] = (
                len(members),
                int(self.rows["bytes"][members].sum()),
                characters - len(members) + 1,
                words,
            )


@dataclass
class _Measuring:
    wanted: list[tuple[BulkEncoder, int, str]]
    split: Split
    by_line: bool
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> list[Measurement]:
        sides = {side: _Side(batch, side, self.split, self.by_line) for side in {side for _, _, side in self.wanted}}
        measurements = [_measure(sides[side], encoder, size) for encoder, size, side in self.wanted]
        for measurement in measurements:
            measurement.skipped.update(batch.skipped)
        return measurements

    def combine(self, part: Part, partials: Iterator[list[Measurement]]) -> list[Measurement]:
        return reduce(self.add, partials)

    def add(self, totals: list[Measurement], more: list[Measurement]) -> list[Measurement]:
        return [total.add(other, by_line=self.by_line) for total, other in zip(totals, more, strict=True)]


def _measure(side: _Side, encoder: BulkEncoder, vocab_size: int) -> Measurement:
    encoded, measurement = encoder.encode(side.documents), Measurement(vocab_size, sample=side.rows.copy())
    measurement.sample["tokens"] = encoded.lengths
    bounds = [0, *np.cumsum(encoded.lengths).tolist()]
    for name, members in side.members.items():
        ids = np.concatenate([encoded.ids[bounds[index] : bounds[index + 1]] for index in members])
        measurement.groups[name] = Group(*sparse(np.bincount(ids)), *side.totals[name])
    for change in encoder.changes(side.documents, encoded):
        example = Example(side.documents[change.document].place, change.original, change.decoded)
        if change.only_normalised:
            measurement.normalised_documents += 1
            measurement.first_normalised = measurement.first_normalised or example
        else:
            measurement.lost_documents += 1
            measurement.first_lost = measurement.first_lost or example
    return measurement
