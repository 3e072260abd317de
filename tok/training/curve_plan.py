"""Settling what a sweep must train, for the methods whose smaller sizes cannot be cut from a larger one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tok.analysis.sweep import sweeping
from tok.base import limits
from tok.base.errors import OptionError, TokError
from tok.base.messages import opt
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
        inherited = {name: settings[name] for name in _INHERITED if settings.get(name) not in (None, {})}
        merging = MergingOptions(**inherited)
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
