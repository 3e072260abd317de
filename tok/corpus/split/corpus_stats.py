"""What a pass learns of the text itself: each group's size on both sides, and enough of it to know it again."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from tok.base import limits
from tok.base.errors import listed
from tok.base.messages import Wording, opt, quoted
from tok.base.units import percent
from tok.corpus.hashing import MARKS_KEPT, marks
from tok.corpus.split.rules import Split
from tok.corpus.survey.groups import Survey
from tok.pipeline.documents import Batch


@dataclass
class CorpusStats:
    group_bytes: dict[str, int] = field(default_factory=dict)
    held_out_bytes: dict[str, int] = field(default_factory=dict)
    # The lowest marks of all documents, a fair sample that two corpora can compare; and whether each is trained on.
    marks: dict[int, bool] = field(default_factory=dict)
    # Where the text is a sample, each group's bytes in the corpus that it was drawn from.
    corpus_bytes: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, batch: Batch) -> Self:
        census, sizes = cls(), [len(document.data) for document in batch.documents]
        for document, size, cut in zip(batch.documents, sizes, batch.cuts, strict=True):
            census.group_bytes[document.group] = census.group_bytes.get(document.group, 0) + size
            census.held_out_bytes[document.group] = census.held_out_bytes.get(document.group, 0) + size - cut
        census.marks = dict(zip(marks(batch.documents, sizes), map(bool, batch.cuts), strict=True))
        return cls().update(census)

    @classmethod
    def of_survey(cls, survey: Survey) -> Self:
        """Return the census of a corpus that is not yet split."""
        return cls(survey.group_bytes, dict.fromkeys(survey.groups, 0), dict.fromkeys(survey.marks, True))

    def update(self, other: Self) -> Self:
        for group, size in other.group_bytes.items():
            if group in self.group_bytes or not self._has_too_many_groups:
                self.group_bytes[group] = self.group_bytes.get(group, 0) + size
                self.held_out_bytes[group] = self.held_out_bytes.get(group, 0) + other.held_out_bytes[group]
        both = self.marks | other.marks
        self.marks = {mark: both[mark] for mark in sorted(both)[:MARKS_KEPT]}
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

    def weights(self, side: str = "val") -> dict[str, float] | None:
        """Return what one byte of each group on a side counts for, so that the groups have their shares of the corpus.

        Held-out text and samples both have more of a small group than the corpus does. None means that all count alike.
        """
        is_sample = self.corpus_bytes.keys() >= self.group_bytes.keys()
        if self._has_too_many_groups or not (side == "val" or is_sample):
            return None
        training = {name: size - self.held_out_bytes[name] for name, size in self.group_bytes.items()}
        on_side = {"all": self.group_bytes, "train": training, "val": self.held_out_bytes}[side]
        if len(names := [name for name, size in on_side.items() if size]) < 2:
            return None
        whole = self.corpus_bytes if is_sample else self.group_bytes
        scale = sum(self.group_bytes[name] for name in names) / sum(whole[name] for name in names)
        return {name: scale * whole[name] / on_side[name] for name in names}

    def missing_groups(
        self, split: Split | None, *, are_conversations: bool = False, left_out: Collection[str] = ()
    ) -> list[str]:
        """Warnings of the groups that lie on one side only, but for those that were `left_out` on purpose."""
        if not (split and split.val_frac and split.by != "file" and len(self.group_bytes) > 1):
            return []
        if (total := self.bytes) is None:
            return [f"The corpus has more than {limits.GROUPS:,} groups, so some may have no held-out text."]
        kept = {name: size for name, size in self.group_bytes.items() if name not in left_out}
        sizes = sorted(kept.items(), key=lambda group: (-group[1], group[0]))
        unmeasured = {name: size for name, size in sizes if not self.held_out_bytes[name]}
        untrained = {name: size for name, size in sizes if self.held_out_bytes[name] == size}

        def named(groups: dict[str, int]) -> str:
            return f"{listed(groups)} ({percent(sum(groups.values()) / total)} of the corpus)"

        # A conversation is never cut.
        or_tail = Wording("" if are_conversations else f", or use {opt('split_by', 'tail')}")
        warnings: list[str] = []
        if unmeasured:
            advice = Wording(f"Held-out figures leave that out: raise {opt('val_frac')}{quoted(or_tail)}.")
            warnings.append(Wording(f"No held-out text comes from {named(unmeasured)}. {quoted(advice)}"))
        if untrained:
            warnings.append(
                Wording(f"No training text comes from {named(untrained)}. Lower {opt('val_frac')}{quoted(or_tail)}.")
            )
        return warnings
