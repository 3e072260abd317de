"""What an export will hold of each group, from the survey of its corpus."""

import heapq
import operator
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tok.base.displayed import Plotted
from tok.base.errors import OptionError
from tok.corpus.shares import check_named, left_out
from tok.corpus.split.rules import NO_SPLIT, Split
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey.groups import POOL, GroupSurvey, Survey
from tok.corpus.survey.reading import FAIR_SAMPLE_BYTES
from tok.options.exporting import MixOptions
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Diagnostics, Place
from tok.pipeline.documents import Document, Documents
from tok.pipeline.stages import Reduce
from tok.shards.export.encoding import chat_stages
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.funnel import check_not_emptied
from tok.shards.export.layout import Layout
from tok.shards.export.mix.chat_supply import tokens_per_byte
from tok.shards.export.mix.epoch_warning import repetition_warnings
from tok.shards.export.mix.quotas import quotas, shrinkage_warnings, too_many_groups
from tok.shards.export.selection import pool_groups
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


@dataclass
class Supply:
    """The tokens that each group has in each split, separators included."""

    train: dict[str, float] = field(default_factory=dict)
    val: dict[str, float] = field(default_factory=dict)
    loss_shares: dict[str, float] = field(default_factory=dict)  # for conversations, the share of tokens with loss
    scales: Mapping[str, float] = field(default_factory=dict)  # for a sample, from each group's size to the corpus's


@dataclass
class GroupForecast:
    available: int  # training tokens in the corpus
    tokens: int  # training tokens in the export
    share: float
    epochs: float
    val_tokens: int
    disk_bytes: int
    learned_tokens: int | None = None  # for conversations, the training tokens with loss


@dataclass(repr=False)
class Forecast(Plotted):
    """What a dry run gives. Every figure is an estimate."""

    groups: dict[str, GroupForecast]
    tokens: int
    val_tokens: int
    disk_bytes: int
    warnings: list[str]
    notes: list[str]
    estimated: bool = True

    @property
    def all_tokens(self) -> int:
        return self.tokens + self.val_tokens

    def largest_groups(self, most: int = 20) -> dict[str, GroupForecast]:
        """Return as many groups as a chart has room for, in the order of their names."""
        names = heapq.nlargest(most, self.groups, lambda name: self.groups[name].tokens)
        return {name: self.groups[name] for name in sorted(names)}


def forecast(supply: Supply, options: MixOptions, layout: Layout) -> Forecast:
    available = {name: round(tokens) for name, tokens in supply.train.items()}
    wanted = quotas(options, available, supply.scales)
    total = sum(wanted.values())
    groups = {}
    for name, tokens in wanted.items():
        val_tokens = round(supply.val[name])
        groups[name or "all groups"] = GroupForecast(
            available=available[name],
            tokens=tokens,
            share=tokens / max(1, total),
            epochs=tokens / max(1, available[name]),
            val_tokens=val_tokens,
            disk_bytes=(tokens + val_tokens) * layout.dtype.itemsize,
            learned_tokens=round(tokens * supply.loss_shares.get(name, 0)) if layout.chat else None,
        )
    held_out = sum(group.val_tokens for group in groups.values())
    warnings = repetition_warnings({name: group.epochs for name, group in groups.items()})
    warnings += shrinkage_warnings(options, available, wanted)
    disk = sum(group.disk_bytes for group in groups.values())
    return Forecast(groups, total, held_out, disk, warnings, left_out(options.mix, available))


def surveyed(corpus: SplitCorpus, named: Collection[str]) -> Survey:
    """Survey the corpus, and check that it has the groups that are `named`."""
    survey = corpus.plan.survey(corpus.split.seed, corpus.workers, FAIR_SAMPLE_BYTES)
    if not survey.groups:
        raise corpus.plan.nothing_to_read(Diagnostics())
    if named and survey.is_pooled:
        raise too_many_groups()
    check_named(named, survey.groups)
    return survey


