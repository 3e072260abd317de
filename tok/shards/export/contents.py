"""What goes into an export's shards, and how much of it comes from each group."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tok.pipeline.batch import SPLITS
from tok.pipeline.documents import Totals
from tok.shards.runs import Run


@dataclass
class Contents:
    runs: dict[str | None, dict[str, list[Run]]]  # by group, or under None for all groups together; then by split
    totals: dict[str, Totals]  # by split
    groups: dict[str, dict[str, Totals]]  # by group, then by split
    epochs: dict[str, float] = field(default_factory=dict)  # where they are not 1
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the groups that a mix does not name

    def in_order(self) -> Iterator[tuple[int, str, str | None, list[Run]]]:
        """Yield the runs that become one set of shards, with their group's number, their split and their group."""
        for split in SPLITS:
            for number, (group, runs) in enumerate(self.runs.items()):
                yield number, split, group, runs[split]


def by_split(totals: Iterable[Mapping[str, Totals]]) -> dict[str, Totals]:
    """Add up totals that are each given by split."""
    summed = {split: Totals() for split in SPLITS}
    for each in totals:
        for split, more in each.items():
            summed[split] += more
    return summed
