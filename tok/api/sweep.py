from collections.abc import Iterable, Sequence

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.sweep import curve, size_advice
from tok.analysis.sweep.curve import SizeFigures, Sweep
from tok.analysis.sweep.size_reader import SizeReader
from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.units import counted
from tok.options.measuring import SweepOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit

_MOST_REENCODED_SIZES = 32


@checked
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
    """The figures at smaller sizes of a BPE, from one pass. With `model_params` and `width`, a recommended size too.

    The sizes are those listed, or every multiple of `step`, or else the powers of two and the full size.
    """
    keywords = locals()
    options, full = SweepOptions.among(keywords), load(tokenizer)
    full.require(Edit.SWEEP)
    why = curve.why_not_exact(full.backend.bpe, full.backend.token_strings)
    chosen = _sizes(full, options.sizes, None if why else step)
    if why and len(chosen) > _MOST_REENCODED_SIZES:
        raise TokError(f"{full.name}: {why} Each size is encoded again, so list at most {_MOST_REENCODED_SIZES}.")

    text = split_corpus(corpus, keywords, [full.training])
    evaluator = Evaluator(text, allow_special=allow_special)
    sides = [on, "train"] if with_train else [on]
    shown: list[Measurement] = []
    fullest: list[Measurement] = []  # the last side has the most text, which is what the rare share needs
    keys = []
    stages = curve.stages(full)
    for some in evaluator.passes(chosen if why else [each.vocab_size for each in stages], int):
        encoders = list(map(full.at_size, some))
        measured = evaluator.measure([(each, side) for side in sides for each in encoders])
        shown, fullest = shown + measured[: len(some)], fullest + measured[-len(some) :]
        keys += [evaluator.key(each, sides[-1]) for each in encoders]
    evaluator.require_text(first := shown[0])

    def figures(of_side: Sequence[Measurement]) -> list[SizeFigures]:
        return curve.reencoded_figures(of_side, chosen) if why else curve.staged_figures(stages, of_side, chosen)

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
        split=None if on == "all" else text.split,
        corpus=text.plan.record(),
        why_reencoded=why,
        encoding_path=full.encoding_path,
        measurements=keys,
        skipped=first.skipped,
        settings=options.record(),
        cut_note=curve.cut_note(full.name, full.training),
        warnings=[
            *_warnings(full, why, first),
            *evaluator.familiarity(full, first)[1],
            *first.census.missing_groups(text.split),
        ],
    )
    if options.model_params and width:
        model = size_advice.Model(options.model_params, width, options.token_budget)
        offered = rows if why else curve.staged_figures(stages, shown, _sizes(full, None, size_advice.STEP))
        result.advice = SizeReader(result, full, fullest).advise(model, offered)
    first.skipped.announce()
    if result.cut_note:
        progress.note(result.cut_note)
    progress.warn(*result.warnings)
    return result


def _warnings(full: Tokenizer, why_reencoded: str | None, measured: Measurement) -> list[str]:
    warnings = [f"{full.name}: {why_reencoded} Each size was encoded again."] if why_reencoded else []
    if measured.lost_documents:
        warnings.append(
            f"{full.name} loses text in {counted(measured.lost_documents, 'document')}, so it looks too good."
        )
    return warnings


def _sizes(full: Tokenizer, listed: Sequence[int] | None, step: int | None) -> list[int]:
    smallest, largest = full.vocabulary.smallest_size, full.vocabulary.largest_size
    if listed is not None:
        outside = [size for size in listed if not smallest <= size <= largest and size != full.vocab_size]
        if outside or not listed:
            raise TokError(f"{full.name} has sizes from {smallest} to {largest}, not {outside or 'none'}.")
        return list(listed)
    candidates = range(0, largest, step) if step else (1 << power for power in range(9, 22))
    return [*(size for size in candidates if smallest <= size < largest), full.vocab_size]
