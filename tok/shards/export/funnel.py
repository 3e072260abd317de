"""What became of the documents that an export read, and the messages about that."""

from collections.abc import Collection

from tok.base.errors import OptionError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import percent
from tok.pipeline.tally import Tally
from tok.shards.export.contents import Contents
from tok.shards.manifest import Funnel

_NOTICEABLE_SHARE = 0.01
_NOTICEABLE_DUPLICATES = 10  # in a tiny corpus, even one is a large share
_GROUPS_NAMED = 10


def funnel_of(of_encoding: Tally, contents: Contents) -> Funnel:
    tally = Tally()
    tally.update(of_encoding)
    tally.update(contents.tally)
    train, val = contents.totals["train"], contents.totals["val"]
    return Funnel(tally.read, tally.removed, tally.added, held_out=val.documents, written=train.documents)


def duplicate_warnings(duplicates: int, tally: Tally) -> list[str]:
    """Warn of duplicates that were not removed, if there are enough to matter."""
    if duplicates < max(_NOTICEABLE_DUPLICATES, _NOTICEABLE_SHARE * tally.read):
        return []
    return [
        Wording(
            f"{duplicates:,} of the {tally.read:,} documents ({percent(duplicates / tally.read)}) are exact copies of "
            f"an earlier one. An export with {opt('dedup', True)} keeps only the first of each."
        )
    ]


def check_not_emptied(named: Collection[str], with_training_text: Collection[str], tally: Tally) -> None:
    """Refuse a mix that gives a share to a group whose training text was all removed."""
    for name in named:
        if name in tally.removed_by_group and name not in with_training_text:
            raise OptionError(
                "mix",
                f"names {name!r}, of which no training text is left. Removed: {quoted(_reasons(name, tally))}. "
                "Leave the group out, or remove less of it.",
            )


def emptied_group_warnings(tally: Tally, contents: Contents) -> list[str]:
    """Warn of each group of which every document was removed."""
    if not contents.groups:  # there are too many to tell
        return []
    remaining = {name for name, by_split in contents.groups.items() if any(own.tokens for own in by_split.values())}
    emptied = sorted(tally.removed_by_group.keys() - remaining - set(contents.left_out))
    warnings: list[str] = [
        Wording(f"Nothing is left of the group {name!r}. Removed: {quoted(_reasons(name, tally))}.")
        for name in emptied[:_GROUPS_NAMED]
    ]
    if len(emptied) > _GROUPS_NAMED:
        warnings.append(f"Nothing is left of {len(emptied):,} groups in all.")
    return warnings


def _reasons(group: str, tally: Tally) -> str:
    counts = tally.removed_by_group[group]
    return Wording("; ".join(f"{quoted(reason)} ({count:,})" for reason, count in counts.items()))
