"""Curves over vocabulary size for the methods whose smaller sizes must each be trained."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.sweep import size_advice, sweeping
from tok.analysis.sweep.curve import Curve, SizeFigures, Sweep, reencoded_figures
from tok.base import progress
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.split.missing_groups import missing_groups
from tok.corpus.split_corpus import SplitCorpus
from tok.options.measuring import SweepOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.blank import chosen_pattern
from tok.training.curve_plan import CurvesPlan

_WHY_TRAINED = "Each size was trained by itself."


class _Point(NamedTuple):
    """One tokenizer's measurements."""

    measured: Measurement
    on_training_text: Measurement | None = None


def sweep_by_training(plan: CurvesPlan, text: SplitCorpus, options: SweepOptions) -> Sweep:
    """Train each method at each size on the training split, and measure them all on the same text."""
    evaluator = Evaluator(text, allow_special=options.allow_special)
    measured: dict[tuple[str, str | None], list[_Point]] = {}  # by the name and the method of each curve
    warnings = []
    for method, size, tokenizer in _tokenizers(plan, text):
        with progress.trial(f"{tokenizer.name} at {size:,}"):
            point = _measure(evaluator, tokenizer, options)
        evaluator.require_text(point.measured)
        measured.setdefault((tokenizer.name, method), []).append(point)
        if tokenizer.vocab_size < size:
            warnings.append(f"This text gave {tokenizer.name} only {tokenizer.vocab_size:,} tokens, not {size:,}.")

    curves = []
    for (name, method), points in measured.items():
        lost_documents = max(point.measured.lost_documents for point in points)
        curves.append(Curve(name, method, _figures(points, plan.sizes), loses_text=lost_documents > 0))
        if lost_documents:
            warnings.append(f"{name} loses text in up to {counted(lost_documents, 'document')}, so it looks too good.")

    of_first_curve = dict(zip(plan.sizes, next(iter(measured.values())), strict=True))
    first = of_first_curve[plan.sizes[0]].measured
    result = sweeping.new_sweep(curves[0].name, curves[0].sizes, first, text, options)
    result.curves = curves
    result.why_reencoded = _WHY_TRAINED
    result.settings["pattern"] = chosen_pattern(plan.vocabulary)
    result.warnings = [*warnings, *missing_groups(first.stats, text.split)]
    if plan.cut:
        result.sha256 = plan.cut.sha256
        result.warnings += sweeping.leakage_warnings(evaluator, plan.cut, first, options)
    if options.on != "val" and not options.bound:
        problem = "Each method was measured on its own training text, so it looks better than it will on new text."
        result.warnings.append(Wording(f"{problem} Use {opt('on', 'val')} to measure held-out text."))
    if model := sweeping.model_of(options):
        figures = {row.vocab_size: row.fair_bytes_per_token for row in result.sizes}
        uses = {size: point.on_training_text or point.measured for size, point in of_first_curve.items()}
        result.advice = size_advice.advise(figures, result.bytes, model, lambda size: uses[size].histogram())
    first.skipped.announce()
    progress.warn(*result.warnings)
    return result


def _measure(evaluator: Evaluator, tokenizer: Tokenizer, options: SweepOptions) -> _Point:
    splits = [options.on, "train"] if options.with_train else [options.on]
    return _Point(*evaluator.measure([(tokenizer, split) for split in splits], keep=False))


def _figures(points: list[_Point], sizes: list[int]) -> list[SizeFigures]:
    rows = reencoded_figures([point.measured for point in points], sizes)
    if on_training_text := [point.on_training_text for point in points if point.on_training_text]:
        for row, training in zip(rows, reencoded_figures(on_training_text, sizes), strict=True):
            row.train_bytes_per_token = training.bytes_per_token
    return rows


def _tokenizers(plan: CurvesPlan, text: SplitCorpus) -> Iterator[tuple[str | None, int, Tokenizer]]:
    """Yield the method, the size and the tokenizer of each point. All the methods learn from one count of the text."""
    if plan.cut:
        for size in plan.sizes:
            yield None, size, Tokenizer(plan.cut.at_size(size).backend, plan.cut.config, plan.cut.name)
    counts = None
    for name, method in plan.methods.items():
        for size in plan.sizes:
            blank = plan.blank(method, size)
            counts = counts or method.count(blank, text)
            with progress.trial(f"{name} at {size:,}"):
                learned = replace(method, shared_counts=counts).learn(blank, size, text)
            yield name, size, Tokenizer(learned.backend, blank.config, name)
