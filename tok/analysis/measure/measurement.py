"""What one pass over a corpus leaves for one tokenizer. Every figure is worked out from this, and from no text."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from tok.analysis.count.lengths import LengthCounts
from tok.analysis.measure.metrics import ratio
from tok.base import limits
from tok.base.errors import TokError
from tok.base.files import check_version, restored, storable, to_json
from tok.base.messages import opt
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import Diagnostics, Place

VERSION = 3
SAMPLED_DOCUMENTS = 10_000
_WIDE_COLUMNS = ("position", "line", "bytes", "tokens")
SAMPLE_ROW = np.dtype([("key", "u4"), ("group", "i4"), ("part", "i4"), *((name, "i8") for name in _WIDE_COLUMNS)])

Counts = NDArray[np.int64]


class Example(NamedTuple):
    """A document whose text a tokenizer changed."""

    place: Place | str
    original: str
    decoded: str


@dataclass
class Group:
    """How often each id occurs in one group's text, and the size of that text."""

    ids: NDArray[np.int32]  # those that occur; hundreds of dense histograms would take gigabytes
    counts: Counts
    documents: int
    bytes: int
    characters: int
    words: int

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def histogram(self, size: int) -> Counts:
        dense = np.zeros(size, np.int64)
        dense[self.ids] = self.counts
        return dense

    def plus(self, other: "Group", size: int) -> "Group":
        dense = self.histogram(size)
        dense[other.ids] += other.counts
        totals = (own + more for own, more in zip(self.totals, other.totals, strict=True))
        return Group(*sparse(dense), *totals)

    @property
    def totals(self) -> tuple[int, int, int, int]:
        return self.documents, self.bytes, self.characters, self.words


def sparse(dense: Counts) -> tuple[NDArray[np.int32], Counts]:
    ids = np.flatnonzero(dense != 0)
    return ids.astype(np.int32), dense[ids]


def _thinned(sample: NDArray[Any], *, by_line: bool) -> NDArray[Any]:
    """Keep the rows with the lowest keys. Of parallel text, that keeps the same lines of every group."""
    if by_line:
        keys = np.unique(sample["key"])
        if len(keys) > SAMPLED_DOCUMENTS:
            return sample[sample["key"] < keys[SAMPLED_DOCUMENTS]]
    elif len(sample) > SAMPLED_DOCUMENTS:
        keys = sample["key"]
        highest = np.partition(keys, SAMPLED_DOCUMENTS - 1)[SAMPLED_DOCUMENTS - 1]
        is_kept = keys < highest
        room = SAMPLED_DOCUMENTS - np.count_nonzero(is_kept)
        is_kept[np.flatnonzero(keys == highest)[:room]] = True  # of equal keys, the earliest
        return sample.compress(is_kept)
    return sample


