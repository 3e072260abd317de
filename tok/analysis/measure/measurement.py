"""What one pass over a corpus leaves for one tokenizer. Every figure is worked out from this, and from no text."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from tok.analysis.count.lengths import Tally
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
    place: Place | str
    original: str
    decoded: str


@dataclass
class Group:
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
        return Group(*sparse(dense), *(mine + theirs for mine, theirs in zip(self.totals, other.totals, strict=True)))

    @property
    def totals(self) -> tuple[int, int, int, int]:
        return self.documents, self.bytes, self.characters, self.words


def sparse(dense: Counts) -> tuple[NDArray[np.int32], Counts]:
    ids = np.flatnonzero(dense != 0)
    return ids.astype(np.int32), dense[ids]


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
    census: CorpusStats = field(default_factory=CorpusStats)  # of the whole corpus
    side: str = "all"
    lengths: Tally = field(default_factory=Tally)

    @property
    def weights(self) -> dict[str, float] | None:
        """Held-out text and samples have more of a small group than the corpus does, and these undo that."""
        return self.census.weights(self.side)

    def weighed(self, by_group: Mapping[str, Any]) -> Any:
        """The sum of a count, or of arrays of them, with each group at its share of the corpus."""
        weights = self.weights
        return sum(count * (weights[name] if weights else 1) for name, count in by_group.items())

    def weighted_bytes_per_token(self, tokens_by_group: Mapping[str, int]) -> float | None:
        sizes = {name: group.bytes for name, group in self.groups.items()}
        return ratio(self.weighed(sizes), self.weighed(tokens_by_group)) if self.weights else None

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
        for name, group in other.groups.items():
            self.groups[name] = self.groups[name].plus(group, self.vocab_size) if name in self.groups else group
        if len(self.groups) > limits.GROUPS:
            raise TokError(
                f"The corpus has more than {limits.GROUPS:,} groups, the limit. Choose a coarser {opt('group_column')}."
            )
        index, more = {name: number for number, name in enumerate(self.groups)}, other.sample.copy()
        more["group"] = np.array([index[name] for name in other.groups], np.int32)[more["group"]]
        sample = np.concatenate([self.sample, more])
        if by_line and len(keys := np.unique(sample["key"])) > SAMPLED_DOCUMENTS:  # the same lines of every group
            sample = sample[sample["key"] < keys[SAMPLED_DOCUMENTS]]
        elif not by_line and len(sample) > SAMPLED_DOCUMENTS:
            sample = sample[np.sort(np.argsort(sample["key"], kind="stable")[:SAMPLED_DOCUMENTS])]
        self.sample = sample
        self.lost_documents += other.lost_documents
        self.normalised_documents += other.normalised_documents
        self.first_lost = self.first_lost or other.first_lost
        self.first_normalised = self.first_normalised or other.first_normalised
        self.lengths.update(other.lengths)
        return self

    def to_bytes(self) -> bytes:
        census = self.census
        header = {
            "version": VERSION,
            "vocab_size": self.vocab_size,
            "groups": {name: [len(group.ids), *group.totals] for name, group in self.groups.items()},
            "changed": [self.lost_documents, self.normalised_documents],
            "examples": [
                first and [str(first.place), *first[1:]] for first in (self.first_lost, self.first_normalised)
            ],
            "skipped": self.skipped,
            "census": [census.group_bytes, census.held_out_bytes, list(census.signature.items()), census.corpus_bytes],
            "side": self.side,
            "lengths": sorted(self.lengths.items()),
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
        header, ids, counts = restored(orjson.loads(stored["header"].tobytes())), stored["ids"], stored["counts"]
        check_version(header, VERSION, "The measurement")
        groups, at = {}, 0
        for name, (length, *totals) in header["groups"].items():
            groups[name] = Group(ids[at : at + length], counts[at : at + length], *totals)
            at += length
        lost, normalised = header["changed"]
        first_lost, first_normalised = (first and Example(*first) for first in header["examples"])
        skipped = Diagnostics(**header["skipped"])
        census = CorpusStats(*map(dict, header.get("census", ())))  # version 1 has neither census nor side
        changes = lost, normalised, first_lost, first_normalised
        side, lengths = header.get("side", "all"), Tally(dict(header.get("lengths", ())))  # version 3 has lengths
        return cls(header["vocab_size"], groups, stored["sample"], *changes, skipped, census, side, lengths)
