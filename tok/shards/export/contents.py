"""What goes into an export's shards, and how much of it comes from each group."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tok.pipeline.batch import SPLITS
from tok.pipeline.tally import Tally
from tok.shards.runs import Run


@dataclass
class Amount:
    """How much there is of some encoded documents."""

    documents: int = 0
    bytes: int = 0
    tokens: int = 0
    learned_tokens: int = 0  # those with loss, in conversations

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(*map(operator.add, vars(self).values(), vars(other).values()))


@dataclass
class Contents:
    runs: dict[str | None, dict[str, list[Run]]]  # by group, or under None for all groups together; then by split
    totals: dict[str, Amount]  # by split
    groups: dict[str, dict[str, Amount]]  # by group, then by split
    epochs: dict[str, float] = field(default_factory=dict)  # where they are not 1
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the groups that a mix does not name
    tally: Tally = field(default_factory=Tally)  # the documents that a mix did not draw, or drew again

    def in_order(self) -> Iterator[tuple[int, str, str | None, list[Run]]]:
        """Yield the runs that become one set of shards, with their group's number, their split and their group."""
        for split in SPLITS:
            for number, (group, runs) in enumerate(self.runs.items()):
                yield number, split, group, runs[split]


def by_split(totals: Iterable[Mapping[str, Amount]]) -> dict[str, Amount]:
    """Add up totals that are each given by split."""
    summed = {split: Amount() for split in SPLITS}
    for each in totals:
        for split, more in each.items():
            summed[split] += more
    return summed
