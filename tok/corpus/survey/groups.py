"""What a survey knows of each group. Its memory depends on the number of groups, and not on their size."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tok.base import limits
from tok.corpus import hashing
from tok.pipeline.batch import Batch
from tok.pipeline.columns import Array, starts_of
from tok.pipeline.corpus_stats import SIGNATURE_LENGTH, CorpusStats, lowest_hashes, signature_hashes
from tok.pipeline.documents import Documents

POOL = ""  # the one group of a corpus that has too many to keep apart

# The lowest digests are kept until their documents fill twice what the split wants held out. A document counts for
# at most 80 bytes of that, so there are at least 256 of them.
_LOWEST_BYTES, _MOST_BYTES_COUNTED = 20_480, 80
_LARGEST_KEPT = 10  # no more documents than this can each hold a tenth of a group
_DISTINCT_MARGIN = 1.25  # four standard errors of a count that is estimated from 256 digests
_EXCERPT_BYTES = 2000
_EXCERPTS_IN_ALL, _MOST_EXCERPTS = 16_384, 512
_BINS_PER_DOUBLING, _DOUBLINGS = 64, 40


def sample_bins(seed: int, part: int, first: int, count: int) -> Array:
    """Return a random bin for each of `count` documents of a part, from position `first` on.

    Each bin gets about 1% more documents than the one before. So the lowest bins make a random sample of any size,
    however small a part of the corpus that is.
    """
    generator = np.random.PCG64([seed, part]).advance(first)
    chances = np.random.Generator(generator).random(count).clip(2.0**-_DOUBLINGS)
    return ((np.log2(chances) + _DOUBLINGS) * _BINS_PER_DOUBLING).astype(int)


@dataclass
class GroupSurvey:
    documents: int = 0
    bytes: int = 0
    # The sizes of distinct documents by the split's digest: of those with the lowest digests, and of the largest.
    lowest: dict[int, int] = field(default_factory=dict)
    largest: dict[int, int] = field(default_factory=dict)
    lists_every_document: bool = True  # whether `lowest` has every distinct document
    bins: dict[int, int] = field(default_factory=dict)  # the bytes in each of `sample_bins`
    # Stretches of text, under random keys of which the lowest are kept. Every byte has the same chance.
    excerpts: list[tuple[float, str]] = field(default_factory=list)

    @classmethod
    def of(cls, documents: Documents, digests: Array, bins: Array, rng: random.Random, most_excerpts: int) -> Self:
        """Survey documents of one group, given the digest and the bin of each."""
        group = cls(len(documents), documents.total_bytes, excerpts=_excerpts(documents, rng, most_excerpts))
        bytes_by_bin = np.bincount(bins, documents.sizes).astype(np.int64)
        filled = np.flatnonzero(bytes_by_bin)
        group.bins = _as_dict(filled, bytes_by_bin[filled])

        digests, rows = np.unique(digests, return_index=True)
        sizes = documents.sizes[rows]
        largest = np.argsort(sizes, kind="stable")[-_LARGEST_KEPT:]
        group._add_largest(_as_dict(digests[largest], sizes[largest]))
        kept = np.searchsorted(starts_of(np.minimum(sizes, _MOST_BYTES_COUNTED)), _LOWEST_BYTES)
        group._add_lowest(_as_dict(digests[: kept + 1], sizes[: kept + 1]))  # one more shows that there are more
        return group

    def update(self, other: "GroupSurvey") -> None:
        self.documents += other.documents
        self.bytes += other.bytes
        self._add_largest(other.largest)
        self._add_lowest(other.lowest)
        self.lists_every_document &= other.lists_every_document
        for number, size in other.bins.items():
            self.bins[number] = self.bins.get(number, 0) + size
        self.excerpts = sorted(self.excerpts + other.excerpts)

    def _add_largest(self, more: dict[int, int]) -> None:
        by_size = sorted((size, digest) for digest, size in (self.largest | more).items())
        self.largest = {digest: size for size, digest in by_size[-_LARGEST_KEPT:]}

    def _add_lowest(self, more: dict[int, int]) -> None:
        if not self.lists_every_document and min(more) > max(self.lowest):  # as most are, late in a large corpus
            return
        sizes = self.lowest | more
        counted = 0
        self.lowest = {}
        for digest in sorted(sizes):
            if counted >= _LOWEST_BYTES:
                self.lists_every_document = False
                break
            self.lowest[digest] = sizes[digest]
            counted += min(sizes[digest], _MOST_BYTES_COUNTED)

    @property
    def distinct_documents(self) -> int:
        """The number of distinct documents. In a large group it is estimated from how close the lowest digests lie."""
        if self.lists_every_document:
            return len(self.lowest)
        return min(self.documents, round(_DISTINCT_MARGIN * len(self.lowest) * 2**64 / max(self.lowest)))

    @property
    def distinct_bytes(self) -> int:
        if self.lists_every_document:
            return sum(self.lowest.values())
        return self.bytes * self.distinct_documents // self.documents


@dataclass
class Survey:
    """What a survey found. The fields are the keys of its file in the cache."""

    groups: dict[str, GroupSurvey] = field(default_factory=dict)
    marks: list[int] = field(default_factory=list)  # the lowest signature hashes, by which a corpus is recognised
    # Where only some parts were read, how many times larger each group is than what was read of it.
    scales: dict[str, float] = field(default_factory=dict)
    unread_parts: list[int] = field(default_factory=list)
    version: int = 1

    @classmethod
    def of(cls, batch: Batch, seed: int, *, compiled: bool) -> Self:
        documents = batch.documents
        digests = hashing.digests(seed, documents, compiled=compiled)
        bins = sample_bins(seed, batch.part, batch.first, len(documents))
        rows_by_group = documents.groups.rows_by_value()
        if len(rows_by_group) > limits.GROUPS:
            rows_by_group = {POOL: np.arange(len(documents))}
        rng = random.Random(f"{seed} {batch.part} {batch.first}")
        most_excerpts = _most_excerpts(len(rows_by_group))
        groups = {
            name: GroupSurvey.of(documents.take(rows), digests[rows], bins[rows], rng, most_excerpts)
            for name, rows in rows_by_group.items()
        }
        hashes = signature_hashes(documents, compiled=compiled)
        return cls(groups, lowest_hashes(hashes).tolist())

    def update(self, other: "Survey") -> Self:
        for name, group in other.groups.items():
            self.groups.setdefault(name, GroupSurvey()).update(group)
        if len(self.groups) > limits.GROUPS or (self.is_pooled and len(self.groups) > 1):
            pool = self.groups.pop(POOL, GroupSurvey())
            for group in self.groups.values():
                pool.update(group)
            self.groups = {POOL: pool}
        for group in self.groups.values():
            del group.excerpts[_most_excerpts(len(self.groups)) :]
        self.marks = sorted({*self.marks, *other.marks})[:SIGNATURE_LENGTH]
        return self

    @property
    def is_pooled(self) -> bool:
        return POOL in self.groups

    @property
    def bytes_read(self) -> int:
        return sum(group.bytes for group in self.groups.values())

    def scaled(self) -> Iterator[tuple[str, GroupSurvey, float]]:
        """Yield each group in order of name, with the factor from what was read of it to all of it."""
        return ((name, self.groups[name], self.scales.get(name, 1)) for name in sorted(self.groups))

    @property
    def group_bytes(self) -> dict[str, int]:
        """Each group's text in the whole corpus."""
        return {name: round(group.bytes * scale) for name, group, scale in self.scaled()}

    def stats(self) -> CorpusStats:
        """Return the stats of the corpus before it is split."""
        return CorpusStats(self.group_bytes, dict.fromkeys(self.groups, 0), dict.fromkeys(self.marks, True))


