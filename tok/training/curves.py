"""Curves over vocabulary size for the methods whose smaller sizes must each be trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.sweep import size_advice, sweeping
from tok.analysis.sweep.curve import Curve, Sweep, reencoded_figures
from tok.base import limits, progress
from tok.base.errors import OptionError, TokError
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.split.missing_groups import missing_groups
from tok.corpus.split_corpus import SplitCorpus
from tok.options.measuring import CURVE_METHODS, SweepOptions
from tok.options.training import MergingOptions, VocabularyOptions
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.blank import NO_PATTERN, blank_tokenizer, chosen_pattern
from tok.training.methods import chosen_method
from tok.training.methods.method import Method

USUAL_SIZES = (2048, 8192, 32768)
_SMALLEST_USUAL_SIZE = 512
_INHERITED = ("weight", "mix", "skip_repeated_lines", "min_frequency", "max_piece_bytes", "max_memory")
_WHY_TRAINED = "Each size was trained by itself."


@dataclass(frozen=True)
class CurvesPlan:
    sizes: list[int]
    cut: Tokenizer | None  # a BPE whose curve comes first, and needs no training
    methods: dict[str, Method]  # by name
    vocabulary: VocabularyOptions  # which they all share

    def blank(self, method: Method, size: int) -> Tokenizer:
        return method.blank(replace(self.vocabulary, vocab_size=size))[0]


def method_to_repeat(tokenizer: Tokenizer) -> str | None:
    """Return the method that trained a tokenizer, if cutting it does not give what that method would at a size."""
    method = tokenizer.training.get("settings", {}).get("method")
    is_trained = tokenizer.training.get("kind") == "trained"
    return method if is_trained and method in CURVE_METHODS and method != "bpe" else None


def plan_curves(tokenizer: Tokenizer | None, options: SweepOptions) -> CurvesPlan:
    """Settle what to train, or refuse it, before any text is read. A tokenizer lends its settings to every method."""
    if options.step:
        raise OptionError("step", f"is for one BPE. Here each size is trained, so list a few in {opt('sizes')}.")
    sizes = sorted(set(_usual_sizes(tokenizer) if options.sizes is None else options.sizes))
    if not 0 < len(sizes) <= sweeping.MAX_REENCODED_SIZES:
        raise OptionError("sizes", f"takes 1 to {sweeping.MAX_REENCODED_SIZES} sizes here, since each is trained.")
    names = list(options.method or ())
    cut = None
    merging = MergingOptions()
    if tokenizer is None:
        vocabulary = VocabularyOptions(pattern=chosen_pattern(VocabularyOptions(pattern=options.pattern)))
    else:
        settings = tokenizer.training.get("settings", {})
        merging = MergingOptions(
            **{name: settings[name] for name in _INHERITED if settings.get(name) not in (None, {})}
        )
        if own := method_to_repeat(tokenizer):
            names.insert(0, own)
        else:
            cut = sweeping.plan_sweep(tokenizer, replace(options, sizes=tuple(sizes))).tokenizer
        vocabulary = _options_of(tokenizer, is_shared=cut is not None or len(set(names)) > 1)
    methods = {name: chosen_method(replace(merging, method=name)) for name in names}
    plan = CurvesPlan(sizes, cut, methods, vocabulary)
    for name, method in methods.items():
        for size in sizes:
            try:
                method.check(plan.blank(method, size), size)
            except OptionError as error:
                if error.option != "vocab_size":
                    raise
                raise OptionError("sizes", f"has {size:,}, and {name} cannot be trained to that size.") from error
    return plan


def splitter_of(tokenizer: Tokenizer | None, options: SweepOptions) -> Backend:
    """Return a byte-level backend that has a sweep's pre-tokens, and its special and added tokens."""
    if tokenizer and tokenizer.backend.is_byte_level:
        return tokenizer.backend
    is_made_here = tokenizer is None or method_to_repeat(tokenizer)
    pattern = tokenizer.pattern if tokenizer else chosen_pattern(VocabularyOptions(pattern=options.pattern))
    if not is_made_here or pattern in (None, NO_PATTERN):
        raise OptionError(
            "bound", "needs a split pattern: that of a byte-level BPE, or of a tokenizer that Tok trained with one."
        )
    vocabulary = _options_of(tokenizer, is_shared=True) if tokenizer else VocabularyOptions(pattern=pattern)
    return blank_tokenizer(replace(vocabulary, vocab_size=limits.VOCAB_SIZE))[0].backend


