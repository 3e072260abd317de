"""The decisions of a mix: how much of each group to encode, and then which documents to draw from it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.base.errors import TokError, listed
from tok.base.files import digest, free_bytes
from tok.base.messages import opt
from tok.base.units import short
from tok.corpus.shares import left_out
from tok.options.exporting import MixOptions
from tok.pipeline.batch import SPLITS
from tok.pipeline.tally import Tally
from tok.shards.export.contents import Amount, Contents, by_split
from tok.shards.export.encoding import EncodedCorpus
from tok.shards.export.funnel import check_not_emptied
from tok.shards.export.job import ExportJob
from tok.shards.export.mix import precision
from tok.shards.export.mix.drawing import Draw, interleave, round_off
from tok.shards.export.mix.epoch_warning import repetition_warnings
from tok.shards.export.mix.forecast import estimate_supply, surveyed
from tok.shards.export.mix.quotas import quotas, shrinkage_warnings, too_many_groups
from tok.shards.export.mix.shortening import Shortener
from tok.shards.export.run_store import runs_of
from tok.shards.export.selection import NOT_DRAWN, Selection
from tok.shards.runs import Run

_MARGIN = 1.25  # over a quota, since a selection that falls short costs another pass
SPARE_TOKENS = 500_000  # more of each group, for the luck of the draw
_REPEATED = "repeated for the mix"


def first_selection(job: ExportJob) -> Selection | None:
    """Select, by the survey's estimates, a little more of each group than its quota. Return None without a mix."""
    corpus, options = job.corpus, job.mix
    if not options.changed():
        return None
    selection = Selection(corpus.split.seed, options.groups)
    # A stream is read once; and with a temperature alone, every group's size counts in full.
    if not corpus.plan.can_be_reread or not (options.mix or options.tokens):
        return selection
    if surveyed(corpus, options.groups or ()).is_pooled:
        if options.mix_temperature or options.by_group:
            raise too_many_groups()
        selection = replace(selection, is_pooled=True)
    if job.layout.chat:  # only rendering tells which conversations are kept, so all of them are encoded
        return selection
    supply = estimate_supply(corpus, job.encoder, job.layout.separators.per_document).train
    wanted = quotas(options, {name: round(tokens) for name, tokens in supply.items()}, corpus.plan.scales)
    rates = {name: (_MARGIN * tokens + SPARE_TOKENS) / max(1, supply[name]) for name, tokens in wanted.items()}
    return replace(selection, rates=_worthwhile(rates))


def larger_selection(job: ExportJob, selection: Selection | None, encoded: EncodedCorpus) -> Selection | None:
    """Return a selection with more of each group that fell short, or None if none did."""
    if selection is None:
        return None
    lacking = {name: times for name, times in _shortfalls(job, selection, encoded).items() if times > 1}
    if not lacking:
        return None
    progress.note(f"The sample of {listed(lacking)} fell short, so more is encoded.")
    more = {name: selection.rates[name] * max(3, 2 * times) for name, times in lacking.items()}
    return replace(selection, rates=_worthwhile(selection.rates | more))


