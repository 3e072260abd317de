"""A pass over a corpus that learns, of each token, how often and in how many documents it is used."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tok.analysis.check.secrets import Overlap, Spellings
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.stages import Reduce
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


@dataclass
class Usage:
    """Its arrays have a row for each id that is used, in order."""

    ids: NDArray[np.int64]
    uses: NDArray[np.int64]
    documents: NDArray[np.int64]
    in_secrets: Counter[Overlap]
    all_documents: int
    skipped: Diagnostics = field(default_factory=Diagnostics)

    def then(self, later: "Usage") -> "Usage":
        ids = np.union1d(self.ids, later.ids)
        own, other = np.searchsorted(ids, self.ids), np.searchsorted(ids, later.ids)
        uses, documents = np.zeros((2, len(ids)), np.int64)
        for rows, usage in ((own, self), (other, later)):
            uses[rows] += usage.uses
            documents[rows] += usage.documents
        self.in_secrets.update(later.in_secrets)
        return Usage(ids, uses, documents, self.in_secrets, self.all_documents + later.all_documents)


def usage_in(corpus: SplitCorpus, backend: Backend) -> Usage:
    sink = Reduce(partial(_usage_of, BulkEncoder(backend), Spellings(backend)), Usage.then)
    no_ids = np.zeros(0, np.int64)
    usage, report = corpus.reduce([], sink, Usage(no_ids, no_ids, no_ids, Counter(), 0), "Checking the tokens' uses")
    usage.skipped = report.skipped
    if not usage.all_documents:
        raise corpus.plan.nothing_to_read(usage.skipped)
    return usage


def _usage_of(encoder: BulkEncoder, spellings: Spellings, batch: Batch) -> Usage:
    ids, lengths, _ = encoder.encode(batch.documents)
    keys = ids.astype(np.int64) << 32 | np.arange(len(ids))
    keys.sort()  # by id and then by place, several times faster than a stable argsort
    in_order, places = (keys >> 32).astype(np.int32), keys.astype(np.uint32)
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[places]
    is_first = np.diff(in_order, prepend=np.int32(-1)) != 0
    starts = np.flatnonzero(is_first)
    uses = np.diff(starts, append=len(ids))
    documents = np.add.reduceat(is_first | (np.diff(owners, prepend=np.int32(-1)) != 0), starts, dtype=np.int64)
    in_secrets = spellings.overlaps_with_secrets(ids, lengths)
    return Usage(in_order[starts].astype(np.int64), uses, documents, in_secrets, len(lengths))