def _usual_sizes(tokenizer: Tokenizer | None) -> Sequence[int]:
    if tokenizer is None:
        return USUAL_SIZES
    smaller = tokenizer.vocab_size // 4, tokenizer.vocab_size // 2
    return [*(size for size in smaller if size >= _SMALLEST_USUAL_SIZE), tokenizer.vocab_size]


def _options_of(tokenizer: Tokenizer, *, is_shared: bool) -> VocabularyOptions:
    """Return the options that give another tokenizer the same pre-tokens, and the same special and added tokens."""
    backend, record = tokenizer.backend, tokenizer.training
    pattern = record["first_stage"]["pattern"] if "first_stage" in record else tokenizer.pattern
    if pattern is None and is_shared:
        raise TokError(
            f"{tokenizer.name} has no single split pattern for other methods to share. Leave it out, and name each "
            f"method with {opt('method')}."
        )
    return VocabularyOptions(
        pattern=pattern or NO_PATTERN,
        normalize="nfc" if "NFC" in getattr(backend, "normalizers", ()) else None,
        special=tuple(name for name, token_id in backend.special_tokens.items() if token_id != backend.unknown_id),
        added_token=tuple(name for name in backend.added_tokens if name not in backend.special_tokens) or None,
    )


def sweep_by_training(plan: CurvesPlan, text: SplitCorpus, options: SweepOptions) -> Sweep:
    """Train each method at each size on the training split, and measure them all on the same text."""
    evaluator = Evaluator(text, allow_special=options.allow_special)
    splits = [options.on, "train"] if options.with_train else [options.on]
    measured: dict[tuple[str, str | None], list[list[Measurement]]] = {}
    warnings = []
    for method, size, tokenizer in _tokenizers(plan, text):
        with progress.trial(f"{tokenizer.name} at {size:,}"):
            own = evaluator.measure([(tokenizer, split) for split in splits], keep=False)
        evaluator.require_text(own[0])
        measured.setdefault((tokenizer.name, method), []).append(own)
        if tokenizer.vocab_size < size:
            warnings.append(f"This text gave {tokenizer.name} only {tokenizer.vocab_size:,} tokens, not {size:,}.")

    curves = []
    for (name, method), by_size in measured.items():
        rows = reencoded_figures([each[0] for each in by_size], plan.sizes)
        if options.with_train:
            for row, training in zip(rows, reencoded_figures([each[1] for each in by_size], plan.sizes), strict=True):
                row.train_bytes_per_token = training.bytes_per_token
        lost_documents = max(each[0].lost_documents for each in by_size)
        curves.append(Curve(name, method, rows, loses_text=lost_documents > 0))
        if lost_documents:
            warnings.append(f"{name} loses text in up to {counted(lost_documents, 'document')}, so it looks too good.")

    of_first_curve = dict(zip(plan.sizes, next(iter(measured.values())), strict=True))
    first = of_first_curve[plan.sizes[0]][0]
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
        result.advice = size_advice.advise(
            figures, result.bytes, model, lambda size: of_first_curve[size][-1].histogram()
        )
    first.skipped.announce()
    progress.warn(*result.warnings)
    return result


def _tokenizers(plan: CurvesPlan, text: SplitCorpus) -> Iterator[tuple[str | None, int, Tokenizer]]:
    """Yield each tokenizer under the name of its curve, after its method and size. All learn from one count."""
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
