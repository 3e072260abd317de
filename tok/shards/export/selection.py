"""The stages that pass over the text that a mix will not need, so that it is never encoded."""

from dataclasses import dataclass, field, replace

import numpy as np

from tok.corpus.survey.groups import POOL
from tok.pipeline.batch import Batch
from tok.pipeline.columns import Categories

NOT_IN_THE_MIX = "of a group that the mix leaves out"
NOT_DRAWN = "not drawn for the mix"


@dataclass(frozen=True)
class Selection:
    """Keeps a random share of each group's training text, and all held-out text of the groups that it keeps."""

    seed: int
    kept: tuple[str, ...] | None = None  # None for all groups
    rates: dict[str, float] = field(default_factory=dict)  # the chance of a training document, where it is below 1
    is_pooled: bool = False  # the corpus has too many groups to keep apart

    def __call__(self, batch: Batch) -> Batch:
        if not len(batch):
            return batch
        groups, rows_read = batch.documents.groups, batch.positions - batch.first
        chances = np.random.default_rng([self.seed, batch.part, batch.first]).random(rows_read[-1] + 1)[rows_read]
        is_drawn = chances < groups.looked_up([self.rates.get(name, 1) for name in groups.values])
        rows = np.flatnonzero(groups.is_in(self.kept))
        selected = batch.stretches(rows, np.where(is_drawn, 0, batch.cuts)[rows], batch.documents.sizes[rows])
        batch.report.tally.remove(NOT_IN_THE_MIX, len(batch) - len(rows))
        batch.report.tally.remove(NOT_DRAWN, len(rows) - len(selected))
        return selected


def pool_groups(batch: Batch) -> Batch:
    """Put every document into one group."""
    return replace(batch, documents=replace(batch.documents, groups=Categories.repeated(POOL, len(batch))))
