"""Finding the long lines that recur in the training text, and the one copy of each that counts.

This is a reading of its own, before the pre-tokens are counted. With its result any worker can tell, from one batch
alone, which lines to skip. Lines are told apart by a hash, so no text is kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import OptionError
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.jit import Words
from tok.pipeline.batch import Batch
from tok.pipeline.columns import starts_of
from tok.pipeline.sorted_hashes import find_sorted, run_starts
from tok.pipeline.stages import CollectStats, Reduce
from tok.pretokens.spans import Spans
from tok.training import memory
from tok.training.long_lines import MIX, LongLines
from tok.training.weights import training_sizes

# A row stands for the copies of one line in one class of groups. Each group with a weight or a share is a class, and
# all others are class 0. The key is the line's hash, with the class in its lowest bits.
_ROW = np.dtype([("key", np.uint64), ("first_place", np.uint64), ("copies", np.int64), ("bytes", np.int64)])
_MEMORY_PER_ROW = 120  # while rows are sorted and joined
_MAX_ROWS = 1 << 25
_MIN_ROWS_TO_JOIN = 1 << 21
Rows = NDArray[Any]


@dataclass(frozen=True)
class RepeatedLines:
    """The lines that occur more than once. Their hashes are sorted, and have lost `class_bits` bits."""

    hashes: Words
    kept_places: Words  # of the copy that counts
    class_bits: int
    copied_bytes: Mapping[str, int]  # for each named group, the bytes in which it repeats itself
    is_complete: bool  # False if some lines were forgotten, to stay within the memory limit

    def skipped_in(self, batch: Batch) -> Spans:
        """Return the copies that do not count, as spans of the batch's packed text. It must be all training text."""
        lines = LongLines.of(batch.documents)
        is_skipped, indexes = find_sorted(self.hashes, lines.hashes >> np.uint64(self.class_bits))
        is_skipped[is_skipped] = self.kept_places[indexes] != _places(batch, lines)[is_skipped]
        offsets = starts_of(batch.documents.sizes + 1)[lines.rows]
        return Spans((offsets + lines.starts)[is_skipped], (offsets + lines.ends)[is_skipped])


def find_repeated_lines(
    corpus: SplitCorpus, weights: Mapping[str, float], mix: Mapping[str, float], max_memory: int
) -> RepeatedLines:
    """Read the training text for its repeated lines. The first copy in the group of the highest weight counts."""
    if not corpus.can_be_reread:
        raise OptionError("skip_repeated_lines", "reads the corpus twice, and this is a stream. Save it to a file.")
    named = sorted(mix or weights)
    max_rows = min(_MAX_ROWS, (max_memory - memory.BASE_BYTES) // _MEMORY_PER_ROW)
    classes = {group: number for number, group in enumerate(named, 1)}
    sink = Reduce(partial(_tally_of, classes, max_rows), _Tally.add)
    stages = [CollectStats(with_signature=False)] if mix else []
    tally, report = corpus.reduce(stages, sink, _Tally(max_rows), "Finding repeated lines")
    if mix:
        sizes = training_sizes(report.stats)
        class_weights = [0, *(mix[group] / max(1, sizes.get(group, 0)) for group in named)]
    else:
        class_weights = [1, *(weights[group] for group in named)]
    return _repeated_in(tally, named, class_weights)


@dataclass
class _Tally:
    """Rows in the order of the corpus. Those of one key are joined from time to time, which keeps sorting cheap."""

    max_rows: int
    chunks: list[Rows] = field(default_factory=lambda: [np.zeros(0, _ROW)])
    size: int = 0
    is_complete: bool = True

    def add(self, later: "_Tally") -> "_Tally":
        self.chunks += later.chunks
        self.size += later.size
        self.is_complete &= later.is_complete
        if self.size > min(self.max_rows, max(_MIN_ROWS_TO_JOIN, 2 * len(self.chunks[0]))):
            rows = self.joined()
            if len(rows) > self.max_rows * 3 // 4:
                # Boilerplate stays, since it has the most copies.
                most_copied = np.argsort(-rows["copies"], kind="stable")[: self.max_rows // 2]
                rows = rows[most_copied]
                self.is_complete = False
            self.chunks = [rows]
            self.size = len(rows)
        return self

    def joined(self) -> Rows:
        """Return one row for each key, sorted by key. This uses the chunks up."""
        rows = np.concatenate(self.chunks)
        self.chunks = []
        order = np.argsort(rows["key"])
        runs = run_starts(rows["key"][order])
        copies = np.add.reduceat(rows["copies"][order], runs)
        joined = rows.take(np.minimum.reduceat(order, runs))
        joined["copies"] = copies
        return joined


def _tally_of(classes: Mapping[str, int], max_rows: int, batch: Batch) -> _Tally:
    training = batch.split("train")
    lines = LongLines.of(training.documents)
    groups = training.documents.groups
    class_of_document = groups.looked_up([classes.get(group, 0) for group in groups.values]).astype(np.uint64)
    class_bits = np.uint64(len(classes).bit_length())
    rows = np.empty(len(lines.hashes), _ROW)
    rows["key"] = lines.hashes >> class_bits << class_bits | class_of_document[lines.rows]
    rows["first_place"] = _places(training, lines)
    rows["copies"] = 1
    rows["bytes"] = lines.ends - lines.starts
    return _Tally(max_rows, [rows], len(rows))


def _places(batch: Batch, lines: LongLines) -> Words:
    """Return a hash of where each line stands in the corpus: its part, its document and its first byte."""
    documents = (batch.positions[lines.rows].astype(np.uint64) * MIX + np.uint64(batch.part)) * MIX
    places: Words = documents * MIX + lines.starts.astype(np.uint64)
    return places


def _repeated_in(tally: _Tally, named: Sequence[str], class_weights: Sequence[float]) -> RepeatedLines:
    rows = tally.joined()
    class_bits = len(named).bit_length()
    hashes = rows["key"] >> np.uint64(class_bits)
    runs = run_starts(hashes)
    has_copies = np.add.reduceat(rows["copies"], runs) > 1
    is_repeated = np.repeat(has_copies, np.diff(runs, append=len(rows)))
    rows, hashes = rows[is_repeated], hashes[is_repeated]

    classes = (rows["key"] % np.uint64(1 << class_bits)).astype(np.int64)
    heaviest_first = np.lexsort((-np.array(class_weights)[classes], hashes))
    kept = heaviest_first[run_starts(hashes)]
    copied = np.bincount(classes, (rows["copies"] - 1) * rows["bytes"], minlength=len(class_weights))
    copied_bytes = dict(zip(named, map(int, copied[1:]), strict=True))
    return RepeatedLines(hashes[kept], rows["first_place"][kept], class_bits, copied_bytes, tally.is_complete)
