"""Training from start to finish: learn a vocabulary by some method, measure it, and record how it was made."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.metrics import ratio
from tok.base import progress
from tok.corpus.split.missing_groups import missing_groups
from tok.corpus.split.seen import CorpusSignature, Seen, TrainingRun
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.batch import SPLITS
from tok.pipeline.corpus_stats import CorpusStats
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method, TokenCounts


def train(method: Method, blank: Tokenizer, size: int, corpus: SplitCorpus, settings: Mapping[str, Any]) -> Tokenizer:
    """Train a tokenizer of `size` tokens. `blank` gives its pattern and special tokens, and `settings` are recorded."""
    method.check(blank, size)
    learned = method.learn(blank, size, corpus)
    tokenizer = Tokenizer(learned.backend, blank.config, "trained")
    record = new_record("trained", blank, tokenizer, learned, corpus, {**settings, "vocab_size": size})
    return finish(tokenizer, record, learned)


def new_record(
    kind: str, start: Tokenizer, result: Tokenizer, learned: Learned, corpus: SplitCorpus, settings: dict[str, Any]
) -> TrainingRecord:
    """Record how `result` was made from `start`. `kind` is trained, extended or pruned."""
    run = TrainingRun.of(CorpusSignature(corpus.plan, learned.stats), kind, corpus.split)
    return {
        "kind": kind,
        "settings": settings,
        "corpus": corpus.plan.record(),
        "split": asdict(corpus.split),
        **_split_figures(result, learned, corpus),
        "seen": Seen.in_record(start.training).after(run),
        "skipped": asdict(learned.skipped),
        "dropped_pieces": learned.dropped_pretokens,
        "warnings": [*missing_groups(learned.stats, corpus.split), *learned.warnings],
        **learned.record,
    }


def finish(tokenizer: Tokenizer, record: TrainingRecord, learned: Learned) -> Tokenizer:
    """Give the tokenizer its record, and tell the user what was skipped and what to beware of."""
    tokenizer.training = record
    learned.skipped.announce()
    progress.warn(*record["warnings"])
    return tokenizer


def _split_figures(tokenizer: Tokenizer, learned: Learned, corpus: SplitCorpus) -> TrainingRecord:
    """Return the documents, bytes and tokens of each split, if learning has read both."""
    if not learned.totals:
        return {}
    tokens = learned.tokens or _encode_and_count(tokenizer, corpus)

    def figures(split: str) -> dict[str, Any]:
        total_tokens = sum(tokens[split].values()) if tokens else None
        return asdict(learned.totals[split]) | {"tokens": total_tokens}

    weighted = _weighted_bytes_per_token(tokens.get("val", {}), learned.stats)
    return {"train": figures("train"), "val": figures("val"), "weighted_bytes_per_token": weighted}


def _encode_and_count(tokenizer: Tokenizer, corpus: SplitCorpus) -> TokenCounts:
    """Count tokens in a second pass over the corpus. A stream allows none, and so gets no counts."""
    if not corpus.can_be_reread:
        return {}
    measurements = Evaluator(corpus).measure([(tokenizer, split) for split in SPLITS], keep=False)
    return {split: measured.group_tokens for split, measured in zip(SPLITS, measurements, strict=True)}


def _weighted_bytes_per_token(held_out_tokens: Mapping[str, int], stats: CorpusStats) -> float | None:
    """Return the held-out bytes per token with each group at its share of the corpus, if groups were told apart."""
    weights = stats.weights()
    if not weights or held_out_tokens.keys() != weights.keys():
        return None
    total_bytes = sum(stats.group_bytes[group] for group in weights)
    total_tokens = sum(weight * held_out_tokens[group] for group, weight in weights.items())
    return ratio(total_bytes, total_tokens)
