"""Measure a BPE at many vocabulary sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.sweep import curve, size_advice
from tok.analysis.sweep.curve import SizeFigures, Sweep
from tok.analysis.sweep.size_reader import SizeReader
from tok.base import progress
from tok.base.errors import TokError
from tok.base.units import counted
from tok.corpus.split.missing_groups import missing_groups
from tok.corpus.split_corpus import SplitCorpus
from tok.options.measuring import SweepOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit

MAX_REENCODED_SIZES = 32


@dataclass(frozen=True)
class SweepPlan:
    tokenizer: Tokenizer
    sizes: list[int]
    why_reencoded: str | None  # why each size needs its own encoding, where one pass cannot give them all


def plan_sweep(tokenizer: Tokenizer, options: SweepOptions) -> SweepPlan:
    """Settle the sizes, or refuse them, before any text is read."""
    tokenizer.require(Edit.SWEEP)
    why = curve.why_not_exact(tokenizer.backend.bpe, tokenizer.backend.token_strings)
    if options.sizes is not None:
        sizes = _listed_sizes(tokenizer, options.sizes)
    else:
        sizes = _regular_sizes(tokenizer, None if why else options.step)
    if why and len(sizes) > MAX_REENCODED_SIZES:
        raise TokError(f"{tokenizer.name}: {why} Each size is encoded again, so list at most {MAX_REENCODED_SIZES}.")
    return SweepPlan(tokenizer, sizes, why)


def sweep(plan: SweepPlan, text: SplitCorpus, options: SweepOptions) -> Sweep:
    full = plan.tokenizer
    stages = curve.stages(full)
    encoded_sizes = plan.sizes if plan.why_reencoded else [stage.vocab_size for stage in stages]
    splits = [options.on, "train"] if options.with_train else [options.on]
    # All sizes have one alphabet, and so fail on the same documents.
    evaluator = Evaluator(text, allow_special=options.allow_special, may_skip=True)
    on_first_split: list[Measurement] = []
    on_last_split: list[Measurement] = []  # this split has the most text, which the share of rare tokens needs
    keys = []
    for sizes in evaluator.passes(encoded_sizes, int):
        tokenizers = [full.at_size(size) for size in sizes]
        measured = evaluator.measure([(tokenizer, split) for split in splits for tokenizer in tokenizers])
        on_first_split += measured[: len(sizes)]
        on_last_split += measured[-len(sizes) :]
        keys += [evaluator.key(tokenizer, splits[-1]) for tokenizer in tokenizers]
    first = on_first_split[0]
    evaluator.require_text(first)

    def figures(measurements: Sequence[Measurement]) -> list[SizeFigures]:
        if plan.why_reencoded:
            return curve.reencoded_figures(measurements, plan.sizes)
        return curve.staged_figures(stages, measurements, plan.sizes)

    rows = figures(on_first_split)
    if options.with_train:
        for row, training in zip(rows, figures(on_last_split), strict=True):
            row.train_bytes_per_token = training.bytes_per_token
    result = new_sweep(full.name, rows, first, text, options)
    result.sha256 = full.sha256
    result.why_reencoded = plan.why_reencoded
    result.encoding_path = full.encoding_path
    result.measurements = keys
    result.cut_note = curve.cut_note(full.name, full.training)
    result.warnings = [
        *_warnings(plan, first),
        *leakage_warnings(evaluator, full, first, options),
        *missing_groups(first.stats, text.split),
    ]
    if model := model_of(options):
        offered = rows
        if not plan.why_reencoded:
            offered = curve.staged_figures(stages, on_first_split, _regular_sizes(full, size_advice.STEP))
        result.advice = SizeReader(result, full, on_last_split).advise(model, offered)
    first.skipped.announce()
    if result.cut_note:
        progress.note(result.cut_note)
    progress.warn(*result.warnings)
    return result


def new_sweep(
    name: str, rows: list[SizeFigures], measured: Measurement, text: SplitCorpus, options: SweepOptions
) -> Sweep:
    """Return a result that has its figures, and says what text they are of."""
    return Sweep(
        tokenizer=name,
        sha256=None,
        sizes=rows,
        documents=measured.total("documents"),
        bytes=measured.total("bytes"),
        group_bytes={group: measured.groups[group].bytes for group in sorted(measured.groups)},
        on=options.on,
        split=None if options.on == "all" else text.split,
        corpus=text.plan.record(),
        why_reencoded=None,
        measurements=[],
        skipped=measured.skipped,
        settings=options.record(),
    )


def model_of(options: SweepOptions) -> size_advice.Model | None:
    if not (options.model_params and options.width):
        return None
    return size_advice.Model(options.model_params, options.width, options.token_budget)


def leakage_warnings(
    evaluator: Evaluator, tokenizer: Tokenizer, measured: Measurement, options: SweepOptions
) -> list[str]:
    """Warn if the tokenizer has seen the text. Beside the bound that is only fair, since the bound has seen it too."""
    if options.bound and options.on != "val":
        return []
    return evaluator.check_leakage(tokenizer, measured)[1]


def _warnings(plan: SweepPlan, measured: Measurement) -> list[str]:
    name, warnings = plan.tokenizer.name, []
    if plan.why_reencoded:
        warnings.append(f"{name}: {plan.why_reencoded} Each size was encoded again.")
    if measured.lost_documents:
        warnings.append(f"{name} loses text in {counted(measured.lost_documents, 'document')}, so it looks too good.")
    return warnings


def _listed_sizes(full: Tokenizer, sizes: Sequence[int]) -> list[int]:
    smallest, largest = full.vocabulary.smallest_size, full.vocabulary.largest_size
    outside = [size for size in sizes if not smallest <= size <= largest and size != full.vocab_size]
    if outside or not sizes:
        raise TokError(f"{full.name} has sizes from {smallest} to {largest}, not {outside or 'none'}.")
    return list(sizes)


def _regular_sizes(full: Tokenizer, step: int | None) -> list[int]:
    """Return the multiples of the step, or else the powers of two, and then the full size."""
    smallest, largest = full.vocabulary.smallest_size, full.vocabulary.largest_size
    sizes = range(0, largest, step) if step else [1 << power for power in range(9, 22)]
    return [*(size for size in sizes if smallest <= size < largest), full.vocab_size]
