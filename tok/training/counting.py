"""Counting the distinct pieces of a corpus, on both sides of the split."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tok.base import limits, progress
from tok.base.errors import OptionError, TokError
from tok.base.messages import opt
from tok.corpus.shares import check_named, left_out, shares_of
from tok.corpus.split.rules import Split
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.packing import PADDING
from tok.options.training import MergingOptions
from tok.pipeline.batch import SPLITS, Batch
from tok.pipeline.columns import Categories
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Documents, Totals
from tok.pipeline.stages import CollectStats, Reduce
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

    split: str
    weight: int
    group: str  # empty, unless groups are counted apart, or the text must be weighted by them


@dataclass
class CountedCorpus:
    tables: dict[Pile, PretokenCounts] = field(default_factory=dict)
    totals: dict[str, Totals] = field(default_factory=lambda: {split: Totals() for split in SPLITS})
    skipped: Diagnostics = field(default_factory=Diagnostics)
    weighted_groups: set[str] = field(default_factory=set)
    stats: CorpusStats = field(default_factory=CorpusStats)
    dropped_pretokens: int = 0
    largest_document: int = 0
    secrets: Counter[str] = field(default_factory=Counter)  # in the training text, by kind

    def for_training(self) -> tuple[PretokenCounts, int]:
        """The training split with its weights applied, and what one occurrence counts as."""
        tables = [(pile.weight, counts) for pile, counts in self.tables.items() if pile.split == "train"]
        unit = 1 if all(weight == WEIGHT_UNIT for weight, _ in tables) else WEIGHT_UNIT
        if len(tables) == unit == 1:
            return tables[0][1], unit
        weighted = PretokenCounts()
        for weight, counts in tables:
            weighted.update(counts, weight * unit // WEIGHT_UNIT)
        return weighted, unit

    def by_group(self, split: str) -> dict[str, PretokenCounts]:
        """Where groups were counted apart."""
        return dict(sorted((pile.group, counts) for pile, counts in self.tables.items() if pile.split == split))


@dataclass(frozen=True)
class _Counting:
    backend: Backend
    split: Split
    weights: Mapping[str, int]
    max_memory: int
    mix: Mapping[str, float] | None
    by_group: bool
    bytes_a_symbol: float = 1  # when merging starts

    def count(self, batch: Batch) -> CountedCorpus:
        groups = batch.documents.groups.rows_by_value().keys()
        self._check_groups(groups)
        counted = CountedCorpus(weighted_groups=groups & self.weights.keys())
        counted.largest_document = int(batch.documents.sizes.max(initial=0))
        for split in SPLITS:
            documents = batch.split(split).documents
            counted.totals[split] = Totals.of(documents)
            pile_of_group = Categories.of(self._pile(split, group) for group in documents.groups.values)
            piles = pile_of_group.take(documents.groups.codes)
            for pile, rows in piles.rows_by_value().items():
                secrets = counted.secrets if split == "train" and pile.weight > 0 else None
                counted.tables[pile] = pretokens_of(self.backend, documents.take(rows), secrets)
        return counted

    def _pile(self, split: str, group: str) -> Pile:
        if self.mix and split == "train":  # its weight follows from its size, once that is known
            return Pile(split, WEIGHT_UNIT, group) if group in self.mix else Pile(split, 0, "")
        is_uneven = split == "val" and self.split.by == "group"
        return Pile(split, self.weights.get(group, WEIGHT_UNIT), group if is_uneven or self.by_group else "")

    def _check_groups(self, groups: Collection[str]) -> None:
        if self.by_group and len(groups) > limits.GROUPS:
            raise TokError(
                f"At most {limits.GROUPS:,} groups can be evened out. Name languages with {opt('group_column')}."
            )

    def add(self, total: CountedCorpus, more: CountedCorpus) -> CountedCorpus:
        for key, counts in more.tables.items():
            if total.tables.setdefault(key, counts) is not counts:
                total.tables[key].update(counts)
        total.totals = {split: total.totals[split] + more.totals[split] for split in SPLITS}
        total.weighted_groups |= more.weighted_groups
        self._check_groups({pile.group for pile in total.tables})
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


def _count_batch(countings: Sequence[_Counting], batch: Batch) -> list[CountedCorpus]:
    """Count in several ways from one reading, which is all that a stream allows."""
    return [counting.count(batch) for counting in countings]


def _merged(
    countings: Sequence[_Counting], totals: list[CountedCorpus], more: list[CountedCorpus]
) -> list[CountedCorpus]:
    return list(map(_Counting.add, countings, totals, more))


def pretokens_of(backend: Backend, documents: Documents, secret_counts: Counter[str] | None = None) -> PretokenCounts:
    """Given `secret_counts`, the secrets in the texts are withheld from merging, and their numbers are added to it."""
    blocks: Iterable[Block]
    if scanner := capabilities_of(backend).scanner:
        data = documents.packed()
        blocks = scan_packed(data, scanner)
        find = partial(find_secrets, data)
    else:
        split = backend.pretokenizer.split([text.decode() for text in documents.texts()])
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
    plan, weights, mix = corpus.plan, countings[0].weights, countings[0].mix
    # Each part is counted apart, and a large one's table may be large too.
    room_a_part = _ROOM_A_STORED_BYTE * max(1, *(part.size for part in plan.parts))
    most_parts = max(1, (countings[0].max_memory - memory.BASE_BYTES) // room_a_part)
    sink = Reduce(partial(_count_batch, countings), partial(_merged, countings))
    empty = [CountedCorpus() for _ in countings]
    totals, report = corpus.reduce([CollectStats()], sink, empty, "Counting pre-tokens", most_parts=most_parts)
    for each in totals:
        each.skipped, each.stats = deepcopy(report.skipped), report.stats
    total = totals[0]
    if not total.totals["train"].documents:
        if total.totals["val"].documents:
            raise TokError(f"Every document was held out, so there is nothing to train on. Lower {opt('val_frac')}.")
        raise plan.nothing_to_read(total.skipped)
    check_named(weights, total.weighted_groups | total.stats.group_bytes.keys(), "weight")
    mixed = _weights_of(mix, total.stats) if mix else None
    for each in totals:
        if mixed:
            each.tables = {
                pile._replace(weight=mixed.get(pile.group, 0)) if pile.split == "train" else pile: counts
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
