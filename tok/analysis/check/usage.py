"""A pass over a corpus that counts how often each token is used, in how many documents, and inside secrets."""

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
from tok.pretokens.use_counter import UseCounter
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


@dataclass
class Usage:
    """The uses of tokens in some documents. The arrays have a row for each id that is used, in order."""

    ids: NDArray[np.int64]
    uses: NDArray[np.int64]
    documents: NDArray[np.int64]
    in_secrets: Counter[Overlap]
    all_documents: int
    skipped: Diagnostics = field(default_factory=Diagnostics)

    def add(self, more: "Usage") -> "Usage":
        ids = np.union1d(self.ids, more.ids)
        own, other = np.searchsorted(ids, self.ids), np.searchsorted(ids, more.ids)
        uses, documents = np.zeros((2, len(ids)), np.int64)
        for rows, usage in ((own, self), (other, more)):
            uses[rows] += usage.uses
            documents[rows] += usage.documents
        self.in_secrets.update(more.in_secrets)
        return Usage(ids, uses, documents, self.in_secrets, self.all_documents + more.all_documents)


def usage_in(corpus: SplitCorpus, backend: Backend) -> Usage:
    sink = Reduce(partial(_usage_of, BulkEncoder(backend), Spellings(backend)), Usage.add)
    no_ids = np.zeros(0, np.int64)
    usage, report = corpus.reduce([], sink, Usage(no_ids, no_ids, no_ids, Counter(), 0), "Checking the tokens' uses")
    usage.skipped = report.skipped
    if not usage.all_documents:
        raise corpus.plan.nothing_to_read(usage.skipped)
    return usage


def _usage_of(encoder: BulkEncoder, spellings: Spellings, batch: Batch) -> Usage:
    _, (ids, lengths, _) = batch.attempt(lambda rows: encoder.encode(rows.documents), encoder.check)
    counter = UseCounter.of_ids(ids, lengths)
    used = np.flatnonzero(counter.uses)
    return Usage(
        ids=used,
        uses=counter.uses[used].astype(np.int64),
        documents=counter.documents[used].astype(np.int64),
        in_secrets=spellings.overlaps_with_secrets(ids, lengths),
        all_documents=len(lengths),
    )
