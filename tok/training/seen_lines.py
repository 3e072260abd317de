"""The stage that takes out of the held-out text the long lines that training saw, which would flatter a tokenizer."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.jit import Words
from tok.pipeline.batch import Batch
from tok.pipeline.columns import starts_of
from tok.pipeline.sorted_hashes import find_sorted
from tok.pipeline.stages import Reduce
from tok.training.long_lines import LongLines


@dataclass(frozen=True)
class DropSeenLines:
    """Removes some long lines from the held-out text, and the documents of which nothing is then left."""

    hashes: Words  # sorted

    @classmethod
    def of(cls, corpus: SplitCorpus) -> "DropSeenLines":
        """Find the long lines that are in both splits. That takes two readings, and memory only for held-out lines."""
        return cls(_distinct_lines(corpus, "train", among=_distinct_lines(corpus, "val")))

    @property
    def fingerprint(self) -> bytes:
        return self.hashes.tobytes()

    def __call__(self, batch: Batch) -> Batch:
        documents = batch.documents.compacted()
        held_out = documents.trimmed(batch.cuts, documents.sizes)
        lines = LongLines.of(held_out)
        is_seen, _ = find_sorted(self.hashes, lines.hashes)
        if not is_seen.any():
            return batch
        rows, starts, ends = lines.rows[is_seen], lines.starts[is_seen], lines.ends[is_seen]
        edges = np.zeros(len(documents.data), np.int8)
        edges[held_out.starts[rows] + starts] += 1
        edges[held_out.starts[rows] + ends] -= 1
        data = documents.data[np.cumsum(edges, dtype=np.int8) == 0]
        sizes = documents.sizes.copy()
        np.subtract.at(sizes, rows, ends - starts)
        shortened = replace(documents, data=data, starts=starts_of(sizes + 1), sizes=sizes)
        return replace(batch, documents=shortened).take(sizes > 0)


def _distinct_lines(corpus: SplitCorpus, split: str, among: Words | None = None) -> Words:
    """Return the sorted hashes of a split's long lines; given `among`, only of those that it has."""
    sink = Reduce(partial(_hashes_in, split, among), list.__iadd__)
    found, _ = corpus.reduce([], sink, [np.zeros(0, np.uint64)], "Finding repeated lines")
    return np.unique(np.concatenate(found))


def _hashes_in(split: str, among: Words | None, batch: Batch) -> list[Words]:
    hashes = LongLines.of(batch.split(split).documents).hashes
    if among is not None:
        is_among, _ = find_sorted(among, hashes)
        hashes = np.unique(hashes[is_among])
    return [hashes]
