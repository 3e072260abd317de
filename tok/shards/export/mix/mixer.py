"""From a corpus to the runs of a mix: encode enough of each group, draw its quota, and weave the groups."""

import math
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.base.errors import TokError, listed
from tok.base.files import digest
from tok.base.messages import opt
from tok.base.units import short
from tok.corpus.shares import left_out
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey.groups import POOL
from tok.options.exporting import MixOptions
from tok.pipeline.documents import Totals
from tok.shards.export.contents import Contents, by_side
from tok.shards.export.encode_text import EncodedPart
from tok.shards.export.layout import Layout
from tok.shards.export.mix import precision
from tok.shards.export.mix.drawing import Draw, interleave, round_off
from tok.shards.export.mix.forecast import estimate_supply
from tok.shards.export.mix.group_encoder import SIZES, Selection, runs_of
from tok.shards.export.mix.quotas import quotas, repetition_warnings, too_many_groups
from tok.shards.export.mix.shortening import Shortener
from tok.shards.runs import Run
from tok.tokenizer.fast.bulk_encoder import BulkEncoder

_MARGIN = 1.25  # over a quota, since a selection that falls short costs another pass
SPARE_TOKENS = 500_000  # more of each group, for the luck of the draw


def first_selection(corpus: SplitCorpus, options: MixOptions, encoder: BulkEncoder, layout: Layout) -> Selection:
    selection = Selection(corpus.split.seed, tuple(sorted(options.mix)) if options.mix else None)
    # A stream is read once; and with a temperature alone, every group's size counts in full.
    if not corpus.plan.can_be_reread or not (options.mix or options.tokens):
        return selection
    supply = estimate_supply(corpus, encoder, layout.marks_a_document, options.mix or ()).train
    if POOL in supply:
        if options.mix_temperature or options.by_group:
            raise too_many_groups()
        selection = replace(selection, is_pooled=True)
    wanted = quotas(options, {name: round(tokens) for name, tokens in supply.items()})
    rates = {name: (_MARGIN * tokens + SPARE_TOKENS) / max(1, supply[name]) for name, tokens in wanted.items()}
    return replace(selection, rates=_worthwhile(rates))


def _worthwhile(rates: Mapping[str, float]) -> dict[str, float]:
    """To save less than half is not worth losing a group's exact size."""
    return {name: rate for name, rate in rates.items() if rate < 0.5}


def mixed(
    options: MixOptions,
    selection: Selection,
    encode: Callable[[Selection], list[EncodedPart]],
    shortener: Shortener,
    scratch: Path,
) -> Contents:
    selection, parts = _enough_encoded(options, selection, encode)
    encoded, available = _sizes(parts, selection)
    wanted = quotas(options, available)
    for note in left_out(options.mix, available):
        progress.note(note)
    groups = {name: encoded[name] for name in wanted}
    sets: dict[str | None, dict[str, list[Run]]] = {
        name: {side: runs_of(parts, side, name) for side in SIDES} for name in wanted
    }
    if not options.draws:
        return Contents(parts, sets, by_side(groups.values()), groups)
    draws = {
        name: Draw(sets[name]["train"], runs_of(parts, SIZES, name), quota, (selection.seed, int(digest(name), 16)))
        for name, quota in wanted.items()
    }
    round_off(draws, shortener, scratch)
    for name, draw in draws.items():
        groups[name]["train"] = draw.totals()
    if not (drawn := [name for name in wanted if groups[name]["train"].tokens]):
        raise TokError(f"No group's share has room for any text. Raise {opt('tokens')}.")
    if missing := [name for name in options.mix or () if name not in drawn]:
        raise TokError(f"The share of {listed(missing)} has no room for any text. Raise it, or give {opt('tokens')}.")

    totals, dtype = by_side(groups.values()), sets[drawn[0]]["train"][0].dtype
    _check_room(totals["train"].tokens, dtype, scratch)

    def weave(names: list[str]) -> list[Run]:
        out = Run(str(scratch / f"mix-{digest(names)}"), dtype)
        return [interleave([(draws[name], groups[name]["train"].tokens) for name in names], out)]

    if options.by_group:
        sets = {name: sets[name] | {"train": weave([name])} for name in wanted}
    else:
        sets = {None: {"train": weave(drawn), "val": [run for own in sets.values() for run in own["val"]]}}
    epochs = {name: groups[name]["train"].tokens / max(1, available[name]) for name in wanted}
    warnings = repetition_warnings(epochs)
    unnamed = sorted(available.keys() - wanted.keys())
    return Contents(parts, sets, totals, {} if selection.is_pooled else groups, epochs, warnings, unnamed)


def _enough_encoded(
    options: MixOptions, selection: Selection, encode: Callable[[Selection], list[EncodedPart]]
) -> tuple[Selection, list[EncodedPart]]:
    while True:
        parts, rates = encode(selection), selection.rates
        lacking = {name: times for name, times in _shortfalls(options, selection, parts).items() if times > 1}
        if not lacking:
            return selection, parts
        progress.note(f"The sample of {listed(lacking)} fell short, so more is encoded.")
        more = {name: rates[name] * max(3, 2 * times) for name, times in lacking.items()}
        selection = replace(selection, rates=_worthwhile(rates | more))


def _shortfalls(options: MixOptions, selection: Selection, parts: list[EncodedPart]) -> dict[str, float]:
    """Return how many times as large each group's sample must be, to fill its quota and to tell the group's size."""
    encoded, available = _sizes(parts, selection)
    wanted = quotas(options, available)
    shares_follow_from_sizes = not options.mix and len(wanted) > 1
    shortfalls = {}
    for name, quota in wanted.items():
        if name not in selection.rates or not available[name]:
            continue
        tokens = encoded[name]["train"].tokens
        shortfalls[name] = max(1, quota) / tokens if tokens else math.inf
        if shares_follow_from_sizes:
            runs, sizes = runs_of(parts, "train", name), runs_of(parts, SIZES, name)
            share, temperature = quota / sum(wanted.values()), options.mix_temperature or 1
            shortfalls[name] = max(shortfalls[name], precision.shortfall(runs, sizes, share, temperature))
    return shortfalls


def _check_room(tokens: int, dtype: str, scratch: Path) -> None:
    """A budget can ask for any multiple of the corpus, and a slip of one letter would fill the disk."""
    if (needed := 2 * tokens * np.dtype(dtype).itemsize) > (free := shutil.disk_usage(scratch).free):
        raise TokError(
            f"A mix of {short(tokens)} tokens needs {short(needed, 'B')} while it is written, and the disk has "
            f"{short(free, 'B')} free. Lower {opt('tokens')}, or choose another folder."
        )


def _sizes(parts: list[EncodedPart], selection: Selection) -> tuple[dict[str, dict[str, Totals]], dict[str, int]]:
    """What was encoded of each group, and its training tokens. Of a sampled group, they follow from its bytes."""
    census = reduce(CorpusStats.update, (part.census for part in parts), CorpusStats())
    if census.bytes is None:
        raise too_many_groups()
    encoded, available = {}, {}
    for name, size in census.group_bytes.items():
        encoded[name] = by_side(part.groups[name] for part in parts if name in part.groups)
        train, size = encoded[name]["train"], size - census.held_out_bytes[name]
        is_sampled = name in selection.rates
        available[name] = (size * train.tokens // train.bytes if train.bytes else size) if is_sampled else train.tokens
    return encoded, available
