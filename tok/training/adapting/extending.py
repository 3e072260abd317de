"""Extending a tokenizer with tokens that are learned from a corpus. Its old ids keep their meaning."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.sweep.merge_history import MergeHistory
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.diagnostics import Diagnostics
from tok.tokenizer.record import GainPoint, after_cutting
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.adapting.effect import record_effect
from tok.training.adapting.id_map import id_map_file
from tok.training.methods.method import Method

_GAIN_POINTS = 200


def with_learned_tokens(
    method: Method, old: Tokenizer, start: Tokenizer, size: int, corpus: SplitCorpus, settings: Mapping[str, Any]
) -> Tokenizer:
    """Go on training until there are `size` tokens. `start` is `old` with any added tokens that the user gave."""
    method.check(start, size)
    learned = method.learn(start, size, corpus)
    new = Tokenizer(learned.backend, old.config, f"{old.name}-extended")
    new.extra_files |= id_map_file(old.backend, new.backend)
    record = driver.new_record("extended", old, new, learned, corpus, {**settings, "vocab_size": size})
    if first_stage := old.training.get("first_stage"):
        record["first_stage"] = first_stage
    measured = record_effect(record, old, new, corpus, learned.stats)
    # Under another pattern, undoing the new merges would not lead back to the old tokenizer.
    if measured is not None and new.pattern == old.pattern:
        record["gain"] = _gain_curve(new, new.vocab_size - start.vocab_size, measured)
    return driver.finish(new, record, learned)


def without_learning(old: Tokenizer, start: Tokenizer, settings: Mapping[str, Any]) -> Tokenizer:
    """Return `start` as an extension of `old`, for words and special tokens to be added to."""
    record = after_cutting(old.training, old.name, old.vocab_size)
    record["kind"] = "extended"
    record["source_vocab_size"] = old.vocab_size
    record["settings"] = dict(settings)
    record["warnings"] = []
    record["skipped"] = asdict(Diagnostics())
    return Tokenizer(start.backend, old.config, f"{old.name}-extended", record)


def _gain_curve(new: Tokenizer, added: int, measured: Measurement) -> list[GainPoint]:
    """Return the tokens that the text needs with none, some and all of the added merges.

    New merges come after all old ones, so undoing them is exact whatever the old vocabulary is like.
    """
    bpe = new.backend.bpe
    new_merges = bpe.merges[len(bpe.merges) - added :]
    new_ids = new_merges[:, 2]
    parts = np.zeros((bpe.size, 2), np.int32)
    parts[new_ids] = new_merges[:, :2]
    points = np.unique(np.linspace(0, added, _GAIN_POINTS + 1).round().astype(int))
    by_group = MergeHistory(new_ids, parts).token_counts_by_group(measured, points)
    totals = np.sum(list(by_group.values()), axis=0).tolist()
    weighted = measured.weighted_sum(by_group).tolist()
    return [
        {"added": point, "tokens": total, "change": ratio(weighted_total, weighted[0]) - 1}
        for point, total, weighted_total in zip(points.tolist(), totals, weighted, strict=True)
    ]
