"""What a pass learns of the text itself: each group's size on both sides, and enough of it to know it again."""

import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tok.base import limits
from tok.base.errors import listed
from tok.base.units import percent
from tok.corpus.documents import Batch, Document
from tok.corpus.split.rules import Split

MARKS_KEPT = 128
_BYTES_MARKED = 256
_SCATTER = 0x9E3779B1


@dataclass
class Census:
    group_bytes: dict[str, int] = field(default_factory=dict)
    held_out_bytes: dict[str, int] = field(default_factory=dict)
    # The lowest marks of all documents, a fair sample that two corpora can compare; and whether each is trained on.
    marks: dict[int, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, batch: Batch) -> Self:
        census, sizes = cls(), [len(document.data) for document in batch.documents]
        for document, size, cut in zip(batch.documents, sizes, batch.cuts, strict=True):
            census.group_bytes[document.group] = census.group_bytes.get(document.group, 0) + size
            census.held_out_bytes[document.group] = census.held_out_bytes.get(document.group, 0) + size - cut
        census.marks = dict(zip(_marks(batch.documents, sizes), map(bool, batch.cuts), strict=True))
        return cls().update(census)

    def update(self, other: Self) -> Self:
        for group, size in other.group_bytes.items():
            if group in self.group_bytes or not self._has_too_many_groups:
                self.group_bytes[group] = self.group_bytes.get(group, 0) + size
                self.held_out_bytes[group] = self.held_out_bytes.get(group, 0) + other.held_out_bytes[group]
        marks = self.marks | other.marks
        self.marks = {mark: marks[mark] for mark in sorted(marks)[:MARKS_KEPT]}
        return self

    @property
    def _has_too_many_groups(self) -> bool:
        return len(self.group_bytes) > limits.GROUPS

    @property
    def bytes(self) -> int | None:
        return None if self._has_too_many_groups else sum(self.group_bytes.values())

    @property
    def highest_mark(self) -> int:
        """Every document with a mark up to this one is among `marks`."""
        return max(self.marks) if len(self.marks) == MARKS_KEPT else 2**64 - 1

    def weights(self) -> dict[str, float] | None:
        """The bytes of the corpus that one held-out byte of each group stands for. None for a single group."""
        weights = {group: self.group_bytes[group] / held for group, held in self.held_out_bytes.items() if held}
        return weights if len(weights) > 1 and not self._has_too_many_groups else None

    def missing_groups(self, split: Split | None) -> list[str]:
        """Warnings of the groups that lie on one side only."""
        if not (split and split.val_frac and split.by != "file" and len(self.group_bytes) > 1):
            return []
        if (total := self.bytes) is None:
            return [f"The corpus has more than {limits.GROUPS:,} groups, so some may have no held-out text."]
        sizes = sorted(self.group_bytes.items(), key=lambda group: (-group[1], group[0]))
        unmeasured = {name: size for name, size in sizes if not self.held_out_bytes[name]}
        untrained = {name: size for name, size in sizes if self.held_out_bytes[name] == size}
        return [
            f"No {side} text comes from {listed(groups)} ({percent(sum(groups.values()) / total)} of the corpus). "
            + advice
            for side, groups, advice in (
                ("held-out", unmeasured, "Held-out figures leave that out: raise --val-frac, or use --split-by tail."),
                ("training", untrained, "Lower --val-frac, or use --split-by tail."),
            )
            if groups
        ]


def _marks(documents: list[Document], sizes: list[int]) -> list[int]:
    """Its length and its middle tell a document well enough, in a time that does not grow with it."""
    lengths = np.array(sizes, np.int64)
    starts = ((lengths - _BYTES_MARKED) // 2).clip(0).tolist()
    middles = [document.data[at : at + _BYTES_MARKED] for document, at in zip(documents, starts, strict=True)]
    scattered = np.fromiter(map(zlib.crc32, middles, sizes), np.uint32, len(sizes)) * np.uint32(_SCATTER)
    return (scattered.astype(np.uint64) << np.uint64(32) | lengths.astype(np.uint64)).tolist()
