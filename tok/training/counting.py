"""Counting the distinct pieces of a corpus, on both sides of the split."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import ClassVar, NamedTuple

import numpy as np

from tok.base import progress
from tok.base.errors import OptionError, TokError
from tok.corpus.documents import Batch, Document, Skipped, Totals
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.corpus.shares import check_named, left_out, shares_of
from tok.corpus.split.census import Census
from tok.corpus.split.rules import SIDES, Split
from tok.corpus.tasks import SplitCorpus
from tok.options.groups import MergingOptions
from tok.pieces.frequencies import PieceCounts
from tok.pieces.jit import WORD
from tok.pieces.scanner import Block, scan
from tok.tokenizer.families.json_family import JsonFamily
from tok.training import memory

WEIGHT_UNIT = 1000  # weights are kept in thousandths, so that counts stay whole numbers
_ROOM_A_STORED_BYTE = 8
_KEPT_ON_DROPPING = 0.6  # leaves room to go on, so that dropping is rare


class Pile(NamedTuple):
    """Documents that are counted together."""

    side: str
    weight: int
    group: str  # empty, but for text that must be weighed by group


@dataclass
class Counted:
    pieces: dict[Pile, PieceCounts] = field(default_factory=dict)
    totals: dict[str, Totals] = field(default_factory=lambda: {side: Totals() for side in SIDES})
    skipped: Skipped = field(default_factory=Skipped)
    weighted_groups: set[str] = field(default_factory=set)
    census: Census = field(default_factory=Census)
    dropped_pieces: int = 0
    largest_document: int = 0

    def for_training(self) -> tuple[PieceCounts, int]:
        """The training side with its weights applied, and what one occurrence counts as."""
        tables = [(pile.weight, counts) for pile, counts in self.pieces.items() if pile.side == "train"]
        if [weight for weight, _ in tables] == [WEIGHT_UNIT]:
            return tables[0][1], 1
        weighted = PieceCounts()
        for weight, counts in tables:
            weighted.update(counts, weight)
        return weighted, WEIGHT_UNIT


@dataclass(frozen=True)
class _Counting:
    family: JsonFamily
    split: Split
    weights: Mapping[str, int]
    max_memory: int
    mix: Mapping[str, float] | None = None
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> Counted:
        groups = {document.group for document in batch.documents}
        counted = Counted(skipped=batch.skipped, weighted_groups=groups & self.weights.keys(), census=Census.of(batch))
        counted.largest_document = max((len(document.data) for document in batch.documents), default=0)
        for side in SIDES:
            documents = list(batch.side(side).values())
            counted.totals[side] = Totals.of(documents)
            piles: dict[Pile, list[Document]] = {}
            pile_of = {group: self._pile(side, group) for group in groups}
            for document in documents:
                piles.setdefault(pile_of[document.group], []).append(document)
            counted.pieces |= {pile: PieceCounts(self._blocks(members)) for pile, members in piles.items()}
        return counted

    def _pile(self, side: str, group: str) -> Pile:
        if self.mix and side == "train":  # its weight follows from its size, once that is known
            return Pile(side, WEIGHT_UNIT, group) if group in self.mix else Pile(side, 0, "")
        is_uneven = side == "val" and self.split.by == "group"
        return Pile(side, self.weights.get(group, WEIGHT_UNIT), group if is_uneven else "")

    def _blocks(self, documents: list[Document]) -> Iterable[Block]:
        if scanner := self.family.abilities.scanner:
            return scan([document.data for document in documents], scanner)
        data, bounds = self.family.splitter.packed([document.data.decode() for document in documents])
        return [Block(np.append(data, np.zeros(WORD, np.uint8)), bounds)]

    def combine(self, part: Part, partials: Iterator[Counted]) -> Counted:
        return reduce(self.add, partials)

    def add(self, total: Counted, more: Counted) -> Counted:
        for key, counts in more.pieces.items():
            if total.pieces.setdefault(key, counts) is not counts:
                total.pieces[key].update(counts)
        total.totals = {side: total.totals[side] + more.totals[side] for side in SIDES}
        total.skipped.update(more.skipped)
        total.weighted_groups |= more.weighted_groups
        total.census.update(more.census)
        total.dropped_pieces += more.dropped_pieces
        total.largest_document = max(total.largest_document, more.largest_document)
        self._drop_rarest(total)
        return total

    def _drop_rarest(self, total: Counted) -> None:
        tables = total.pieces.values()
        needed = memory.training_bytes(sum(map(len, tables)), sum(counts.table.bytes for counts in tables))
        if needed <= self.max_memory:
            return
        share = _KEPT_ON_DROPPING * (self.max_memory - memory.BASE_BYTES) / (needed - memory.BASE_BYTES)
        for key, counts in total.pieces.items():
            order = counts.rarest_last()
            sizes = np.cumsum(np.diff(counts.table.bounds)[order])
            kept = min(int(share * len(counts)), int(np.searchsorted(sizes, share * counts.table.bytes)))
            total.dropped_pieces += len(counts) - kept
            total.pieces[key] = counts.only(order[:kept])


def count_pieces(corpus: SplitCorpus, family: JsonFamily, options: MergingOptions) -> Counted:
    plan, split, weights, max_memory = corpus.plan, corpus.split, options.weight or {}, options.max_memory
    for group, weight in weights.items():
        if not (weight == 0 or 1 / WEIGHT_UNIT <= weight <= 10_000):
            raise OptionError("weight", f"of {group!r} must be 0, or from 0.001 to 10,000, not {weight}.")
    if max_memory is not None and max_memory < (least := memory.BASE_BYTES + 10_000_000):
        problem = f"must be at least {least // 10**6}M: Python and its libraries take most of that."
        raise OptionError("max_memory", problem)
    if reason := family.abilities.why_not_mergeable:
        raise TokError(f"Tok cannot add merges to this tokenizer and be sure of the result: {reason}")
    scaled = {group: round(weight * WEIGHT_UNIT) for group, weight in weights.items()}
    task, total = _Counting(family, split, scaled, max_memory or memory.default_limit(), options.mix), Counted()
    total.skipped.update(plan.skipped)
    # Each part is counted apart, and a large one's table may be large too.
    room_a_part = _ROOM_A_STORED_BYTE * max(1, *(part.size for part in plan.parts))
    most_parts = max(1, (task.max_memory - memory.BASE_BYTES) // room_a_part)
    total = reduce(task.add, corpus.run(task, "Counting pieces", most_parts=most_parts), total)
    if not total.totals["train"].documents:
        if total.totals["val"].documents:
            raise TokError("Every document was held out, so there is nothing to train on. Lower --val-frac.")
        raise plan.nothing_to_read(total.skipped)
    check_named(weights, total.weighted_groups | total.census.group_bytes.keys(), "weight")
    if options.mix:
        mixed = _weights_of(options.mix, total.census)
        total.pieces = {
            pile._replace(weight=mixed.get(pile.group, 0)) if pile.side == "train" else pile: counts
            for pile, counts in total.pieces.items()
        }
    for counts in total.pieces.values():
        counts.table.freeze()
    return total


def _weights_of(mix: Mapping[str, float], census: Census) -> dict[str, int]:
    """Those that give each group its share of the training bytes."""
    sizes = {name: size - census.held_out_bytes[name] for name, size in census.group_bytes.items()}
    weights = {name: share / sizes[name] for name, share in shares_of(mix, sizes).items()}
    if max(weights.values()) > 100_000 * (least := min(weights.values())):
        raise OptionError("mix", "would count one group's text over 100,000 times as much as another's. Even it out.")
    # The bytes in all stay as they are, unless a weight would then be too small to keep in thousandths.
    scale = max(sum(sizes[name] for name in mix), 0.1 / least)
    for note in left_out(mix, sizes):
        progress.note(note)
    return {name: round(weight * scale * WEIGHT_UNIT) for name, weight in weights.items()}
