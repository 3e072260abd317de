"""What a pass learns of the text itself: each group's size in each split, and enough to recognise the corpus."""

import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tok.base import limits
from tok.pipeline.columns import Array
from tok.pipeline.documents import Documents
from tok.pipeline.sorted_hashes import run_starts

SIGNATURE_LENGTH = 128
_HASHED_BYTES = 256
_SCATTER = 0x9E3779B1
_LEAST_FOR_KERNEL = 100  # documents


def signature_hashes(documents: Documents, *, compiled: bool = True) -> NDArray[np.uint64]:
    """Hash each document's size and middle, which tell it well enough in a time that does not grow with it.

    Tokenizers store these hashes, so the method must never change.
    """
    sizes = documents.sizes
    starts = ((sizes - _HASHED_BYTES) // 2).clip(0)
    middles = documents.trimmed(starts, np.minimum(starts + _HASHED_BYTES, sizes))
    if compiled and len(documents) >= _LEAST_FOR_KERNEL:
        from tok.pipeline.checksums import crc32_of_each

        checksums = crc32_of_each(middles, sizes)
    else:
        checksums = np.fromiter(map(zlib.crc32, middles.texts(), sizes.tolist()), np.uint32, len(sizes))
    scattered = checksums * np.uint32(_SCATTER)
    return scattered.astype(np.uint64) << np.uint64(32) | sizes.astype(np.uint64)


def lowest_hashes(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return the distinct hashes that a signature keeps. Sorting finds them faster than `np.unique` does."""
    ordered = np.sort(hashes)
    return ordered[run_starts(ordered)[:SIGNATURE_LENGTH]]


@dataclass
class CorpusStats:
    group_bytes: dict[str, int] = field(default_factory=dict)
    held_out_bytes: dict[str, int] = field(default_factory=dict)
    # The lowest of the documents' hashes, a fair sample that two corpora can compare; and whether each is trained on.
    signature: dict[int, bool] = field(default_factory=dict)
    # Where the text is a sample, each group's bytes in the corpus that it was drawn from.
    corpus_bytes: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Documents, cuts: Array, *, with_signature: bool) -> Self:
        stats = cls(documents.groups.sums(documents.sizes), documents.groups.sums(documents.sizes - cuts))
        if with_signature and len(documents):
            hashes = signature_hashes(documents)
            is_low = hashes <= lowest_hashes(hashes)[-1]
            stats.signature = dict(zip(hashes[is_low].tolist(), (cuts[is_low] > 0).tolist(), strict=True))
        return cls().update(stats)

    def update(self, other: Self) -> Self:
        for group, size in other.group_bytes.items():
            if group in self.group_bytes or not self._has_too_many_groups:
                self.group_bytes[group] = self.group_bytes.get(group, 0) + size
                self.held_out_bytes[group] = self.held_out_bytes.get(group, 0) + other.held_out_bytes[group]
        both = self.signature | other.signature
        self.signature = {key: both[key] for key in sorted(both)[:SIGNATURE_LENGTH]}
        return self

    @property
    def _has_too_many_groups(self) -> bool:
        return len(self.group_bytes) > limits.GROUPS

    @property
    def bytes(self) -> int | None:
        """The size of all the text, unless there are too many groups for all to have been counted."""
        return None if self._has_too_many_groups else sum(self.group_bytes.values())

    @property
    def highest_hash(self) -> int:
        """Every document with a hash up to this one is in the signature."""
        return max(self.signature) if len(self.signature) == SIGNATURE_LENGTH else 2**64 - 1

    def weights(self, split: str = "val") -> dict[str, float] | None:
        """Return what one byte of each group in a split counts for, so that the groups have their shares of the corpus.

        Held-out text and samples both have more of a small group than the corpus does. None means that all count alike.
        """
        is_sample = self.corpus_bytes.keys() >= self.group_bytes.keys()
        if self._has_too_many_groups or not (split == "val" or is_sample):
            return None
        training = {name: size - self.held_out_bytes[name] for name, size in self.group_bytes.items()}
        in_split = {"all": self.group_bytes, "train": training, "val": self.held_out_bytes}[split]
        names = [name for name, size in in_split.items() if size]
        if len(names) < 2:
            return None
        whole = self.corpus_bytes if is_sample else self.group_bytes
        scale = sum(self.group_bytes[name] for name in names) / sum(whole[name] for name in names)
        return {name: scale * whole[name] / in_split[name] for name in names}
