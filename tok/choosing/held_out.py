"""Keeping held-out text new to the candidates, so that boilerplate and near-copies do not flatter them.

The held-out text loses its near-copies of training documents, and the long lines that training has too. Where most of
a group has near-copies, that would leave little, so the copies are left out of the candidates' training instead.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tok.analysis.measure.encoding_pass import measure
from tok.analysis.measure.measurement import Measurement
from tok.base import progress
from tok.base.errors import listed
from tok.choosing.passages import Passages
from tok.corpus.in_memory import InMemoryCorpus
from tok.corpus.shares import shares_of
from tok.pipeline.batch import Batch, Report
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.sorted_hashes import Hashes, find_sorted
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.seen_lines import DropSeenLines
from tok.training.weights import training_sizes

# A document is a near-copy if the other split has this share of its passages. The training split is so much larger
# that it has more of them by chance.
_SHARE_IN_TRAINING, _SHARE_IN_HELD_OUT = 0.33, 0.05
_MOST_REPEATS = 2  # of a passage in the held-out split, which may have a second copy of a document
_MOSTLY_COPIES_BELOW = 0.5  # the share of a group's held-out bytes that is left without its near-copies
_LEAST_TRAINING_KEPT, _LEAST_HELD_OUT_KEPT = 0.25, 0.1  # of a group's bytes; if less would be left, all of it stays


@dataclass(frozen=True)
class FairSplit:
    """The text that candidates train on, and the text that they are measured on."""

    training: InMemoryCorpus
    held_out: InMemoryCorpus  # which has no training text
    stats: CorpusStats  # by which a measurement weights the groups
    copies_left_out: int  # the bytes of the sample's training split that `training` lacks
    seen_left_out: int  # the bytes of the sample's held-out split that `held_out` lacks
    warnings: list[str]

    def measure(self, tokenizers: Sequence[Tokenizer]) -> list[Measurement]:
        wanted = [(tokenizer, "val") for tokenizer in tokenizers]
        measurements = measure(self.held_out, wanted, None, by_line=False, allow_special=False)
        return [replace(each, stats=self.stats) for each in measurements]


def fair_split(text: InMemoryCorpus, stats: CorpusStats, mix: Mapping[str, float] | None) -> FairSplit:
    """Separate a sample's splits. Only the groups of the mix are measured, each at its share."""
    shares = shares_of(mix, training_sizes(stats)) if mix else None
    progress.report("Finding near-copies")
    training = [batch.split("train") for batch in text.batches()]
    held_out = [replace(batch.split("val"), report=Report()) for batch in text.batches()]
    if mix:
        held_out = _in_groups(held_out, mix)
    held_out = [replace(batch, documents=batch.documents.compacted()) for batch in held_out]

    new = _without_copies(held_out, _passages_in(training), _SHARE_IN_TRAINING)
    all_training_bytes = _sizes(training).total()
    if copied_groups := _shrunk_groups(held_out, new, _MOSTLY_COPIES_BELOW):
        telling = _without_boilerplate(_passages_in(_in_groups(held_out, copied_groups)))
        originals = _without_copies(training, telling, _SHARE_IN_HELD_OUT)
        starved_groups = _shrunk_groups(training, originals, _LEAST_TRAINING_KEPT)
        training = _with_groups_restored(training, originals, starved_groups)
        new = _without_copies(held_out, _passages_in(training), _SHARE_IN_TRAINING)
    copies_left_out = all_training_bytes - _sizes(training).total()

    drop_seen_lines = DropSeenLines.of(text.with_batches([*training, *new]))
    new = [drop_seen_lines(batch) for batch in new]
    flattered_groups = _shrunk_groups(held_out, new, _LEAST_HELD_OUT_KEPT)
    new = _with_groups_restored(held_out, new, flattered_groups)
    return FairSplit(
        training=text.with_batches([*training, *new]) if copies_left_out else text,
        held_out=text.with_batches(new),
        stats=_weighting(stats, _sizes(new), shares),
        copies_left_out=copies_left_out,
        seen_left_out=_sizes(held_out).total() - _sizes(new).total(),
        warnings=[_flattery_warning(flattered_groups)] if flattered_groups else [],
    )


def _passages_in(batches: Iterable[Batch]) -> Hashes:
    """Return the sorted hashes of the sampled passages, with any repeats."""
    hashes = [Passages.of(batch.documents).hashes for batch in batches]
    return np.sort(np.concatenate([np.zeros(0, np.uint64), *hashes]))


def _without_boilerplate(hashes: Hashes) -> Hashes:
    """Leave out the passages that recur, since two documents that share one need not be copies."""
    distinct, counts = np.unique(hashes, return_counts=True)
    return distinct[counts <= _MOST_REPEATS]


def _without_copies(batches: Iterable[Batch], known: Hashes, share: float) -> list[Batch]:
    """Leave out each document that has more than this share of its passages among the known ones."""
    kept = []
    for batch in batches:
        hashes, rows = Passages.of(batch.documents)
        is_known, _ = find_sorted(known, hashes)
        known_counts = np.bincount(rows[is_known], minlength=len(batch))
        kept.append(batch.take(known_counts <= share * np.bincount(rows, minlength=len(batch))))
    return kept


def _sizes(batches: Iterable[Batch]) -> Counter[str]:
    """Return the bytes of each group."""
    sizes = Counter[str]()
    for batch in batches:
        sizes.update(batch.documents.groups.sums(batch.documents.sizes))
    return sizes


def _shrunk_groups(before: Iterable[Batch], after: Iterable[Batch], share: float) -> set[str]:
    """Return the groups of which less than this share of the bytes is left."""
    left = _sizes(after)
    return {name for name, size in _sizes(before).items() if left[name] < share * size}


def _in_groups(batches: Iterable[Batch], names: Collection[str]) -> list[Batch]:
    return [batch.take(batch.documents.groups.is_in(names)) for batch in batches]


def _with_groups_restored(before: Sequence[Batch], after: Sequence[Batch], names: Collection[str]) -> list[Batch]:
    """Return the named groups as they were before, and the others as they are after."""
    others = [batch.take(~batch.documents.groups.is_in(names)) for batch in after]
    return [batch for batch in (*others, *_in_groups(before, names)) if len(batch)]


def _weighting(stats: CorpusStats, held_out: Counter[str], shares: Mapping[str, float] | None) -> CorpusStats:
    """Return the sample's stats with what is left of its held-out text, as if its corpus had the shares of the mix."""
    stats = replace(stats, held_out_bytes={name: held_out[name] for name in stats.group_bytes})
    if shares:
        stats.corpus_bytes = {name: round(shares.get(name, 0) * 2**53) for name in stats.group_bytes}
    return stats


def _flattery_warning(groups: Collection[str]) -> str:
    return (
        f"Nearly all of the held-out text of {listed(sorted(groups))} is in the training text too, "
        "so the trained candidates look better there than they will on new text."
    )
