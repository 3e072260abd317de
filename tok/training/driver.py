"""Every training, extension and pruning: learn by some method, measure the result, and record both."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.sweep.curve import Unwinding
from tok.base import progress
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES
from tok.corpus.split.seen import CorpusSignature, Seen, TrainingRun
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.record import Effect, GainPoint, TrainingRecord
from tok.tokenizer.saving import ID_MAP_FILE
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.id_map import id_map
from tok.training.methods.method import Learned, Method

_GAIN_POINTS = 200


def make(
    kind: str, method: Method, start: Tokenizer, size: int, corpus: SplitCorpus, settings: Mapping[str, Any]
) -> Tokenizer:
    """`kind` is trained, where `start` is blank; else extended or pruned, and the result is set beside `start`."""
    method.check(start, size)
    learned, evaluator = method.learn(start, size, corpus), Evaluator(corpus)
    if corpus.plan.sample:  # so that held-out figures weigh each group as the whole corpus does
        learned.census.corpus_bytes = corpus.plan.sample.corpus_bytes
    made = Tokenizer(learned.backend, start.config, kind if kind == "trained" else f"{start.name}-{kind}")
    exposure = TrainingRun.to(CorpusSignature(corpus.plan, learned.census), kind, corpus.split)
    record: TrainingRecord = {
        "kind": kind,
        "settings": {**settings, "vocab_size": size},
        "corpus": corpus.plan.record(),
        "split": asdict(corpus.split),
        **_counts(made, learned, evaluator),
        "seen": Seen.in_record(start.training).after(exposure),
        "skipped": asdict(learned.skipped),
        "dropped_pieces": learned.dropped_pieces,
        "warnings": [*learned.census.missing_groups(corpus.split), *learned.warnings],
        **learned.record,
    }
    if kind == "extended" and (stage := start.training.get("first_stage")):
        record["first_stage"] = stage
    if kind != "trained":
        record |= {"source": start.name, "source_vocab_size": start.vocab_size}
        made.extra_files[ID_MAP_FILE] = id_map(start.backend, learned.backend)
    if kind != "trained" and corpus.plan.can_be_reread:
        side = "val" if any(learned.census.held_out_bytes.values()) else "train"
        before, after = evaluator.measure([(start, side), (made, side)], keep=False)
        record["effect"] = effect(before, after)
        record["warnings"] += evaluator.familiarity(start, before)[1] if side == "val" else []
        if kind == "extended" and made.pattern == start.pattern:  # else undoing merges would not lead back to it
            record["gain"] = _gain(made, made.vocab_size - start.vocab_size, after)
    made.training = record
    learned.skipped.announce()
    progress.warn(*record["warnings"])
    return made


def _counts(made: Tokenizer, learned: Learned, evaluator: Evaluator) -> TrainingRecord:
    if not learned.totals:
        return {}
    tokens = learned.tokens
    if not tokens and evaluator.corpus.plan.can_be_reread:
        tokens = {each.side: each.group_tokens for each in evaluator.measure([(made, s) for s in SIDES], keep=False)}
    train, val = (
        asdict(learned.totals[side]) | {"tokens": sum(tokens[side].values()) if tokens else None} for side in SIDES
    )
    return {"train": train, "val": val, "weighted_bytes_per_token": _weighted(tokens.get("val", {}), learned.census)}


def _weighted(held_out_tokens: Mapping[str, int], census: CorpusStats) -> float | None:
    weights = census.weights()
    if not weights or held_out_tokens.keys() != weights.keys():
        return None
    size = sum(census.group_bytes[name] for name in weights)
    return ratio(size, sum(weight * held_out_tokens[name] for name, weight in weights.items()))


def effect(before: Measurement, after: Measurement) -> Effect:
    return {
        "on": after.side,
        "before": before.total("tokens"),
        "after": after.total("tokens"),
        "change": ratio(after.weighed(after.group_tokens), after.weighed(before.group_tokens)) - 1,
        "weighted": after.weights is not None,
        "groups": {
            name: {"bytes": group.bytes, "before": before.groups[name].tokens, "after": group.tokens}
            for name, group in sorted(after.groups.items())
        },
    }


def _gain(made: Tokenizer, added: int, measured: Measurement) -> list[GainPoint]:
    """New merges come after all old ones, so undoing them is exact whatever the old vocabulary is like."""
    bpe = made.backend.bpe
    merges, parts = bpe.merges[len(bpe.merges) - added :], np.zeros((bpe.size, 2), np.int32)
    parts[merges[:, 2]] = merges[:, :2]
    points = np.unique(np.linspace(0, added, _GAIN_POINTS + 1).round().astype(int))
    curves = Unwinding(merges[:, 2], parts).token_counts_by_group(measured, points)
    weighed = measured.weighed(curves)
    rows = zip(points.tolist(), np.sum(list(curves.values()), axis=0).tolist(), weighed.tolist(), strict=True)
    return [{"added": point, "tokens": tokens, "change": ratio(fair, weighed[0]) - 1} for point, tokens, fair in rows]
