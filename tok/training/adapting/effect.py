"""What adapting changed: an adapted tokenizer's record sets it beside the one that it was made from."""

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import ratio
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.corpus_stats import CorpusStats
from tok.tokenizer.record import Effect, TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer


def record_effect(
    record: TrainingRecord, old: Tokenizer, new: Tokenizer, corpus: SplitCorpus, stats: CorpusStats
) -> Measurement | None:
    """Add the source and the change in tokens to the record, and return the measurement of the new tokenizer.

    Both are measured on held-out text if there is any. A stream cannot be read again, so then nothing is measured.
    """
    record["source"] = old.name
    record["source_vocab_size"] = old.vocab_size
    if not corpus.plan.can_be_reread:
        return None
    split = "val" if any(stats.held_out_bytes.values()) else "train"
    evaluator = Evaluator(corpus)
    before, after = evaluator.measure([(old, split), (new, split)], keep=False)
    record["effect"] = effect_between(old, new, before, after)
    if split == "val":
        _, seen_text_warnings = evaluator.check_leakage(old, before)
        record["warnings"] += seen_text_warnings
    return after


def effect_between(old: Tokenizer, new: Tokenizer, before: Measurement, after: Measurement) -> Effect:
    """Compare the tokens that two tokenizers need for the same text, in all and for each group."""
    groups = {
        name: {"bytes": group.bytes, "before": before.groups[name].tokens, "after": group.tokens}
        for name, group in sorted(after.groups.items())
    }
    effect: Effect = {
        "on": after.split,
        "before": before.total("tokens"),
        "after": after.total("tokens"),
        "change": ratio(after.weighted_sum(after.group_tokens), after.weighted_sum(before.group_tokens)) - 1,
        "weighted": after.weights is not None,
        "groups": groups,
    }
    unknown = {"before": _unknown_tokens(old, before), "after": _unknown_tokens(new, after)}
    if any(unknown.values()):
        effect["unknown"] = unknown
    return effect


def _unknown_tokens(tokenizer: Tokenizer, measured: Measurement) -> int:
    unknown_id = tokenizer.backend.unknown_id
    return 0 if unknown_id is None or not measured.groups else int(measured.histogram()[unknown_id])
