"""Counting the distinct pieces of a corpus, on both sides of the split."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import ClassVar, NamedTuple

import numpy as np

from tok.base import limits, progress
from tok.base.errors import OptionError, TokError
from tok.base.messages import opt
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.corpus.shares import check_named, left_out, shares_of
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES, Split
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.packing import PADDING, packed
from tok.options.training import MergingOptions
from tok.pipeline.documents import Batch, Diagnostics, Document, Totals
from tok.pretokens.blocks import Block
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.scanner import scan_packed
from tok.secrets.scan import find_secrets, find_secrets_with_gaps
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.support import capabilities_of
from tok.training import memory

WEIGHT_UNIT = 1000  # weights are kept in thousandths, so that counts stay whole numbers
_ROOM_A_STORED_BYTE = 8
_KEPT_ON_DROPPING = 0.6  # leaves room to go on, so that dropping is rare


class Pile(NamedTuple):
    """Documents that are counted together."""

    side: str
    weight: int
    group: str  # empty, unless groups are counted apart, or the text must be weighted by them


@dataclass
class CountedCorpus:
    tables: dict[Pile, PretokenCounts] = field(default_factory=dict)
    totals: dict[str, Totals] = field(default_factory=lambda: {side: Totals() for side in SIDES})
    skipped: Diagnostics = field(default_factory=Diagnostics)
    weighted_groups: set[str] = field(default_factory=set)
    stats: CorpusStats = field(default_factory=CorpusStats)
    dropped_pretokens: int = 0
    largest_document: int = 0
    secrets: Counter[str] = field(default_factory=Counter)  # in the training text, by kind

    def for_training(self) -> tuple[PretokenCounts, int]:
        """The training side with its weights applied, and what one occurrence counts as."""
        tables = [(pile.weight, counts) for pile, counts in self.tables.items() if pile.side == "train"]
        unit = 1 if all(weight == WEIGHT_UNIT for weight, _ in tables) else WEIGHT_UNIT
        if len(tables) == unit == 1:
            return tables[0][1], unit
        weighted = PretokenCounts()
        for weight, counts in tables:
            weighted.update(counts, weight * unit // WEIGHT_UNIT)
        return weighted, unit

    def by_group(self, side: str) -> dict[str, PretokenCounts]:
        """Where groups were counted apart."""
        return dict(sorted((pile.group, counts) for pile, counts in self.tables.items() if pile.side == side))


@dataclass(frozen=True)
class _Counting:
    backend: Backend
    split: Split
    weights: Mapping[str, int]
    max_memory: int
    mix: Mapping[str, float] | None
    by_group: bool
    bytes_a_symbol: float = 1  # when merging starts

    def work(self, batch: Batch) -> CountedCorpus:
        groups = {document.group for document in batch.documents}
        self._check_groups(groups)
        counted = CountedCorpus(
            skipped=batch.skipped, weighted_groups=groups & self.weights.keys(), stats=CorpusStats.of(batch)
        )
        counted.largest_document = max((len(document.data) for document in batch.documents), default=0)
        for side in SIDES:
            documents = list(batch.side(side).values())
            counted.totals[side] = Totals.of(documents)
            piles: dict[Pile, list[Document]] = {}
            pile_of = {group: self._pile(side, group) for group in groups}
            for document in documents:
                piles.setdefault(pile_of[document.group], []).append(document)
            for pile, members in piles.items():
                is_learned_from = side == "train" and pile.weight > 0
                texts = [document.data for document in members]
                counted.tables[pile] = pretokens_of(self.backend, texts, counted.secrets if is_learned_from else None)
        return counted

    def _pile(self, side: str, group: str) -> Pile:
        if self.mix and side == "train":  # its weight follows from its size, once that is known
            return Pile(side, WEIGHT_UNIT, group) if group in self.mix else Pile(side, 0, "")
        is_uneven = side == "val" and self.split.by == "group"
        return Pile(side, self.weights.get(group, WEIGHT_UNIT), group if is_uneven or self.by_group else "")

    def _check_groups(self, groups: Collection[str]) -> None:
        if self.by_group and len(groups) > limits.GROUPS:
            raise TokError(
                f"At most {limits.GROUPS:,} groups can be evened out. Name languages with {opt('group_column')}."
            )

    def add(self, total: CountedCorpus, more: CountedCorpus) -> CountedCorpus:
        for key, counts in more.tables.items():
            if total.tables.setdefault(key, counts) is not counts:
                total.tables[key].update(counts)
        total.totals = {side: total.totals[side] + more.totals[side] for side in SIDES}
        total.skipped.update(more.skipped)
        total.weighted_groups |= more.weighted_groups
        total.stats.update(more.stats)
        self._check_groups(total.stats.group_bytes)
        total.secrets.update(more.secrets)
        total.dropped_pretokens += more.dropped_pretokens
        total.largest_document = max(total.largest_document, more.largest_document)
        self._drop_rarest(total)
        return total

    def _drop_rarest(self, total: CountedCorpus) -> None:
        tables = total.tables.values()
        symbols = sum(counts.table.bytes for counts in tables) / self.bytes_a_symbol
        needed = memory.training_bytes(sum(map(len, tables)), symbols)
        if needed <= self.max_memory:
            return
        share = _KEPT_ON_DROPPING * (self.max_memory - memory.BASE_BYTES) / (needed - memory.BASE_BYTES)
        for key, counts in total.tables.items():
            order = counts.rarest_last()
            sizes = np.cumsum(np.diff(counts.table.bounds)[order])
            kept = min(int(share * len(counts)), int(np.searchsorted(sizes, share * counts.table.bytes)))
            total.dropped_pretokens += len(counts) - kept
            total.tables[key] = counts.only(order[:kept])


@dataclass(frozen=True)
class _Pass:
    """Several countings from one reading, which is all that a stream allows."""

    countings: Sequence[_Counting]
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> list[CountedCorpus]:
        return [each.work(batch._replace(skipped=deepcopy(batch.skipped))) for each in self.countings]

    def combine(self, part: Part, partials: Iterator[list[CountedCorpus]]) -> list[CountedCorpus]:
        return reduce(self.add, partials)

    def add(self, totals: list[CountedCorpus], more: list[CountedCorpus]) -> list[CountedCorpus]:
        return list(map(_Counting.add, self.countings, totals, more))


def pretokens_of(backend: Backend, texts: Sequence[bytes], secret_counts: Counter[str] | None = None) -> PretokenCounts:
    """Given `secret_counts`, the secrets in the texts are withheld from merging, and their numbers are added to it."""
    blocks: Iterable[Block]
    if scanner := capabilities_of(backend).scanner:
        data = packed(texts)
        blocks = scan_packed(data, scanner)
        find = partial(find_secrets, data)
    else:
        split = backend.pretokenizer.split([text.decode() for text in texts])
        data = np.append(split.data, np.zeros(PADDING, np.uint8))
        blocks = [Block(data, split.bounds)]
        find = partial(find_secrets_with_gaps, data, split.added_bytes, split.added_places)
    if secret_counts is None:
        return PretokenCounts(blocks, len(data))
    secrets = find()
    secret_counts.update(secrets.counts())
    return PretokenCounts(blocks, len(data), secrets)


def count_pretokens(
    corpus: SplitCorpus, backend: Backend, options: MergingOptions, by_group: bool = False
) -> CountedCorpus:
    return _count(corpus, [_counting(corpus, backend, options, by_group)])[0]


def count_words_and_phrases(
    corpus: SplitCorpus, of_words: Backend, of_phrases: Backend, options: MergingOptions
) -> list[CountedCorpus]:
    """Both are held at once, so they share the memory."""
    words = _counting(corpus, of_words, options, by_group=False)
    words = replace(words, max_memory=(words.max_memory + memory.BASE_BYTES) // 2)
    return _count(corpus, [words, replace(words, backend=of_phrases, bytes_a_symbol=memory.PHRASE_BYTES_PER_SYMBOL)])


def _counting(corpus: SplitCorpus, backend: Backend, options: MergingOptions, by_group: bool) -> _Counting:
    weights, max_memory = options.weight or {}, options.max_memory
    for group, weight in weights.items():
        if not (weight == 0 or 1 / WEIGHT_UNIT <= weight <= 10_000):
            raise OptionError("weight", f"of {group!r} must be 0, or from 0.001 to 10,000, not {weight}.")
    if max_memory is not None and max_memory < (least := memory.BASE_BYTES + 10_000_000):
        problem = f"must be at least {least // 10**6}M: Python and its libraries take most of that."
        raise OptionError("max_memory", problem)
    if reason := capabilities_of(backend).why_not_mergeable:
        raise TokError(f"Tok cannot add merges to this tokenizer and be sure of the result: {reason}")
    scaled = {group: round(weight * WEIGHT_UNIT) for group, weight in weights.items()}
    return _Counting(backend, corpus.split, scaled, max_memory or memory.default_limit(), options.mix, by_group)


def _count(corpus: SplitCorpus, countings: Sequence[_Counting]) -> list[CountedCorpus]:
    plan, task, weights, mix = corpus.plan, _Pass(countings), countings[0].weights, countings[0].mix
    totals = [CountedCorpus(skipped=deepcopy(plan.skipped)) for _ in countings]
    # Each part is counted apart, and a large one's table may be large too.
    room_a_part = _ROOM_A_STORED_BYTE * max(1, *(part.size for part in plan.parts))
    most_parts = max(1, (countings[0].max_memory - memory.BASE_BYTES) // room_a_part)
    total, *_ = totals = reduce(task.add, corpus.run(task, "Counting pre-tokens", most_parts=most_parts), totals)
    if not total.totals["train"].documents:
        if total.totals["val"].documents:
            raise TokError(f"Every document was held out, so there is nothing to train on. Lower {opt('val_frac')}.")
        raise plan.nothing_to_read(total.skipped)
    check_named(weights, total.weighted_groups | total.stats.group_bytes.keys(), "weight")
    mixed = _weights_of(mix, total.stats) if mix else None
    for each in totals:
        if mixed:
            each.tables = {
                pile._replace(weight=mixed.get(pile.group, 0)) if pile.side == "train" else pile: counts
                for pile, counts in each.tables.items()
            }
        for counts in each.tables.values():
            counts.table.freeze()
    return totals


def _weights_of(mix: Mapping[str, float], stats: CorpusStats) -> dict[str, int]:
    """Those that give each group its share of the training bytes."""
    sizes = {name: size - stats.held_out_bytes[name] for name, size in stats.group_bytes.items()}
    weights = {name: share / sizes[name] for name, share in shares_of(mix, sizes).items()}
    if max(weights.values()) > 100_000 * (least := min(weights.values())):
        raise OptionError("mix", "would count one group's text over 100,000 times as much as another's. Even it out.")
    # The bytes in all stay as they are, unless a weight would then be too small to keep in thousandths.
    scale = max(sum(sizes[name] for name in mix), 0.1 / least)
    for note in left_out(mix, sizes):
        progress.note(note)
    return {name: round(weight * scale * WEIGHT_UNIT) for name, weight in weights.items()}