def mixed(job: ExportJob, selection: Selection, encoded: EncodedCorpus, scratch: Path) -> Contents:
    """Draw each group's training text to its quota, and interleave the groups."""
    options = job.mix
    totals, available = _sizes(encoded, selection)
    wanted = quotas(options, available, job.corpus.plan.scales)
    for note in left_out(options.mix, available):
        progress.note(note)
    groups = {name: totals[name] for name in wanted}
    runs: dict[str | None, dict[str, list[Run]]] = {
        name: {split: runs_of(encoded.parts, split, name) for split in SPLITS} for name in wanted
    }
    if not options.draws:
        return Contents(runs, by_split(groups.values()), groups)

    draws = {
        name: Draw(runs[name]["train"], quota, (selection.seed, int(digest(name), 16)))
        for name, quota in wanted.items()
    }
    round_off(draws, None if job.layout.chat else Shortener(job.tokenizer, job.layout.separators), scratch)
    tally = Tally()
    for name, draw in draws.items():
        encoded_documents = groups[name]["train"].documents
        groups[name]["train"] = drawn = draw.totals()
        tally.remove(NOT_DRAWN, max(0, encoded_documents - drawn.documents))
        tally.add(_REPEATED, max(0, drawn.documents - encoded_documents))
    tokens = {name: groups[name]["train"].tokens for name in wanted}
    _check_every_share_has_text(options, tokens)
    _check_disk_space(sum(tokens.values()), job.layout.dtype, scratch)

    def interleaved(names: list[str]) -> list[Run]:
        out = Run(str(scratch / f"mix-{digest(names)}"), job.layout.dtype.str)
        return [interleave([(draws[name], tokens[name]) for name in names], out)]

    if options.by_group:
        runs = {name: runs[name] | {"train": interleaved([name])} for name in wanted}
    else:
        held_out = [run for own in runs.values() for run in own["val"]]
        runs = {None: {"train": interleaved([name for name in wanted if tokens[name]]), "val": held_out}}
    epochs = {name: tokens[name] / max(1, available[name]) for name in wanted}
    return Contents(
        runs=runs,
        totals=by_split(groups.values()),
        groups={} if selection.is_pooled else groups,
        epochs=epochs,
        warnings=[*repetition_warnings(epochs), *shrinkage_warnings(options, available, wanted)],
        left_out=sorted(available.keys() - wanted.keys()),
        tally=tally,
    )


def _worthwhile(rates: Mapping[str, float]) -> dict[str, float]:
    """Keep the rates below a half. To save less than that is not worth losing a group's exact size."""
    return {name: rate for name, rate in rates.items() if rate < 0.5}


def _sizes(encoded: EncodedCorpus, selection: Selection) -> tuple[dict[str, dict[str, Amount]], dict[str, int]]:
    """Return what was encoded of each group, and all its training tokens. A sampled group's follow from its bytes."""
    stats = encoded.report.stats
    if stats.bytes is None:
        raise too_many_groups()
    totals, available = {}, {}
    for name, size in stats.group_bytes.items():
        totals[name] = by_split(part.groups[name] for part in encoded.parts if name in part.groups)
        train, training_bytes = totals[name]["train"], size - stats.held_out_bytes[name]
        if name not in selection.rates:
            available[name] = train.tokens
        elif train.bytes:
            available[name] = training_bytes * train.tokens // train.bytes
        else:
            available[name] = training_bytes
    check_not_emptied(selection.kept or (), [name for name in available if available[name]], encoded.report.tally)
    return totals, available


def _shortfalls(job: ExportJob, selection: Selection, encoded: EncodedCorpus) -> dict[str, float]:
    """Return how many times as large each group's sample must be, to fill its quota and to tell the group's size."""
    options = job.mix
    totals, available = _sizes(encoded, selection)
    wanted = quotas(options, available, job.corpus.plan.scales)
    shares_follow_from_sizes = not options.mix and len(wanted) > 1
    shortfalls = {}
    for name, quota in wanted.items():
        if name not in selection.rates or not available[name]:
            continue
        tokens = totals[name]["train"].tokens
        shortfalls[name] = max(1, quota) / tokens if tokens else math.inf
        if shares_follow_from_sizes:
            share, runs = quota / sum(wanted.values()), runs_of(encoded.parts, "train", name)
            shortfalls[name] = max(shortfalls[name], precision.shortfall(runs, share, options.mix_temperature or 1))
    return shortfalls


def _check_every_share_has_text(options: MixOptions, tokens: Mapping[str, int]) -> None:
    if not any(tokens.values()):
        raise TokError(f"No group's share has room for any text. Raise {opt('tokens')}.")
    if missing := [name for name in options.mix or () if not tokens[name]]:
        raise TokError(f"The share of {listed(missing)} has no room for any text. Raise it, or give {opt('tokens')}.")


def _check_disk_space(tokens: int, dtype: np.dtype, scratch: Path) -> None:
    """Refuse a mix that the disk cannot hold. In a budget, a slip of one letter asks for 1,000 times as much."""
    needed, free = 2 * tokens * dtype.itemsize, free_bytes(scratch)
    if needed > free:
        raise TokError(
            f"A mix of {short(tokens)} tokens needs {short(needed, 'B')} while it is written, and the disk has "
            f"{short(free, 'B')} free. Lower {opt('tokens')}, or choose another folder."
        )
