"""What an export will hold of each group, from the survey of its corpus."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tok.corpus.shares import check_named, left_out
from tok.corpus.split.rules import Split
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey.groups import GroupSurvey
from tok.corpus.survey.reading import FAIR_SAMPLE_BYTES
from tok.options.exporting import MixOptions
from tok.pipeline.diagnostics import Diagnostics, Place
from tok.pipeline.documents import Document, Documents
from tok.shards.export.layout import Layout
from tok.shards.export.mix.quotas import quotas, repetition_warnings, too_many_groups
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


@dataclass
class Supply:
    """The tokens that each group has in each split, separators included."""

    train: dict[str, float] = field(default_factory=dict)
    val: dict[str, float] = field(default_factory=dict)


@dataclass
class GroupForecast:
    available: int  # training tokens in the corpus
    tokens: int  # training tokens in the export
    share: float
    epochs: float
    val_tokens: int
    disk_bytes: int


@dataclass
class Forecast:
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


def forecast(supply: Supply, options: MixOptions, layout: Layout) -> Forecast:
    available = {name: round(tokens) for name, tokens in supply.train.items()}
    wanted = quotas(options, available)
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
        )
    held_out = sum(group.val_tokens for group in groups.values())
    warnings = repetition_warnings({name: group.epochs for name, group in groups.items()})
    disk = sum(group.disk_bytes for group in groups.values())
    return Forecast(groups, total, held_out, disk, warnings, left_out(options.mix, available))


def estimate_supply(corpus: SplitCorpus, encoder: BulkEncoder, separators: int, named: Collection[str] = ()) -> Supply:
    """Multiply each group's bytes by the tokens per byte of its excerpts. The groups that are `named` must exist."""
    survey = corpus.plan.survey(corpus.split.seed, corpus.workers, FAIR_SAMPLE_BYTES)
    if not survey.groups:
        raise corpus.plan.nothing_to_read(Diagnostics())
    if named and survey.is_pooled:
        raise too_many_groups()
    check_named(named, survey.groups)
    supply = Supply()
    for name, group, scale in survey.scaled():
        excerpts = Documents.of([Document(text.encode(), name, Place(name)) for _, text in group.excerpts if text])
        tokens_per_byte = len(encoder.encode(excerpts).ids) / max(1, excerpts.total_bytes)
        text_tokens = scale * tokens_per_byte * group.bytes
        separator_tokens = scale * separators * group.documents
        held_out = _held_out_share(group, corpus.split)
        is_in_both_splits = corpus.split.by == "tail" and held_out > 0  # then each document has separators in both
        for tokens, share in ((supply.val, held_out), (supply.train, 1 - held_out)):
            tokens[name] = text_tokens * share + separator_tokens * (1 if is_in_both_splits else share)
    return supply


def _held_out_share(group: GroupSurvey, split: Split) -> float:
    """Estimate the share of a group's bytes that the split holds out."""
    if split.by == "tail" or not split.val_frac:
        return split.val_frac
    held = sum(size * split.share_of(digest) for digest, size in (group.lowest | group.largest).items())
    unlisted = 0 if group.lists_every_document else max(0, split.val_frac - max(group.lowest) / 2**64)
    return min(1, held / group.distinct_bytes + unlisted)
