"""Extending a tokenizer with tokens that are learned from a corpus. Its old ids keep their meaning."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.sweep.merge_history import MergeHistory
from tok.base import limits
from tok.base.errors import OptionError
from tok.base.messages import Wording, opt, quoted
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import ExtensionOptions, MergingOptions
from tok.pipeline.diagnostics import Diagnostics
from tok.tokenizer.record import GainPoint, after_cutting
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.adapting import keeping_marks
from tok.training.adapting.additions import Additions
from tok.training.adapting.effect import record_effect
from tok.training.adapting.id_map import id_map_file
from tok.training.methods import chosen_method
from tok.training.methods.character_extension import CharacterExtension
from tok.training.methods.method import Method
from tok.training.methods.super_bpe import SuperBpe
from tok.training.scripts import Scripts

_GAIN_POINTS = 200


def plan_learning(
    old: Tokenizer, given: Additions, options: ExtensionOptions, merging: MergingOptions, dev: Plan | None = None
) -> tuple[Method, Tokenizer, int]:
    """Return the method, the tokenizer to start from and the size to reach. This refuses what cannot be learned."""
    start = given.starting_point(old)
    size = start.vocab_size + (options.add or 0)
    if size > limits.VOCAB_SIZE:
        raise OptionError("add", f"can be up to {limits.VOCAB_SIZE - start.vocab_size:,}, not {options.add}.")
    method = chosen_method(merging, dev)
    if not old.backend.is_byte_level:
        method = CharacterExtension(merging)
    scripts = Scripts(options.script) if options.script else None
    if scripts and isinstance(method, SuperBpe):
        raise OptionError("script", f"cannot keep other text as it is with {opt('method', 'superbpe')}. Use bpe.")
    if options.keep_marks:
        start = keeping_marks.with_marks_kept(start, scripts)
    method.check(start, size)
    return replace(method, later_tokens=tuple(given.special_tokens), scripts=scripts), start, size


def with_learned_tokens(
    method: Method,
    old: Tokenizer,
    start: Tokenizer,
    size: int,
    corpus: SplitCorpus,
    settings: Mapping[str, Any],
    try_keeping_marks: Callable[[], object],
) -> Tokenizer:
    """Go on training until there are `size` tokens. `plan_learning` gives the method, `start` and the size."""
    learned = method.learn(start, size, corpus)
    new = Tokenizer(learned.backend, old.config, f"{old.name}-extended")
    new.extra_files |= id_map_file(old.backend, new.backend)
    record = driver.new_record("extended", old, new, learned, corpus, {**settings, "vocab_size": size})
    if first_stage := old.training.get("first_stage"):
        record["first_stage"] = first_stage
    measured = record_effect(record, old, new, corpus, learned.stats)
    if settings["keep_marks"]:
        record["warnings"].append(keeping_marks.cost_of_keeping(new.backend))
    elif limit := keeping_marks.limit_of_pattern(new.backend, _uses(new, start, measured), try_keeping_marks):
        wrong_advice = method.too_few_tokens(new.vocab_size, size)
        if wrong_advice in record["warnings"]:
            record["warnings"].remove(wrong_advice)
            limit = Wording(f"The vocabulary has only {new.vocab_size:,} tokens and not {size:,}. {quoted(limit)}")
        record["warnings"].append(limit)
    # With new characters or under another pattern, undoing the new merges would not lead back to the old tokenizer.
    has_only_new_merges = old.backend.is_byte_level and new.pattern == old.pattern and not settings["keep_marks"]
    if measured is not None and has_only_new_merges:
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


def _uses(new: Tokenizer, start: Tokenizer, measured: Measurement | None) -> Iterable[tuple[int, int]]:
    """Return the ids that the corpus uses, with how often. Of a stream, only the new tokens are known."""
    if measured is None:
        return ((token_id, 1) for token_id in range(start.vocab_size, new.vocab_size))
    return ((token_id, count) for token_id, count in enumerate(measured.histogram().tolist()) if count)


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
