"""Estimating the tokens of each group's conversations. The survey keeps only text, so a sample is read and rendered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tok.corpus.split.rules import NO_SPLIT
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey.groups import Survey
from tok.pipeline.batch import Batch
from tok.pipeline.stages import Pipeline, Reduce, Stage
from tok.shards.export.selection import pool_groups

_CONVERSATIONS_PER_GROUP = 500
_CONVERSATIONS_IN_ALL = 20_000


class PerByte(NamedTuple):
    """What one byte of a group's text gives. Conversations that the export leaves out give nothing."""

    tokens: float
    learned_tokens: float


@dataclass
class _Sample:
    bytes: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    learned_tokens: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "_Sample") -> "_Sample":
        return _Sample(self.bytes + other.bytes, self.tokens + other.tokens, self.learned_tokens + other.learned_tokens)


def tokens_per_byte(corpus: SplitCorpus, survey: Survey, names: list[str], encoding: list[Stage]) -> dict[str, PerByte]:
    """Take a random sample of these groups, from the parts that the survey read, through the stages that encode."""
    wanted = min(_CONVERSATIONS_PER_GROUP, _CONVERSATIONS_IN_ALL // len(names))
    rates = {name: wanted / survey.groups[name].documents for name in names}
    sink = Reduce(partial(_encode_sample, corpus.split.seed, rates, encoding), _Sample.__add__)
    pipeline = Pipeline([pool_groups] if survey.is_pooled else [], sink)
    unread = set(survey.unread_parts)
    parts = [part for part in corpus.parts if part.index not in unread]
    results = replace(corpus, split=NO_SPLIT).run(pipeline, "Rendering a sample", parts)
    sample = sum((result.value for result in results), _Sample())
    sizes = {name: max(1, sample.bytes[name]) for name in names}
    return {
        name: PerByte(sample.tokens[name] / size, sample.learned_tokens[name] / size) for name, size in sizes.items()
    }


def _encode_sample(seed: int, rates: dict[str, float], encoding: Sequence[Stage], batch: Batch) -> _Sample:
    groups = batch.documents.groups
    chances = np.random.default_rng([seed, batch.part, batch.first]).random(len(batch))
    batch = batch.take(chances < groups.looked_up([rates.get(name, 0) for name in groups.values]))
    sample = _Sample(bytes=Counter(batch.documents.groups.sums(batch.documents.sizes)))
    for stage in encoding:
        batch = stage(batch)
    sample.tokens.update(batch.documents.groups.sums(batch.tokens.lengths))
    sample.learned_tokens.update(batch.documents.groups.sums(batch.tokens.count_in_each("loss_mask")))
    return sample
