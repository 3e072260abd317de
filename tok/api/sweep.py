"""`tok.sweep`: how well a BPE, or each of several methods, compresses at many vocabulary sizes."""

from collections.abc import Iterable, Sequence

from tok.analysis.sweep import sweeping
from tok.analysis.sweep.curve import Sweep
from tok.analysis.sweep.sweeping import SweepPlan
from tok.api.corpora import split_corpus
from tok.api.load import TokenizerLike, load
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.corpus.in_memory import InMemoryCorpus
from tok.corpus.split_corpus import SplitCorpus
from tok.options.measuring import SweepOptions
from tok.options.split import USUAL_VAL_FRAC
from tok.requests.argument import CorpusLike
from tok.requests.measuring import SweepRequest
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import curve_plan, curves

BOUND_BYTES = 20_000_000


def sweep(
    corpus: CorpusLike,
    tokenizer: TokenizerLike | None = None,
    *,
    on: str = SweepOptions.on,
    sizes: Iterable[int | str] | str | None = None,
    step: int | None = None,
    with_train: bool = False,
    method: Sequence[str] | None = None,
    pattern: str | None = None,
    bound: bool = False,
    model_params: int | str | None = None,
    width: int | None = None,
    token_budget: int | str = SweepOptions.token_budget,
    allow_special: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Sweep:
    """Measure a BPE at smaller sizes, in one pass. With `model_params` and `width`, recommend a size too.

    The sizes are those listed, or every multiple of `step`, or else the powers of two and the full size.
    Each of `method` is trained at each size, and the result's `curves` has them all. `bound` gives each size its
    `min_tokens`, which no vocabulary can beat on the measured text.
    """
    return run(SweepRequest.from_keywords(locals()))


def run(request: SweepRequest) -> Sweep:
    options = request.options
    tokenizer = None if request.tokenizer is None else load(request.tokenizer)
    plan = plan_of(tokenizer, options)
    splitter = curve_plan.splitter_of(tokenizer, options) if options.bound else None
    records = [tokenizer.training] if tokenizer else []
    max_bytes = _bytes_for_bound(request, tokenizer) if options.bound else None
    text = split_corpus(request.corpus, request.split, request.workers, records, on=options.on, max_bytes=max_bytes)
    if isinstance(plan, curve_plan.CurvesPlan) or options.bound:
        text = _rereadable(text)
    if isinstance(plan, curve_plan.CurvesPlan):
        result = curves.sweep_by_training(plan, text, options)
    else:
        result = sweeping.sweep(plan, text, options)
    if splitter:
        from tok.training.optimum.bound import add_bound  # this loads Numba

        add_bound(result, text, splitter)
    return result


def plan_of(tokenizer: Tokenizer | None, options: SweepOptions) -> SweepPlan | curve_plan.CurvesPlan:
    """Plan to cut a BPE where that gives every size, and otherwise to train each size."""
    if tokenizer is None or options.method or curve_plan.method_to_repeat(tokenizer):
        return curve_plan.plan_curves(tokenizer, options)
    return sweeping.plan_sweep(tokenizer, options)


def _bytes_for_bound(request: SweepRequest, tokenizer: Tokenizer | None) -> int:
    """Return how much of a corpus to read, so that about BOUND_BYTES of it are measured."""
    if request.options.on != "val":
        return BOUND_BYTES
    in_training = tokenizer.training.get("split", {}).get("val_frac") if tokenizer else None
    return int(BOUND_BYTES / (request.split.val_frac or in_training or USUAL_VAL_FRAC))


def _rereadable(text: SplitCorpus) -> SplitCorpus:
    if text.can_be_reread:
        return text
    if not text.plan.corpus.options.max_bytes:
        raise TokError(
            f"Training several sizes reads the text many times, which a stream does not allow. Save it first, or give "
            f"{opt('max_bytes')} to keep its start in memory."
        )
    return InMemoryCorpus.of(text)
