"""`tok.compare`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from tok.analysis import comparison
from tok.analysis.results import Comparison
from tok.api.measuring import Bench, announce, split_for, was_trained_on
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load
from tok.base import progress
from tok.base.errors import TokError, listed
from tok.base.units import quantity
from tok.corpus.corpus import Corpus
from tok.corpus.plan import make_plan
from tok.corpus.running import Workers
from tok.tokenizer.tokenizer import Tokenizer

DEFAULT_TOKEN_BUDGET = "10G"


def compare(
    corpus: CorpusLike,
    tokenizers: TokenizerLike | Iterable[TokenizerLike],
    *,
    on: str = "all",
    baseline: TokenizerLike | None = None,
    parallel: str | None = None,
    token_budget: int | str = DEFAULT_TOKEN_BUDGET,
    allow_special: bool = False,
    val_frac: float = 0.01,
    seed: int = 42,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Comparison:
    """Measure each tokenizer on the corpus. The baseline is the first, unless another of them is named."""
    given = [tokenizers] if isinstance(tokenizers, str | os.PathLike | Tokenizer) else list(tokenizers)
    if not given:
        raise TokError("Name at least one tokenizer to compare, with -t.")
    if parallel is not None and on != "all":
        raise TokError("--parallel compares the same lines in every group, so it measures on all of the text.")
    budget, plan = quantity(token_budget), make_plan(as_corpus(corpus), seed=seed, parallel=parallel)
    loaded = [load(tokenizer) for tokenizer in given]
    names = _distinct([tokenizer.name for tokenizer in loaded])
    base = _baseline_index(baseline, loaded, names)
    split = split_for(plan, on, val_frac, seed, split_by)
    bench = Bench(plan, split, Workers(threads, cluster), parallel is not None, allow_special)
    measured = bench.measure([(tokenizer, on) for tokenizer in loaded])
    bench.require_text(measured[0], on)

    progress.report("Working out the figures")
    results = [
        comparison.figures(name, tokenizer, measurement, budget, was_trained_on(tokenizer.training, plan))
        for name, tokenizer, measurement in zip(names, loaded, measured, strict=True)
    ]
    comparison.add_differences(results, measured, base, seed)
    comparison.add_overlap(results, loaded)
    if parallel is not None:
        if parallel not in measured[0].groups:
            raise TokError(f"The reference group {parallel!r} holds no text.")
        for result, measurement in zip(results, measured, strict=True):
            comparison.add_parity(result, measurement, parallel, seed)
    warnings = comparison.flags(results, on)
    for result, tokenizer in zip(results, loaded, strict=True):
        own = tokenizer.training.get("split")
        if result.trained_on_corpus and on == "val" and split and own != asdict(split):
            warnings.append(f"{result.tokenizer} was trained with another split ({own}), and may have seen this text.")
    announce(measured[0].skipped, warnings)
    return Comparison(
        results=results,
        verdict=comparison.verdict(results, on),
        baseline=names[base],
        on=on,
        split=split,
        seed=seed,
        parallel=parallel,
        token_budget=budget,
        corpus=plan.record(),
        skipped=measured[0].skipped,
        differing=comparison.differing_documents(results, measured),
        warnings=warnings,
    )


def document_text(result: Comparison, part: int, position: int) -> str:
    """The text that was measured of one of a comparison's `differing` documents."""
    corpus = Corpus(*result.corpus["sources"], **result.corpus["options"])
    plan = make_plan(corpus, seed=result.seed, parallel=result.parallel)
    if not plan.fingerprint or plan.fingerprint != result.corpus["fingerprint"]:
        raise TokError("The corpus has changed since it was measured. Compare again.")
    data = plan.document(part, position).data
    return (result.split.cut(data)[result.on == "val"] if result.split else data).decode()


def _distinct(names: Sequence[str]) -> list[str]:
    return [
        f"{name} ({earlier + 1})" if (earlier := names[:index].count(name)) else name
        for index, name in enumerate(names)
    ]


def _baseline_index(baseline: TokenizerLike | None, loaded: list[Tokenizer], names: list[str]) -> int:
    if baseline is None:
        return 0
    if isinstance(baseline, Tokenizer) and baseline in loaded:
        return loaded.index(baseline)
    if not isinstance(baseline, Tokenizer) and os.fspath(baseline) in names:
        return names.index(os.fspath(baseline))
    raise TokError(f"--baseline must be one of the tokenizers compared: {listed(names)}.")
