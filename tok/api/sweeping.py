"""`tok.sweep`, and reading more out of a finished sweep without touching the corpus."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tok.analysis import adviser, curve, metrics
from tok.analysis.adviser import Advice, Model
from tok.analysis.curve import SizeFigures, Sweep, Unwinding
from tok.analysis.measurement import Counts, Measurement
from tok.analysis.vocabulary import readable
from tok.api import measuring
from tok.api.comparing import DEFAULT_TOKEN_BUDGET
from tok.api.measuring import Bench
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load
from tok.base.errors import TokError
from tok.base.units import quantity
from tok.corpus.plan import make_plan
from tok.corpus.running import Workers
from tok.tokenizer.bpe import Bpe
from tok.tokenizer.tokenizer import Tokenizer

_MOST_REENCODED_SIZES = 32


def sweep(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    *,
    on: str = "all",
    sizes: Iterable[int | str] | str | None = None,
    step: int | None = None,
    with_train: bool = False,
    model_params: int | str | None = None,
    width: int | None = None,
    token_budget: int | str = DEFAULT_TOKEN_BUDGET,
    allow_special: bool = False,
    val_frac: float = 0.01,
    seed: int = 42,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Sweep:
    """The figures at smaller sizes of a BPE, from one pass. With `model_params` and `width`, a recommended size too.

    The sizes are those listed, or every multiple of `step`, or else the powers of two and the full size.
    """
    if (model_params is None) != (width is None):
        raise TokError("Advice on a size needs both --model-params and --width.")
    if with_train and on != "val":
        raise TokError("--with-train adds the training text to held-out figures, so it needs --on val.")
    model = (
        None if model_params is None or width is None else Model(quantity(model_params), width, quantity(token_budget))
    )
    full, plan = load(tokenizer), make_plan(as_corpus(corpus), seed=seed)
    bpe = full.as_bpe("be cut to smaller sizes")
    why = curve.why_not_exact(bpe, full.family.spellings)
    chosen = _sizes(full, bpe, sizes, None if why else step)
    bench = Bench(
        plan,
        measuring.split_for(plan, on, val_frac, seed, split_by),
        Workers(threads, cluster),
        allow_special=allow_special,
    )
    if why and len(chosen) > _MOST_REENCODED_SIZES:
        raise TokError(f"{full.name}: {why} Each size is encoded again, so list at most {_MOST_REENCODED_SIZES}.")
    tokenizers = [full.at_size(size) for size in chosen] if why else [full]
    sides = [on, "train"] if with_train else [on]
    measured = bench.measure([(each, side) for side in sides for each in tokenizers])
    bench.require_text(first := measured[0], on)

    def figures(measurements: Sequence[Measurement], wanted: Sequence[int] = chosen) -> list[SizeFigures]:
        if not why:
            return curve.unwound_figures(bpe, Unwinding.of(bpe), measurements[0], wanted)
        tokens = ({name: each.groups[name].tokens for name in sorted(each.groups)} for each in measurements)
        return [
            curve.size_figures(size, counts, measurements[0].total("bytes"))
            for size, counts in zip(chosen, tokens, strict=True)
        ]

    rows = figures(measured[: len(tokenizers)])
    for row, training in zip(rows, figures(measured[len(tokenizers) :]) if with_train else [], strict=False):
        row.train_bytes_per_token = training.bytes_per_token
    for row, each in zip(rows, tokenizers if why else [], strict=False):
        row.measurement = bench.key(each, sides[-1])
    warnings = [f"{full.name}: {why} Each size was encoded again."] if why else []
    if first.lost_documents:
        warnings.append(f"{full.name} loses text in {first.lost_documents:,} documents, which flatters its figures.")
    if on != "val" and measuring.was_trained_on(full.training, plan):
        warnings.append(
            f"{full.name} was trained on this corpus, which flatters large sizes. Use --on val for held-out text."
        )
    group_bytes = {name: first.groups[name].bytes for name in sorted(first.groups)}
    key = None if why else bench.key(full, sides[-1])  # the rare share needs all the text it can get
    result = Sweep(
        full.name,
        full.sha256,
        rows,
        first.total("documents"),
        first.total("bytes"),
        group_bytes,
        on,
        bench.split,
        plan.record(),
        why,
        key,
        None,
        warnings,
    )
    if model:
        offered = rows if why else figures(measured, _sizes(full, bpe, None, adviser.STEP))
        result.advice = SizeReader(result, full, measured[-len(tokenizers) :]).advise(model, offered)
    measuring.announce(first.skipped, warnings)
    return result


def _sizes(full: Tokenizer, bpe: Bpe, listed: Iterable[int | str] | str | None, step: int | None) -> list[int]:
    smallest, largest = bpe.smallest_size, bpe.largest_size
    if listed is not None:
        sizes = [quantity(size) for size in (listed.split(",") if isinstance(listed, str) else listed)]
        if not sizes or (
            outside := [size for size in sizes if not smallest <= size <= largest and size != full.vocab_size]
        ):
            raise TokError(
                f"{full.name} has sizes from {smallest} to {largest}, not {outside[0] if sizes else 'none'}."
            )
        return sizes
    if step is not None and step < 1:
        raise TokError(f"--step must be at least 1, not {step}.")
    candidates = range(0, largest, step) if step else (1 << power for power in range(9, 22))
    return [*(size for size in candidates if smallest <= size < largest), full.vocab_size]


class SizeReader:
    """Figures at any of a sweep's sizes, from its measurement and no text."""

    def __init__(self, result: Sweep, full: Tokenizer, measured: Sequence[Measurement] = ()) -> None:
        if full.sha256 != result.sha256:
            raise TokError(f"{result.tokenizer} has changed since this curve was measured. Measure it again.")
        self._result, self._full, self._bpe, self._measured = result, full, full.as_bpe("be cut"), measured

    def _measurement(self, index: int, key: str | None) -> Measurement:
        if measurement := self._measured[index] if self._measured else measuring.stored(key) if key else None:
            return measurement
        raise TokError("This curve's measurement is no longer in the workspace. Measure it again.")

    @cached_property
    def _unwinding(self) -> Unwinding:
        return Unwinding.of(self._bpe)

    @cached_property
    def _uses(self) -> Counts:
        return self._unwinding.uses(self._measurement(0, self._result.measurement).histogram())

    def histogram(self, size: int) -> Counts:
        if not self._result.why_reencoded:
            return self._unwinding.histogram(self._uses, size - self._bpe.smallest_size)
        index = [row.vocab_size for row in self._result.sizes].index(size)
        return self._measurement(index, self._result.sizes[index].measurement).histogram()

    def rare_share(self, size: int, token_budget: int) -> float:
        return metrics.rare_share(self.histogram(size), size, token_budget)

    def last_added(self, size: int, count: int) -> list[str]:
        """The newest tokens of a size, newest first."""
        newest = self._bpe.order[: size - self._bpe.smallest_size][::-1][:count]
        return [readable(self._full.token_bytes(token_id)) for token_id in newest.tolist()]

    def tokens(self, text: str, size: int) -> list[str]:
        if self._result.why_reencoded:
            smaller = self._full.at_size(size)
            return [readable(smaller.token_bytes(token_id)) for token_id in smaller.encode(text)]
        ids = self._unwinding.tokens_of(self._full.encode(text), size - self._bpe.smallest_size)
        return [readable(self._full.token_bytes(token_id)) for token_id in ids]

    def advise(self, model: Model, rows: Sequence[SizeFigures] | None = None) -> Advice:
        figures = {row.vocab_size: row.bytes_per_token for row in rows or self._result.sizes}
        return adviser.advise(figures, model, lambda size: self.rare_share(size, model.token_budget))
