"""How many documents a pass read, and what made their number change on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tok.base import limits


@dataclass
class Tally:
    read: int = 0  # with the rows that gave no document, such as empty ones
    removed: dict[str, int] = field(default_factory=dict)  # by reason
    added: dict[str, int] = field(default_factory=dict)  # by reason
    removed_by_group: dict[str, dict[str, int]] = field(default_factory=dict)  # of those that a stage refused

    def remove(self, reason: str, count: int) -> None:
        _add(self.removed, {reason: count})

    def add(self, reason: str, count: int) -> None:
        _add(self.added, {reason: count})

    def remove_from_groups(self, reason: str, counts: Mapping[str, int]) -> None:
        self.remove(reason, sum(counts.values()))
        for group, count in counts.items():
            self._add_to_group(group, {reason: count})

    def update(self, other: "Tally") -> None:
        self.read += other.read
        _add(self.removed, other.removed)
        _add(self.added, other.added)
        for group, counts in other.removed_by_group.items():
            self._add_to_group(group, counts)

    def _add_to_group(self, group: str, counts: Mapping[str, int]) -> None:
        if group in self.removed_by_group or len(self.removed_by_group) < limits.GROUPS:
            _add(self.removed_by_group.setdefault(group, {}), counts)


def _add(totals: dict[str, int], counts: Mapping[str, int]) -> None:
    for reason, count in counts.items():
        if count:
            totals[reason] = totals.get(reason, 0) + int(count)
