"""The warnings of groups that a split leaves with no training text, or with no held-out text."""

from collections.abc import Collection

from tok.base import limits
from tok.base.errors import listed
from tok.base.messages import Wording, opt, quoted
from tok.base.units import percent
from tok.corpus.split.rules import Split
from tok.pipeline.corpus_stats import CorpusStats


def missing_groups(
    stats: CorpusStats, split: Split | None, *, are_conversations: bool = False, left_out: Collection[str] = ()
) -> list[str]:
    """Warn of the groups that lie in one split only, but for those that were `left_out` on purpose."""
    if not (split and split.val_frac and split.by != "file" and len(stats.group_bytes) > 1):
        return []
    total = stats.bytes
    if total is None:
        return [f"The corpus has more than {limits.GROUPS:,} groups, so some may have no held-out text."]
    kept = {name: size for name, size in stats.group_bytes.items() if name not in left_out}
    largest_first = sorted(kept.items(), key=lambda group: (-group[1], group[0]))
    unmeasured = {name: size for name, size in largest_first if not stats.held_out_bytes[name]}
    untrained = {name: size for name, size in largest_first if stats.held_out_bytes[name] == size}

    def named(groups: dict[str, int]) -> str:
        return f"{listed(groups)} ({percent(sum(groups.values()) / total)} of the corpus)"

    or_tail = Wording("" if are_conversations else f", or use {opt('split_by', 'tail')}")  # a conversation is never cut
    warnings: list[str] = []
    if unmeasured:
        advice = Wording(f"Held-out figures leave that out: raise {opt('val_frac')}{quoted(or_tail)}.")
        warnings.append(Wording(f"No held-out text comes from {named(unmeasured)}. {quoted(advice)}"))
    if untrained:
        advice = Wording(f"Lower {opt('val_frac')}{quoted(or_tail)}.")
        warnings.append(Wording(f"No training text comes from {named(untrained)}. {quoted(advice)}"))
    return warnings