def estimate_supply(corpus: SplitCorpus, encoder: BulkEncoder, separators: int, named: Collection[str] = ()) -> Supply:
    """Multiply each group's bytes by the tokens per byte of its excerpts. The groups that are `named` must exist."""
    supply = Supply(scales=corpus.plan.scales)
    for name, group, scale in surveyed(corpus, named).scaled():
        excerpts = Documents.of([Document(text.encode(), name, Place(name)) for _, text in group.excerpts if text])
        batch = Batch.of(excerpts, skips_errors=corpus.plan.corpus.options.on_error == "skip")
        _, encoded = batch.attempt(lambda rows: encoder.encode(rows.documents), encoder.check)
        tokens_per_byte = len(encoded.ids) / max(1, excerpts.total_bytes)
        text_tokens = scale * tokens_per_byte * group.bytes
        separator_tokens = scale * separators * group.documents
        held_out = _held_out_share(group, corpus.split)
        is_in_both_splits = corpus.split.by == "tail" and held_out > 0  # then each document has separators in both
        for tokens, share in ((supply.val, held_out), (supply.train, 1 - held_out)):
            tokens[name] = text_tokens * share + separator_tokens * (1 if is_in_both_splits else share)
    return supply


def estimate_chat_supply(corpus: SplitCorpus, layout: Layout, named: Collection[str] = ()) -> Supply:
    """Multiply each group's bytes by what a sample of its conversations gives. Groups not `named` get nothing."""
    _check_can_be_reread(corpus)
    survey = surveyed(corpus, named)
    per_byte = tokens_per_byte(corpus, survey, list(named or survey.groups), chat_stages(layout))
    supply = Supply(scales=corpus.plan.scales)
    for name, group, scale in survey.scaled():
        tokens, learned_tokens = per_byte.get(name, (0, 0))
        held_out = _held_out_share(group, corpus.split)
        supply.train[name] = scale * group.bytes * tokens * (1 - held_out)
        supply.val[name] = scale * group.bytes * tokens * held_out
        supply.loss_shares[name] = learned_tokens / tokens if tokens else 0
    return supply


def after_filters(supply: Supply, corpus: SplitCorpus, filters: Filters, groups: tuple[str, ...] | None) -> Supply:
    """Run the filters over the whole corpus, and scale each group's supply by the share of its bytes that they keep."""
    if not filters.removes_documents:
        return supply
    _check_can_be_reread(corpus)
    with tempfile.TemporaryDirectory() as work:
        filtering = filters.start(corpus, groups, Path(work))
        sink = Reduce(partial(_bytes_by_group, POOL in supply.train), operator.add)
        after, report = replace(corpus, split=NO_SPLIT).reduce(filtering.stages, sink, Counter(), "Filtering")
    check_not_emptied(groups or (), after, report.tally)
    before = surveyed(corpus, ()).group_bytes
    kept = {name: after[name] / max(1, before[name]) for name in supply.train}
    train, val = ({name: tokens[name] * kept[name] for name in kept} for tokens in (supply.train, supply.val))
    return replace(supply, train=train, val=val)


def _bytes_by_group(is_pooled: bool, batch: Batch) -> Counter[str]:
    documents = (pool_groups(batch) if is_pooled else batch).documents
    return Counter(documents.groups.sums(documents.sizes))


def _check_can_be_reread(corpus: SplitCorpus) -> None:
    if not corpus.can_be_reread:
        raise OptionError("dry_run", "reads conversations and filtered text more than once. Save the stream to a file.")


def _held_out_share(group: GroupSurvey, split: Split) -> float:
    """Estimate the share of a group's bytes that the split holds out."""
    if split.by == "tail" or not split.val_frac:
        return split.val_frac
    held = sum(size * split.share_of(digest) for digest, size in (group.lowest | group.largest).items())
    unlisted = 0 if group.lists_every_document else max(0, split.val_frac - max(group.lowest) / 2**64)
    return min(1, held / group.distinct_bytes + unlisted)
