"""Counting the distinct pre-tokens of a corpus, in its training and held-out splits, within a memory limit."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tok.base import limits
from tok.base.errors import OptionError, TokError
from tok.base.messages import opt
from tok.corpus.shares import check_named
from tok.corpus.split.rules import Split
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import MergingOptions
from tok.pipeline.batch import SPLITS, Batch
from tok.pipeline.columns import Categories
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Totals
from tok.pipeline.stages import CollectStats, Reduce
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.spans import NO_SPANS
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.support import capabilities_of
from tok.training import memory
from tok.training.repeated_lines import RepeatedLines, find_repeated_lines
from tok.training.splitting import pretokens_of
from tok.training.weights import WEIGHT_UNIT, given_weights, weights_for_mix

_MEMORY_PER_STORED_BYTE = 8
_SHARE_KEPT = 0.6  # of the memory limit, which leaves room to go on, so that dropping is rare


class Bucket(NamedTuple):
    """The documents of one split and weight are counted together, in one table."""

    split: str
    weight: int  # in thousandths
    group: str  # empty where groups need not be told apart


@dataclass
class CountedCorpus:
    """All that a training method learns from, and what else reading the corpus has shown."""

    tables: dict[Bucket, PretokenCounts] = field(default_factory=dict)
    totals: dict[str, Totals] = field(default_factory=lambda: {split: Totals() for split in SPLITS})
    skipped: Diagnostics = field(default_factory=Diagnostics)
    weighted_groups: set[str] = field(default_factory=set)
    stats: CorpusStats = field(default_factory=CorpusStats)
    dropped_pretokens: int = 0
    largest_document: int = 0
    secrets: Counter[str] = field(default_factory=Counter)  # in the training text, by kind
    skipped_lines: Counter[str] = field(default_factory=Counter)  # the `lines` and `bytes` that repeat earlier ones
    has_forgotten_lines: bool = False

    def for_training(self) -> tuple[PretokenCounts, int]:
        """Return the training split's counts with their weights applied, and what one occurrence counts as."""
        tables = [(bucket.weight, counts) for bucket, counts in self.tables.items() if bucket.split == "train"]
        unit = 1 if all(weight == WEIGHT_UNIT for weight, _ in tables) else WEIGHT_UNIT
        if len(tables) == 1 and unit == 1:
            return tables[0][1], unit
        weighted = PretokenCounts()
        for weight, counts in tables:
            weighted.update(counts, weight * unit // WEIGHT_UNIT)
        return weighted, unit

    def set_training_weights(self, weights: Mapping[str, int]) -> None:
        """Weight the training split by group, once it has been counted. A group that is not named gets 0."""
        tables = {}
        for bucket, counts in self.tables.items():
            weight = weights.get(bucket.group, 0) if bucket.split == "train" else bucket.weight
            tables[bucket._replace(weight=weight)] = counts
        self.tables = tables

    def by_group(self, split: str) -> dict[str, PretokenCounts]:
        """Return each group's table in a split, if the corpus was counted by group."""
        return dict(sorted((bucket.group, counts) for bucket, counts in self.tables.items() if bucket.split == split))


@dataclass(frozen=True)
class _PretokenCounter:
    """Counts batches under one pattern, and adds the counts up."""

    backend: Backend
    split: Split
    weights: Mapping[str, int]
    max_memory: int
    mix: Mapping[str, float] | None
    by_group: bool
    bytes_per_symbol: float = 1  # in the array that merging starts from
    repeated_lines: RepeatedLines | None = None

    def count(self, batch: Batch) -> CountedCorpus:
        groups = batch.documents.groups.rows_by_value().keys()
        self._check_groups(groups)
        counted = CountedCorpus(weighted_groups=groups & self.weights.keys())
        counted.largest_document = int(batch.documents.sizes.max(initial=0))
        for split in SPLITS:
            text = batch.split(split)
            documents = text.documents
            counted.totals[split] = Totals.of(documents)
            bucket_of_group = Categories.of(self._bucket(split, group) for group in documents.groups.values)
            buckets = bucket_of_group.take(documents.groups.codes)
            for bucket, rows in buckets.rows_by_value().items():
                if split == "train" and bucket.weight > 0:
                    counted.tables[bucket] = self._count_for_learning(text.take(rows), counted)
                else:
                    counted.tables[bucket] = pretokens_of(self.backend, documents.take(rows))
        return counted

    def _count_for_learning(self, text: Batch, counted: CountedCorpus) -> PretokenCounts:
        """Count training text, and note in `counted` what is withheld from learning."""
        text = replace(text, documents=text.documents.compacted())
        lines = NO_SPANS
        if self.repeated_lines:
            lines = self.repeated_lines.skipped_in(text)
            counted.skipped_lines.update(lines=len(lines.starts), bytes=int((lines.ends - lines.starts).sum()))
        return pretokens_of(self.backend, text.documents, counted.secrets, lines)

    def _bucket(self, split: str, group: str) -> Bucket:
        if self.mix and split == "train":  # its weight follows from its size, once that is known
            return Bucket(split, WEIGHT_UNIT, group) if group in self.mix else Bucket(split, 0, "")
        # A split by group holds out a different share of each, so held-out figures must be weighted by group.
        is_apart = self.by_group or (split == "val" and self.split.by == "group")
        return Bucket(split, self.weights.get(group, WEIGHT_UNIT), group if is_apart else "")

    def _check_groups(self, groups: Collection[str]) -> None:
        if self.by_group and len(groups) > limits.GROUPS:
            raise TokError(
                f"At most {limits.GROUPS:,} groups can be evened out. Name languages with {opt('group_column')}."
            )

    def add(self, total: CountedCorpus, more: CountedCorpus) -> CountedCorpus:
        for bucket, counts in more.tables.items():
            if bucket in total.tables:
                total.tables[bucket].update(counts)
            else:
                total.tables[bucket] = counts
        total.totals = {split: total.totals[split] + more.totals[split] for split in SPLITS}
        total.weighted_groups |= more.weighted_groups
        self._check_groups({bucket.group for bucket in total.tables})
        total.secrets.update(more.secrets)
        total.skipped_lines.update(more.skipped_lines)
        total.dropped_pretokens += more.dropped_pretokens
        total.largest_document = max(total.largest_document, more.largest_document)
        self._drop_rarest(total)
        return total

    def _drop_rarest(self, total: CountedCorpus) -> None:
        """Shrink every table by the same share, if training on them would need more memory than the limit."""
        tables = total.tables.values()
        symbols = sum(counts.table.bytes for counts in tables) / self.bytes_per_symbol
        needed = memory.training_bytes(sum(map(len, tables)), symbols)
        if needed <= self.max_memory:
            return
        share = _SHARE_KEPT * (self.max_memory - memory.BASE_BYTES) / (needed - memory.BASE_BYTES)
        for bucket, counts in total.tables.items():
            order = counts.rarest_last()
            sizes = np.cumsum(np.diff(counts.table.bounds)[order])
            within_bytes = int(np.searchsorted(sizes, share * counts.table.bytes))
            kept = min(int(share * len(counts)), within_bytes)
            total.dropped_pretokens += len(counts) - kept
            total.tables[bucket] = counts.only(order[:kept])


def _count_batch(counters: Sequence[_PretokenCounter], batch: Batch) -> list[CountedCorpus]:
    """Count in several ways from one reading, which is all that a stream allows."""
    return [counter.count(batch) for counter in counters]


def _merged(
    counters: Sequence[_PretokenCounter], totals: list[CountedCorpus], more: list[CountedCorpus]
) -> list[CountedCorpus]:
    return list(map(_PretokenCounter.add, counters, totals, more))


def count_pretokens(
    corpus: SplitCorpus, backend: Backend, options: MergingOptions, by_group: bool = False
) -> CountedCorpus:
    """Count the pre-tokens of the corpus, as the backend splits it."""
    return _count(corpus, [_new_counter(corpus, backend, options, by_group)])[0]


def count_words_and_phrases(
    corpus: SplitCorpus, word_splitter: Backend, phrase_splitter: Backend, options: MergingOptions
) -> list[CountedCorpus]:
    """Count under two patterns in one reading. Both counts are held at once, so they share the memory limit."""
    words = _new_counter(corpus, word_splitter, options, by_group=False)
    words = replace(words, max_memory=(words.max_memory + memory.BASE_BYTES) // 2)
    return _count(
        corpus, [words, replace(words, backend=phrase_splitter, bytes_per_symbol=memory.PHRASE_BYTES_PER_SYMBOL)]
    )


def _new_counter(corpus: SplitCorpus, backend: Backend, options: MergingOptions, by_group: bool) -> _PretokenCounter:
    weights = given_weights(options.weight or {})
    min_memory = memory.BASE_BYTES + 10_000_000
    if options.max_memory is not None and options.max_memory < min_memory:
        problem = f"must be at least {min_memory // 10**6}M: Python and its libraries take most of that."
        raise OptionError("max_memory", problem)
    if reason := capabilities_of(backend).why_not_mergeable:
        raise TokError(f"Tok cannot add merges to this tokenizer and be sure of the result: {reason}")
    max_memory = options.max_memory or memory.default_limit()
    counter = _PretokenCounter(backend, corpus.split, weights, max_memory, options.mix, by_group)
    if not options.skip_repeated_lines:
        return counter
    repeated_lines = find_repeated_lines(corpus, options.weight or {}, options.mix or {}, max_memory)
    return replace(counter, repeated_lines=repeated_lines)


def _count(corpus: SplitCorpus, counters: Sequence[_PretokenCounter]) -> list[CountedCorpus]:
    plan = corpus.plan
    weights = counters[0].weights
    mix = counters[0].mix
    repeated_lines = counters[0].repeated_lines
    # Each part is counted apart, and a large one's table may be large too.
    memory_per_part = _MEMORY_PER_STORED_BYTE * max(1, *(part.size for part in plan.parts))
    most_parts = max(1, (counters[0].max_memory - memory.BASE_BYTES) // memory_per_part)
    sink = Reduce(partial(_count_batch, counters), partial(_merged, counters))
    empty = [CountedCorpus() for _ in counters]
    totals, report = corpus.reduce([CollectStats()], sink, empty, "Counting pre-tokens", most_parts=most_parts)
    for each in totals:
        each.skipped = deepcopy(report.skipped)
        each.stats = report.stats
        each.has_forgotten_lines = repeated_lines is not None and not repeated_lines.is_complete
    total = totals[0]
    if not total.totals["train"].documents:
        if total.totals["val"].documents:
            raise TokError(f"Every document was held out, so there is nothing to train on. Lower {opt('val_frac')}.")
        raise plan.nothing_to_read(total.skipped)
    check_named(weights, total.weighted_groups | total.stats.group_bytes.keys(), "weight")
    if mix:
        mix_weights = weights_for_mix(mix, total.stats, repeated_lines.copied_bytes if repeated_lines else {})
        for each in totals:
            each.set_training_weights(mix_weights)
    for each in totals:
        for counts in each.tables.values():
            counts.table.freeze()
    return totals
