"""Which split a command uses: the one asked for, else its tokenizers' own, else one that is fair to every group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tok.base import limits, progress
from tok.base.errors import OptionError
from tok.base.units import counted
from tok.corpus.parts import Part
from tok.corpus.plan import QUICK_READ_BYTES, Plan
from tok.corpus.sources.archives import ARCHIVES
from tok.corpus.sources.unpacking import kind_of
from tok.corpus.split.rules import GroupSplit, Split
from tok.corpus.split.seen import Seen, Sighting
from tok.options.groups import SplitOptions

ENOUGH_BYTES = 10_000  # some 2,500 tokens, which tell a group's bytes a token to within a few percent
_MOST_SPARED = 0.1  # of a group, unless more is asked for
_MANY_DOCUMENTS = 1000


def choose_split(plan: Plan, options: SplitOptions, seen: Sequence[Seen] = ()) -> Split:
    val_frac = Split.val_frac if options.val_frac is None else options.val_frac
    asked = Split("tail" if options.split_by == "tail" else "hash", val_frac, options.seed_or_usual)
    if options.split_by == "tail" and plan.keeps_conversations:
        raise OptionError("split_by", "cannot be tail with --chat, which holds out whole conversations.")
    if options.split_by in ("hash", "tail") or not val_frac:
        return asked
    if own := own_split(Sighting(plan), options, seen):
        progress.note(f"Holding out what the tokenizer's training did: {own}.")
        return own
    return _fair_split(plan, asked)


def own_split(sighting: Sighting, options: SplitOptions, seen: Sequence[Seen]) -> Split | None:
    """Of the splits that these tokenizers were made with on this corpus, the one whose text the most have not seen."""
    exposures = (exposure for one in seen for exposure in one.exposures)
    splits = [each.split for each in exposures if _admits(options, each.split) and each.is_of(sighting)]
    unusable = ("file", "tail") if sighting.plan.keeps_conversations else ("file",)  # a conversation is never cut
    usable = [split for split in splits if split.val_frac and split.by not in unusable]
    return max(usable, key=lambda split: sum(map(split.is_within, splits)), default=None)


def _admits(options: SplitOptions, split: Split) -> bool:
    numbers_agree = options.val_frac in (None, split.val_frac) and options.seed in (None, split.seed)
    return options.split_by is None and numbers_agree


@dataclass
class _Group:
    split: Split
    sizes: dict[int, int] = field(default_factory=dict)  # of its distinct documents, by digest
    held: set[int] = field(default_factory=set)
    all_bytes: int = 0
    held_bytes: int = 0

    def add(self, data: bytes) -> None:
        if (digest := self.split.digest(data)) not in self.sizes:
            self.sizes[digest] = len(data)
            self.all_bytes += len(data)
            if self.split.share_of(digest):
                self._hold(digest)

    def _hold(self, digest: int) -> None:
        self.held.add(digest)
        self.held_bytes += self.sizes[digest]

    @property
    def _most_spared(self) -> float:
        return max(_MOST_SPARED, self.split.val_frac)

    @property
    def can_spare_one(self) -> bool:
        return len(self.sizes) * self._most_spared >= 1 and len(self.held) < len(self.sizes)

    @property
    def needs_no_more_reading(self) -> bool:
        is_large = self.all_bytes > QUICK_READ_BYTES and len(self.sizes) >= _MANY_DOCUMENTS
        return is_large or (self.held_bytes >= ENOUGH_BYTES and self.can_spare_one)

    def exceptions(self) -> dict[int, float]:
        tail = max(self.split.val_frac, float(f"{min(_MOST_SPARED, ENOUGH_BYTES / self.all_bytes):.2g}"))
        if not self.can_spare_one:
            return dict.fromkeys(self.sizes, tail)
        added, room = {}, self.all_bytes * self._most_spared
        for digest in sorted(self.sizes.keys() - self.held):  # the next in line, had the share been larger
            if self.held_bytes >= ENOUGH_BYTES or len(self.held) >= max(1, int(len(self.sizes) * _MOST_SPARED)):
                break
            if self.held_bytes + self.sizes[digest] <= room:
                self._hold(digest)
                added[digest] = 1.0
        if self.held_bytes < min(ENOUGH_BYTES, room / 10):  # its text lies in a few documents too large to spare
            added |= {digest: tail for digest, size in self.sizes.items() if size > room}
        return added


def _fair_split(plan: Plan, asked: Split) -> Split:
    groups = _survey(plan, asked)
    wanted = [exception for group in groups for exception in group.exceptions().items()]
    shares = dict(sorted(wanted, key=lambda exception: -exception[1]))  # a cut wins: it serves both sides
    shares = {digest: share for digest, share in shares.items() if share == 1 or not plan.keeps_conversations}
    if not shares:
        return asked
    cut = sum(share < 1 for share in shares.values())
    changes = [f"{counted(len(shares) - cut, 'more document')}"] * (cut < len(shares))
    changes += [f"the end of {counted(cut, 'document')}"] * (cut > 0)
    progress.note(f"Holding out {' and '.join(changes)}, so that every group has held-out text.")
    if set(shares.values()) == {asked.val_frac} and not any(group.can_spare_one for group in groups):
        return Split("tail", asked.val_frac, asked.seed)
    exceptions = {f"{digest:016x}": shares[digest] for digest in sorted(shares)}
    return GroupSplit("group", asked.val_frac, asked.seed, exceptions=exceptions)


def _survey(plan: Plan, split: Split) -> list[_Group]:
    """Reads each group only until `hash` is sure to serve it. What is not read is left to `hash`."""
    groups: dict[str, _Group] = defaultdict(lambda: _Group(split))
    parts = [(part, groups_of(part)) for part in plan.parts if plan.can_be_reread]
    # Where only the rows tell the groups, finding them all takes reading everything.
    may_read_all = sum(part.size for part, names in parts if names is None) <= QUICK_READ_BYTES
    documents = 0

    def is_served(names: frozenset[str] | None) -> bool:
        if names is None:
            return not may_read_all and documents >= _MANY_DOCUMENTS
        return all(groups[name].needs_no_more_reading for name in names)

    for part, names in parts:
        for document in () if is_served(names) else part.documents():
            documents += names is None
            if not groups[document.group].needs_no_more_reading:
                groups[document.group].add(document.data)
            elif names and is_served(names):
                break
            if len(groups) > limits.GROUPS:
                return []
            if names is None and is_served(None):
                return [group for group in groups.values() if group.can_spare_one]  # the others may have more to come
    return [group for group in groups.values() if group.sizes]


def groups_of(part: Part) -> frozenset[str] | None:
    """None where its files' paths do not tell."""
    files, options = part.source.files, part.options
    holds_folders = any(file.is_loose and kind_of(file.name, options).format in ARCHIVES for file in files)
    return None if options.group_column or holds_folders or not files else frozenset(file.group for file in files)
