"""`tok.sweep`: how well a BPE compresses at each smaller vocabulary size."""

from collections.abc import Iterable

from tok.analysis.sweep import sweeping
from tok.analysis.sweep.curve import Sweep
from tok.api.corpora import split_corpus
from tok.api.load import TokenizerLike, load
from tok.options.measuring import SweepOptions
from tok.requests.argument import CorpusLike
from tok.requests.measuring import SweepRequest


def sweep(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    *,
    on: str = SweepOptions.on,
    sizes: Iterable[int | str] | str | None = None,
    step: int | None = None,
    with_train: bool = False,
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
    """
    return run(SweepRequest.from_keywords(locals()))


def run(request: SweepRequest) -> Sweep:
    tokenizer = load(request.tokenizer)
    plan = sweeping.plan_sweep(tokenizer, request.options)
    text = split_corpus(request.corpus, request.split, request.workers, [tokenizer.training], on=request.options.on)
    return sweeping.sweep(plan, text, request.options)
