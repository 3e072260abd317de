"""`tok.extend` and `tok.prune`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from tok.analysis.curve import Unwinding
from tok.analysis.evaluator import Bench, announce
from tok.analysis.measurement import Measurement
from tok.analysis.metrics import ratio
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load
from tok.api.train import DEFAULT_PIECE_CAP, Knobs, grown
from tok.base import limits
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.units import quantity
from tok.corpus.documents import Skipped
from tok.corpus.plan import make_plan
from tok.corpus.split.default_rule import SplitOptions, choose_split
from tok.corpus.split.seen import Exposure, Seen, Sighting
from tok.corpus.tasks import Workers
from tok.tokenizer.families import rewriting
from tok.tokenizer.folders import ID_MAP_FILE
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import id_map
from tok.training.methods.pruning import least_useful

_GAIN_POINTS = 200


@checked
def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    add: int | str,
    *,
    min_frequency: int = 2,
    max_piece_bytes: int = DEFAULT_PIECE_CAP,
    weight: Mapping[str, float] | None = None,
    max_memory: int | str | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Continue a byte-level BPE's training for `add` more tokens. Every old id keeps its meaning."""
    old, wanted = load(tokenizer), quantity(add)
    old.as_bpe("be extended", byte_level=True)
    if not 1 <= wanted <= limits.VOCAB_SIZE - old.vocab_size:
        raise TokError(f"--add must be from 1 to {limits.VOCAB_SIZE - old.vocab_size:,}, not {wanted}.")
    family, knobs = old.as_json("be extended"), Knobs.checked(min_frequency, max_piece_bytes, weight, max_memory)
    seen, options = Seen.in_record(old.training), SplitOptions(val_frac, seed, split_by)
    plan = make_plan(as_corpus(corpus), seed=options.asked.seed)
    bench = Bench(plan, choose_split(plan, options, [seen]), Workers(threads, cluster))
    new = grown(family, old.config, wanted, bench, knobs, seen)
    new.name = f"{old.name}-extended"
    new.extra_files[ID_MAP_FILE] = id_map.after_extending(family, new.as_json("be extended"))
    new.training |= {"kind": "extended", "source": old.name, "source_vocab_size": old.vocab_size}
    if plan.can_be_reread:
        [measured] = bench.measure([(new, "val" if new.training["val"]["documents"] else "train")], keep=False)
        new.training |= _gain(new, new.vocab_size - old.vocab_size, measured)
        new.training["warnings"] += (flattery := bench.familiarity(old, measured)[1] if measured.side == "val" else [])
        announce(Skipped(), flattery)
    return new


def _gain(new: Tokenizer, added: int, measured: Measurement) -> dict[str, Any]:
    """New merges come after all old ones, so undoing them is exact whatever the old vocabulary is like."""
    bpe = new.as_bpe("be extended")
    merges, parts = bpe.merges[len(bpe.merges) - added :], np.zeros((bpe.size, 2), np.int32)
    parts[merges[:, 2]] = merges[:, :2]
    points = np.unique(np.linspace(0, added, _GAIN_POINTS + 1).round().astype(int))
    curves = Unwinding(merges[:, 2], parts).token_counts_by_group(measured, points)
    weighed = measured.weighed(curves)
    rows = zip(points.tolist(), np.sum(list(curves.values()), axis=0).tolist(), weighed.tolist(), strict=True)
    return {
        "effect": _effect({name: int(curve[0]) for name, curve in curves.items()}, measured),
        "gain": [
            {"added": point, "tokens": tokens, "change": ratio(fair, weighed[0]) - 1} for point, tokens, fair in rows
        ],
    }


def _effect(before: Mapping[str, int], after: Measurement) -> dict[str, Any]:
    groups = {
        name: {"bytes": group.bytes, "before": before[name], "after": group.tokens}
        for name, group in sorted(after.groups.items())
    }
    return {
        "on": after.side,
        "before": sum(before.values()),
        "after": after.total("tokens"),
        "change": ratio(after.weighed(after.group_tokens), after.weighed(before)) - 1,
        "weighted": after.weights is not None,
        "groups": groups,
    }


@checked
def prune(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    vocab_size: int | str,
    *,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Remove the tokens that the corpus needs least. Bytes, added tokens and every kept token's parts stay."""
    old, size = load(tokenizer), quantity(vocab_size)
    bpe, family = old.as_bpe("be pruned", byte_level=True), old.as_json("be pruned")
    if not bpe.smallest_size <= size <= bpe.largest_size:
        raise TokError(f"{old.name} can be pruned to sizes from {bpe.smallest_size} to {bpe.largest_size}, not {size}.")
    seen, options = Seen.in_record(old.training), SplitOptions(val_frac, seed, split_by)
    plan = make_plan(as_corpus(corpus), seed=options.asked.seed)
    split = choose_split(plan, options, [seen])
    bench = Bench(plan, split, Workers(threads, cluster))
    train, val = bench.measure([(old, "train"), (old, "val")], keep=False)
    bench.require_text(train)
    pruned, new_id = rewriting.without(family, least_useful(bpe, train.histogram(), bpe.largest_size - size))
    warnings = train.census.missing_groups(split) + (bench.familiarity(old, val)[1] if val.groups else [])
    if pruned.vocab_size > size:
        warnings.append(f"Added tokens are built from others, so only {pruned.vocab_size} entries could be reached.")
    record = {
        "kind": "pruned",
        "source": old.name,
        "source_vocab_size": old.vocab_size,
        "settings": {"vocab_size": size},
        "corpus": plan.record(),
        "split": asdict(split),
        "seen": seen.after(Exposure.to(Sighting(plan, train.census), "pruned", split)),
        "skipped": asdict(train.skipped),
        "warnings": warnings,
    }
    files = {ID_MAP_FILE: id_map.after_pruning(family, new_id)}
    new = Tokenizer(pruned, old.config, f"{old.name}-pruned", record, files)
    if plan.can_be_reread:
        before = val if val.groups else train
        [after] = bench.measure([(new, before.side)], keep=False)
        new.training["effect"] = _effect(before.group_tokens, after)
    announce(train.skipped, warnings)
    return new