@dataclass
class Measurement:
    vocab_size: int
    groups: dict[str, Group] = field(default_factory=dict)
    sample: NDArray[Any] = field(default_factory=lambda: np.zeros(0, SAMPLE_ROW))  # `group` indexes `groups`
    lost_documents: int = 0
    normalised_documents: int = 0
    first_lost: Example | None = None  # for held-out text, it may lie in the training text
    first_normalised: Example | None = None
    skipped: Diagnostics = field(default_factory=Diagnostics)
    stats: CorpusStats = field(default_factory=CorpusStats)  # of the whole corpus
    split: str = "all"
    lengths: LengthCounts = field(default_factory=LengthCounts)
    unencodable: int = 0  # the documents that are left out since some tokenizer of its pass cannot encode them

    @property
    def weights(self) -> dict[str, float] | None:
        """What a byte of each group counts for, since held-out text and samples over-represent small groups."""
        return self.stats.weights(self.split)

    def weighted_sum(self, by_group: Mapping[str, Any]) -> Any:
        """Add up a count, or arrays of counts, with each group weighted by its share of the corpus."""
        weights = self.weights
        return sum(count * (weights[name] if weights else 1) for name, count in by_group.items())

    def weighted_bytes_per_token(self, tokens_by_group: Mapping[str, int]) -> float | None:
        sizes = {name: group.bytes for name, group in self.groups.items()}
        return ratio(self.weighted_sum(sizes), self.weighted_sum(tokens_by_group)) if self.weights else None

    @property
    def group_tokens(self) -> dict[str, int]:
        return {name: self.groups[name].tokens for name in sorted(self.groups)}

    def histogram(self) -> Counts:
        dense = np.zeros(self.vocab_size, np.int64)
        for group in self.groups.values():
            dense[group.ids] += group.counts
        return dense

    def total(self, figure: str) -> int:
        return sum(getattr(group, figure) for group in self.groups.values())

    def add(self, other: "Measurement", *, by_line: bool) -> "Measurement":
        """Add the measurement of some more text to this one, and return this one."""
        for name, group in other.groups.items():
            self.groups[name] = self.groups[name].plus(group, self.vocab_size) if name in self.groups else group
        if len(self.groups) > limits.GROUPS:
            raise TokError(
                f"The corpus has more than {limits.GROUPS:,} groups, the limit. Choose a coarser {opt('group_column')}."
            )
        numbers = {name: number for number, name in enumerate(self.groups)}
        renumbered = np.array([numbers[name] for name in other.groups], np.int32)
        is_full = len(self.sample) == SAMPLED_DOCUMENTS and not by_line
        more = other.sample.compress(other.sample["key"] < self.sample["key"].max()) if is_full else other.sample.copy()
        more["group"] = renumbered[more["group"]]
        joined = np.concatenate([self.sample.view(np.uint8), more.view(np.uint8)])  # as rows, it takes far longer
        self.sample = _thinned(joined.view(SAMPLE_ROW), by_line=by_line)
        self.lost_documents += other.lost_documents
        self.normalised_documents += other.normalised_documents
        self.unencodable += other.unencodable
        self.first_lost = self.first_lost or other.first_lost
        self.first_normalised = self.first_normalised or other.first_normalised
        self.lengths.update(other.lengths)
        return self

    def to_bytes(self) -> bytes:
        stats = self.stats
        header = {
            "version": VERSION,
            "vocab_size": self.vocab_size,
            "groups": {name: [len(group.ids), *group.totals] for name, group in self.groups.items()},
            "changed": [self.lost_documents, self.normalised_documents],
            "examples": [
                first and [str(first.place), *first[1:]] for first in (self.first_lost, self.first_normalised)
            ],
            "skipped": self.skipped,
            "census": [stats.group_bytes, stats.held_out_bytes, list(stats.signature.items()), stats.corpus_bytes],
            "side": self.split,
            "lengths": sorted(self.lengths.items()),
            "unencodable": self.unencodable,
        }
        file, groups = io.BytesIO(), self.groups.values()
        np.savez(
            file,
            header=np.frombuffer(to_json(storable(header)), np.uint8),
            ids=np.concatenate([np.zeros(0, np.int32), *(group.ids for group in groups)]),
            counts=np.concatenate([np.zeros(0, np.int64), *(group.counts for group in groups)]),
            sample=self.sample,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Measurement":
        stored = np.load(io.BytesIO(data), allow_pickle=False)
        header = restored(orjson.loads(stored["header"].tobytes()))
        check_version(header, VERSION, "The measurement")
        ids, counts = stored["ids"], stored["counts"]
        groups = {}
        start = 0
        for name, (length, *totals) in header["groups"].items():
            groups[name] = Group(ids[start : start + length], counts[start : start + length], *totals)
            start += length
        lost, normalised = header["changed"]
        first_lost, first_normalised = (first and Example(*first) for first in header["examples"])
        return cls(
            vocab_size=header["vocab_size"],
            groups=groups,
            sample=stored["sample"],
            lost_documents=lost,
            normalised_documents=normalised,
            first_lost=first_lost,
            first_normalised=first_normalised,
            skipped=Diagnostics(**header["skipped"]),
            stats=CorpusStats(*map(dict, header.get("census", ()))),  # stored from version 2 on, as the split is
            split=header.get("side", "all"),
            lengths=LengthCounts(dict(header.get("lengths", ()))),  # stored from version 3 on
            unencodable=header.get("unencodable", 0),
        )
