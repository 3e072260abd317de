"""Which split a command uses: the one asked for, else its tokenizers' own, else one that is fair to every group."""

from collections.abc import Sequence
from functools import partial

from tok.base import progress
from tok.base.errors import OptionError
from tok.base.messages import opt, quoted
from tok.base.units import counted
from tok.corpus.plan import QUICK_READ_BYTES, Plan
from tok.corpus.split.rules import GroupSplit, Split
from tok.corpus.split.seen import CorpusSignature, Seen
from tok.corpus.survey.groups import GroupSurvey
from tok.corpus.survey.reading import paths_tell_groups, survey_until
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions

ENOUGH_BYTES = 10_000  # some 2,500 tokens, which tell a group's bytes per token to within a few percent
_MOST_HELD_OUT = 0.1  # the share of a group, unless more is asked for
_MANY_DOCUMENTS = 1000


def choose_split(plan: Plan, options: SplitOptions, workers: WorkerOptions, seen: Sequence[Seen] = ()) -> Split:
    val_frac = Split.val_frac if options.val_frac is None else options.val_frac
    asked = Split("tail" if options.split_by == "tail" else "hash", val_frac, options.seed_or_usual)
    if options.split_by == "tail" and plan.keeps_conversations:
        raise OptionError("split_by", f"cannot be tail with {opt('chat', True)}, which holds out whole conversations.")
    if options.split_by in ("hash", "tail") or not val_frac:
        return asked
    own = own_split(CorpusSignature(plan), options, seen)
    if own is None:
        own = _own_split_by_content(plan, options, asked, workers, seen)
    if own:
        progress.note(f"Holding out the same text as the tokenizer's training did: {quoted(own.as_options)}.")
        return own
    return _fair_split(plan, asked, workers) if plan.can_be_reread else asked


def own_split(signature: CorpusSignature, options: SplitOptions, seen: Sequence[Seen]) -> Split | None:
    """Return a split that these tokenizers were trained with on this corpus: the one that leaks to the fewest."""
    runs = (run for one in seen for run in one.runs if run.is_cut_alike(signature))
    splits = [each.split for each in runs if _options_allow(options, each.split) and each.is_of(signature)]
    unusable = ("file", "tail") if signature.plan.keeps_conversations else ("file",)  # a conversation is never cut
    usable = [split for split in splits if split.val_frac and split.by not in unusable]
    return max(usable, key=lambda split: sum(map(split.is_within, splits)), default=None)


def _own_split_by_content(
    plan: Plan, options: SplitOptions, asked: Split, workers: WorkerOptions, seen: Sequence[Seen]
) -> Split | None:
    """Recognise a large corpus in other files than a tokenizer saw, where it matters or takes no extra reading."""
    splits = [each.split for one in seen for each in one.runs if _options_allow(options, each.split)]
    splits = [split for split in splits if split.val_frac and split.by != "file"]
    if not (splits and plan.can_be_reread) or plan.size <= QUICK_READ_BYTES:
        return None
    if paths_tell_groups(plan.parts) and all(map(asked.is_within, splits)):
        return None
    return own_split(CorpusSignature(plan, plan.survey(asked.seed, workers).stats()), options, seen)


def _options_allow(options: SplitOptions, split: Split) -> bool:
    numbers_agree = options.val_frac in (None, split.val_frac) and options.seed in (None, split.seed)
    return options.split_by is None and numbers_agree


class _GroupHoldout:
    """What `hash` holds out of a group, counted in distinct documents, and what must be held out besides."""

    def __init__(self, split: Split, survey: GroupSurvey) -> None:
        self._split, self._survey = split, survey
        self._held = {digest: size for digest, size in survey.lowest.items() if split.share_of(digest)}
        self._documents, self._bytes = survey.distinct_documents, survey.distinct_bytes
        self._most_held_out = max(_MOST_HELD_OUT, split.val_frac)

    @property
    def can_spare_one(self) -> bool:
        return self._documents * self._most_held_out >= 1 and len(self._held) < self._documents

    @property
    def needs_no_more_reading(self) -> bool:
        is_large = self._bytes > QUICK_READ_BYTES and self._documents >= _MANY_DOCUMENTS
        return is_large or (sum(self._held.values()) >= ENOUGH_BYTES and self.can_spare_one)

    def exceptions(self) -> dict[int, float]:
        """Return, by digest, the share to hold out of each document that `hash` is not to decide."""
        sizes = self._survey.lowest
        enough_share = min(_MOST_HELD_OUT, ENOUGH_BYTES / self._bytes)
        tail = max(self._split.val_frac, float(f"{enough_share:.2g}"))
        if not self.can_spare_one:
            return dict.fromkeys(sizes, tail)
        added: dict[int, float] = {}
        held_bytes, room = sum(self._held.values()), self._bytes * self._most_held_out
        most_added = max(1, int(self._documents * _MOST_HELD_OUT)) - len(self._held)
        for digest in sorted(sizes.keys() - self._held):  # the next in line, had the share been larger
            if held_bytes >= ENOUGH_BYTES or len(added) >= most_added:
                break
            if held_bytes + sizes[digest] <= room:
                held_bytes += sizes[digest]
                added[digest] = 1.0
        if held_bytes < min(ENOUGH_BYTES, room / 10):  # its text lies in a few documents too large to spare
            added |= {digest: tail for digest, size in self._survey.largest.items() if size > room}
        return added


def _has_enough_held_out(split: Split, survey: GroupSurvey) -> bool:
    return _GroupHoldout(split, survey).needs_no_more_reading


def _fair_split(plan: Plan, asked: Split, workers: WorkerOptions) -> Split:
    """Return the split that was asked for, with exceptions where a group would have too little held-out text."""
    if paths_tell_groups(plan.parts):
        survey = survey_until(plan.parts, asked.seed, partial(_has_enough_held_out, asked))
    else:
        survey = plan.survey(asked.seed, workers)
    if survey.is_pooled:
        return asked
    groups = [_GroupHoldout(asked, group) for group in survey.groups.values()]
    wanted = [exception for group in groups for exception in group.exceptions().items()]
    shares = dict(sorted(wanted, key=lambda exception: -exception[1]))  # a cut wins: it serves both splits
    shares = {digest: share for digest, share in shares.items() if share == 1 or not plan.keeps_conversations}
    if not shares:
        return asked
    cut = sum(share < 1 for share in shares.values())
    changes = []
    if cut < len(shares):
        changes.append(counted(len(shares) - cut, "more document"))
    if cut:
        changes.append(f"the end of {counted(cut, 'document')}")
    progress.note(f"Holding out {' and '.join(changes)}, so that every group has held-out text.")
    if set(shares.values()) == {asked.val_frac} and not any(group.can_spare_one for group in groups):
        return Split("tail", asked.val_frac, asked.seed)
    exceptions = {f"{digest:016x}": shares[digest] for digest in sorted(shares)}
    return GroupSplit("group", asked.val_frac, asked.seed, exceptions=exceptions)
