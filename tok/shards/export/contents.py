"""What goes into an export's shards, and how much of it comes from each group."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tok.base import limits
from tok.base.files import digest
from tok.corpus.split.rules import SIDES
from tok.pipeline.documents import Totals
from tok.shards.export.encode_text import EncodedPart, Store
from tok.shards.manifest import GroupRecord, HeldOutShare, TrainingShare
from tok.shards.runs import Run


@dataclass
class Contents:
    parts: list[EncodedPart]
    sets: dict[str | None, dict[str, list[Run]]]  # each side's runs: for each group, or under None for all together
    totals: dict[str, Totals]
    groups: dict[str, dict[str, Totals]]
    epochs: dict[str, float] = field(default_factory=dict)  # where they are not 1
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # groups

    def group_records(self) -> dict[str, GroupRecord]:
        records = {}
        for name, sides in sorted(self.groups.items()):
            train, val = sides["train"], sides["val"]
            trained = TrainingShare(train.documents, train.tokens, self.epochs.get(name, float(train.tokens > 0)))
            records[name] = GroupRecord(trained, HeldOutShare(val.documents, val.tokens))
        return records


def everything_once(store: Store, parts: list[EncodedPart]) -> Contents:
    groups: dict[str, dict[str, Totals]] = {}
    for name, sides in (group for part in parts for group in part.groups.items()):
        groups[name] = by_side([groups.get(name, {}), sides])
        if len(groups) > limits.GROUPS:
            groups = {}
            break
    runs = {side: store.runs(side, parts) for side in SIDES}
    return Contents(parts, {None: runs}, by_side(part.totals for part in parts), groups)


def by_side(totals: Iterable[Mapping[str, Totals]]) -> dict[str, Totals]:
    summed = {side: Totals() for side in SIDES}
    for side, more in (each for sides in totals for each in sides.items()):
        summed[side] += more
    return summed


def group_folder(group: str | None) -> str:
    """Below the folder of shards. A name that is not safe there is made so, and kept apart by its digest."""
    if group is None:
        return ""
    safe = re.sub(r"[^\w-]+", "_", group)[:40]
    return f"{group}/" if safe == group and group not in ("", "cache") else f"{safe}-{digest(group)[:8]}/"
