"""A pass over a corpus that learns, of each token, how often and in how many documents it is used, and amid what."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tok.corpus.documents import Batch, Skipped
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.corpus.tasks import SplitCorpus
from tok.tokenizer.compiled.bulk_encoder import BulkEncoder
from tok.tokenizer.families.family import Family

REACH = 20  # tokens on each side of a use: enough to tell a key by
BOUNDARY = -1  # in a context, between documents


@dataclass
class Usage:
    """Its arrays have a row for each id that is used, in order."""

    ids: NDArray[np.int64]
    uses: NDArray[np.int64]
    documents: NDArray[np.int64]
    first: NDArray[np.int32]  # the ids around its first use
    last: NDArray[np.int32]
    all_documents: int
    skipped: Skipped

    def then(self, later: "Usage") -> "Usage":
        ids = np.union1d(self.ids, later.ids)
        own, other = np.searchsorted(ids, self.ids), np.searchsorted(ids, later.ids)
        uses, documents = np.zeros((2, len(ids)), np.int64)
        for rows, usage in ((own, self), (other, later)):
            uses[rows] += usage.uses
            documents[rows] += usage.documents
        first, last = np.empty((2, len(ids), 2 * REACH + 1), np.int32)
        first[other], first[own] = later.first, self.first
        last[own], last[other] = self.last, later.last
        self.skipped.update(later.skipped)
        return Usage(ids, uses, documents, first, last, self.all_documents + later.all_documents, self.skipped)


def usage_in(corpus: SplitCorpus, family: Family) -> Usage:
    usage = reduce(Usage.then, corpus.run(_Tracing(BulkEncoder(family)), "Checking the tokens' uses"))
    usage.skipped.update(corpus.plan.skipped)
    if not usage.all_documents:
        raise corpus.plan.nothing_to_read(usage.skipped)
    return usage


@dataclass
class _Tracing:
    encoder: BulkEncoder
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> Usage:
        ids, lengths, _ = self.encoder.encode(batch.documents)
        keys = ids.astype(np.int64) << 32 | np.arange(len(ids))
        keys.sort()  # by id and then by place, several times faster than a stable argsort
        in_order, places = (keys >> 32).astype(np.int32), keys.astype(np.uint32)
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[places]
        is_first = np.diff(in_order, prepend=np.int32(-1)) != 0
        starts = np.flatnonzero(is_first)
        uses = np.diff(starts, append=len(ids))
        documents = np.add.reduceat(is_first | (np.diff(owners, prepend=np.int32(-1)) != 0), starts, dtype=np.int64)
        parted = np.insert(ids.astype(np.int32), np.cumsum(lengths), BOUNDARY)
        contexts = sliding_window_view(np.pad(parted, (REACH, REACH + 1), constant_values=BOUNDARY), 2 * REACH + 1)
        first, last = (contexts[places[at] + owners[at]] for at in (starts, starts + uses - 1))
        return Usage(in_order[starts].astype(np.int64), uses, documents, first, last, len(lengths), batch.skipped)

    def combine(self, part: Part, partials: Iterator[Usage]) -> Usage:
        return reduce(Usage.then, partials)
