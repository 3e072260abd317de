"""Encoding that keeps each group in runs of its own, and passes over the text that a mix will not need."""

from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from tok.base.files import digest
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.survey.groups import POOL
from tok.pipeline.documents import Batch, Document
from tok.shards.export.encode_text import EncodedBatch, EncodedPart, PartEncoder
from tok.shards.runs import LENGTH, EncodedDocuments, Run

SIZES = "sizes"  # beside the sides: runs with no ids, whose lengths are the training documents' bytes


@dataclass(frozen=True)
class Selection:
    """Which documents are encoded. All held-out text of the groups that are kept is."""

    seed: int
    kept: tuple[str, ...] | None = None  # None for all
    rates: dict[str, float] = field(default_factory=dict)  # the chance of a training document, where it is below 1
    is_pooled: bool = False

    def of(self, batch: Batch) -> Batch:
        """In the order of their groups."""
        chances = np.random.default_rng([self.seed, batch.part, batch.first]).random(len(batch.documents)).tolist()
        chosen = []
        for document, cut, chance in zip(batch.documents, batch.cuts, chances, strict=True):
            if self.kept is not None and document.group not in self.kept:
                continue
            if chance < self.rates.get(document.group, 1):
                chosen.append((document, cut))
            elif held_out := document.data[cut:]:
                chosen.append((document._replace(data=held_out), 0))
        chosen.sort(key=lambda each: each[0].group)
        return batch._replace(documents=[document for document, _ in chosen], cuts=[cut for _, cut in chosen])


@dataclass
class GroupEncoder(PartEncoder):
    selection: Selection = field(kw_only=True)

    def work(self, batch: Batch) -> EncodedBatch:
        if self.selection.is_pooled:
            batch = batch._replace(documents=[document._replace(group=POOL) for document in batch.documents])
        return super().work(self.selection.of(batch))._replace(census=CorpusStats.of(batch))

    def keep(self, part: EncodedPart, side: str, documents: list[Document], encoded: EncodedDocuments) -> None:
        first = at = 0
        for group, members in groupby(documents, lambda document: document.group):
            sizes = np.array([len(document.data) for document in members], LENGTH)
            lengths = encoded.lengths[first : first + len(sizes)]
            own = EncodedDocuments(encoded.ids[at : at + int(lengths.sum())], lengths)
            first, at = first + len(sizes), at + len(own.ids)
            lanes = {side: own} | ({SIZES: EncodedDocuments(own.ids[:0], sizes)} if side == "train" else {})
            for lane, content in lanes.items():
                part.runs.setdefault(name := _name(lane, group), [])
                self.store.add(part, name, content)


def runs_of(parts: list[EncodedPart], lane: str, group: str) -> list[Run]:
    """A group's runs of one side, or of SIZES."""
    name = _name(lane, group)
    return [run for part in parts for run in part.runs.get(name, [])]


def _name(lane: str, group: str) -> str:
    return f"{lane}-{digest(group)}"
