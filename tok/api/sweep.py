"""`tok.sweep`, and reading more out of a finished sweep without touching the corpus."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tok.analysis import adviser, curve, evaluator, metrics
from tok.analysis.adviser import Advice, Model
from tok.analysis.curve import SizeFigures, Sweep, Unwinding
from tok.analysis.evaluator import Bench
from tok.analysis.measurement import Counts, Measurement
from tok.analysis.token_table import readable
from tok.api.compare import DEFAULT_TOKEN_BUDGET
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.units import quantity
from tok.corpus.plan import make_plan
from tok.corpus.split.default_rule import SplitOptions
from tok.corpus.split.seen import Seen
from tok.corpus.tasks import Workers
from tok.tokenizer.hf.bpe import Bpe
from tok.tokenizer.tokenizer import Tokenizer

_MOST_REENCODED_SIZES = 32


@checked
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
    val_frac: float | None = None,
    seed: int | None = None,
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
    model = Model(quantity(model_params), width or 0, quantity(token_budget)) if model_params is not None else None
    options = SplitOptions(val_frac, seed, split_by)
    full, plan = load(tokenizer), make_plan(as_corpus(corpus), seed=options.asked.seed)
    bpe = full.as_bpe("be cut to smaller sizes")
    why = curve.why_not_exact(bpe, full.family.spellings)
    chosen = _sizes(full, bpe, sizes, None if why else step)
    if why and len(chosen) > _MOST_REENCODED_SIZES:
        raise TokError(f"{full.name}: {why} Each size is encoded again, so list at most {_MOST_REENCODED_SIZES}.")

    split = evaluator.split_for(plan, on, options, [Seen.in_record(full.training)])
    bench = Bench(plan, split, Workers(threads, cluster), allow_special=allow_special)
    sides = [on, "train"] if with_train else [on]
    shown: list[Measurement] = []
    fullest: list[Measurement] = []  # the last side has the most text, which is what the rare share needs
    keys = []
    for some in bench.passes(chosen if why else [full.vocab_size]):
        encoders = list(map(full.at_size, some))
        measured = bench.measure([(each, side) for side in sides for each in encoders])
        shown, fullest = shown + measured[: len(some)], fullest + measured[-len(some) :]
        keys += [bench.key(each, sides[-1]) for each in encoders]
    bench.require_text(first := shown[0])

    def figures(of_side: Sequence[Measurement]) -> list[SizeFigures]:
        return curve.reencoded_figures(of_side, chosen) if why else curve.unwound_figures(bpe, of_side[0], chosen)

    rows = figures(shown)
    if with_train:
        for row, training in zip(rows, figures(fullest), strict=True):
            row.train_bytes_per_token = training.bytes_per_token
    result = Sweep(
        tokenizer=full.name,
        sha256=full.sha256,
        sizes=rows,
        documents=first.total("documents"),
        bytes=first.total("bytes"),
        group_bytes={name: first.groups[name].bytes for name in sorted(first.groups)},
        on=on,
        split=split,
        corpus=plan.record(),
        why_reencoded=why,
        measurements=keys,
        skipped=first.skipped,
        warnings=[
            *_warnings(full, why, first),
            *bench.familiarity(full, first)[1],
            *first.census.missing_groups(split),
        ],
    )
    if model:
        offered = rows if why else curve.unwound_figures(bpe, first, _sizes(full, bpe, None, adviser.STEP))
        result.advice = SizeReader(result, full, fullest).advise(model, offered)
    evaluator.announce(first.skipped, result.warnings)
    return result


def _warnings(full: Tokenizer, why_reencoded: str | None, measured: Measurement) -> list[str]:
    warnings = [f"{full.name}: {why_reencoded} Each size was encoded again."] if why_reencoded else []
    if measured.lost_documents:
        warnings.append(f"{full.name} loses text in {measured.lost_documents:,} documents, which flatters it.")
    return warnings


def _sizes(full: Tokenizer, bpe: Bpe, listed: Iterable[int | str] | str | None, step: int | None) -> list[int]:
    smallest, largest = bpe.smallest_size, bpe.largest_size
    if listed is not None:
        sizes = [quantity(size) for size in (listed.split(",") if isinstance(listed, str) else listed)]
        outside = [size for size in sizes if not smallest <= size <= largest and size != full.vocab_size]
        if outside or not sizes:
            raise TokError(f"{full.name} has sizes from {smallest} to {largest}, not {outside or 'none'}.")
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

    def _measurement(self, index: int) -> Measurement:
        key = self._result.measurements[index]
        if measurement := self._measured[index] if self._measured else evaluator.stored(key) if key else None:
            return measurement
        raise TokError("This curve's measurement is no longer in the workspace. Measure it again.")

    @cached_property
    def _unwinding(self) -> Unwinding:
        return Unwinding.of(self._bpe)

    @cached_property
    def _uses(self) -> Counts:
        return self._unwinding.uses(self._measurement(0).histogram())

    def histogram(self, size: int) -> Counts:
        if not self._result.why_reencoded:
            return self._unwinding.histogram(self._uses, size - self._bpe.smallest_size)
        index = [row.vocab_size for row in self._result.sizes].index(size)
        return self._measurement(index).histogram()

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
        figures = {row.vocab_size: row.fair_bytes_per_token for row in rows or self._result.sizes}
        advice = adviser.advise(figures, self._result.bytes, model, self.histogram)
        if self._result.sizes[0].weighted_bytes_per_token:
            advice.limits.append(f"It rests on held-out text, {metrics.WEIGHED}.")
        return advice