def _as_dict(keys: Array, values: Array) -> dict[int, int]:
    return dict(zip(keys.tolist(), values.tolist(), strict=True))


def _excerpts(documents: Documents, rng: random.Random, most: int) -> list[tuple[float, str]]:
    """Cut the documents into stretches, give each a random key, and return those with the lowest keys."""
    counts = -(-documents.sizes // _EXCERPT_BYTES)
    keys = _random_floats(rng, int(counts.sum()))
    chosen = np.argsort(keys, kind="stable")[:most]
    rows = np.searchsorted(np.cumsum(counts), chosen, "right")
    starts = (chosen - starts_of(counts)[rows]) * _EXCERPT_BYTES
    stretches = documents.take(rows).trimmed(starts, np.minimum(starts + _EXCERPT_BYTES, documents.sizes[rows]))
    texts = (text.decode(errors="ignore") for text in stretches.texts())
    return list(zip(keys[chosen].tolist(), texts, strict=True))


def _random_floats(rng: random.Random, count: int) -> Array:
    """Return what `count` calls of `rng.random()` would. Each has 27 bits of one 32-bit draw, and 26 of the next."""
    high, low = np.frombuffer(rng.randbytes(8 * count), "<u4").reshape(-1, 2).T
    return ((high >> 5) * 2.0**26 + (low >> 6)) / 2.0**53


def _most_excerpts(groups: int) -> int:
    return min(_MOST_EXCERPTS, _EXCERPTS_IN_ALL // max(1, groups))
