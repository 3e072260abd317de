"""Leaving out the documents that share text with a benchmark."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tok.pipeline.batch import MATCHES_KEPT, Batch, Match
from tok.pipeline.documents import Documents

if TYPE_CHECKING:
    from tok.shards.export.filters.benchmarks import Benchmarks

CONTAMINATED = "shares text with a benchmark"

_ITEMS_PER_DOCUMENT = 10  # the most that are listed


@dataclass(frozen=True)
class DropContaminated:
    benchmarks: "Benchmarks"
    groups: tuple[str, ...] | None  # those that are exported, or None for all

    def __call__(self, batch: Batch) -> Batch:
        rows = np.flatnonzero(batch.documents.groups.is_in(self.groups))
        quoted_items = self.benchmarks.quoted_by(_searchable(batch.documents.take(rows)))
        items = {int(rows[row]): own for row, own in quoted_items.items()}
        places = self.benchmarks.places
        matches = [
            Match(batch.documents.place(row).brief, str(places[item]))
            for row in list(items)[:MATCHES_KEPT]
            for item in items[row][:_ITEMS_PER_DOCUMENT]
        ]
        batch = replace(batch, report=replace(batch.report, matches=matches))
        is_contaminated = np.isin(np.arange(len(batch)), list(items))
        return batch.without(is_contaminated, CONTAMINATED, lambda row: str(places[items[row][0]]))


def _searchable(documents: Documents) -> Documents:
    """Give each conversation the text of its messages, since its row's text column may say something else."""
    if documents.conversations is None:
        return documents
    texts = (conversation.text if conversation else "" for conversation in documents.conversations)
    return documents.with_texts([text.encode(errors="replace") for text in texts])
