"""`tok.compare`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from tok.analysis import scoring
from tok.analysis.comparison import Comparison
from tok.analysis.evaluator import TOKENIZERS_A_PASS, Bench, announce, split_for
from tok.analysis.measurement import Measurement
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load, with_size_spelled_out
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError, listed
from tok.base.units import quantity
from tok.corpus.corpus import Corpus
from tok.corpus.plan import make_plan
from tok.corpus.split.default_rule import SplitOptions
from tok.corpus.split.seen import Seen
from tok.corpus.tasks import Workers
from tok.tokenizer.tokenizer import Tokenizer

DEFAULT_TOKEN_BUDGET = "10G"


@checked
def compare(
    corpus: CorpusLike,
    tokenizers: TokenizerLike | Iterable[TokenizerLike],
    *,
    on: str = "all",
    baseline: TokenizerLike | None = None,
    parallel: str | None = None,
    token_budget: int | str = DEFAULT_TOKEN_BUDGET,
    allow_special: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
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
    options, budget = SplitOptions(val_frac, seed, split_by), quantity(token_budget)
    seed = options.asked.seed
    plan = make_plan(as_corpus(corpus), seed=seed, parallel=parallel)
    entrants = _entrants(given)
    base = _baseline_index(baseline, entrants)
    split = split_for(plan, on, options, [entrant.seen for entrant in entrants])
    bench = Bench(plan, split, Workers(threads, cluster), parallel is not None, allow_special)
    results, samples, vocabularies, warnings = [], [], [], []
    for tokenizer, measured in _measured(bench, entrants, on):
        progress.report("Working out the figures")
        result = scoring.figures(tokenizer, measured, budget)
        result.trained_on_corpus, flattery = bench.familiarity(tokenizer, measured)
        result.may_have_seen_text = bool(flattery)
        if parallel is not None:
            if parallel not in measured.groups:
                raise TokError(f"The reference group {parallel!r} holds no text.")
            scoring.add_parity(result, measured, parallel, seed)
        results.append(result)
        samples.append(measured.sample["tokens"])
        vocabularies += [scoring.token_hashes(tokenizer)] if len(entrants) > 1 else []
        warnings += [*scoring.change_warnings(result), *flattery]
    table = np.column_stack(samples)
    scoring.add_differences(results, measured, table, base, seed)
    scoring.add_overlap(results, vocabularies)
    warnings += measured.census.missing_groups(split)
    announce(measured.skipped, warnings)
    return Comparison(
        results=results,
        verdict=scoring.verdict(results),
        baseline=entrants[base].name,
        on=on,
        split=split,
        seed=seed,
        parallel=parallel,
        token_budget=budget,
        corpus=plan.record(),
        skipped=measured.skipped,
        differing=scoring.differing_documents(results, measured, table),
        warnings=warnings,
    )


@dataclass
class _Entrant:
    """What is known of a tokenizer before its turn. Only those of the first pass stay open until then."""

    given: TokenizerLike
    name: str
    seen: Seen
    opened: Tokenizer | None

    def take(self) -> Tokenizer:
        tokenizer, self.opened = copy(self.opened or load(self.given)), None
        tokenizer.name = self.name
        return tokenizer


def _entrants(given: Sequence[TokenizerLike]) -> list[_Entrant]:
    entrants, names = [], Counter[str]()
    for index, each in enumerate(given):
        loaded = load(each)
        names[loaded.name] += 1
        name = loaded.name if names[loaded.name] == 1 else f"{loaded.name} ({names[loaded.name]})"
        entrants.append(
            _Entrant(each, name, Seen.in_record(loaded.training), loaded if index < TOKENIZERS_A_PASS else None)
        )
    return entrants


def _measured(bench: Bench, entrants: list[_Entrant], on: str) -> Iterator[tuple[Tokenizer, Measurement]]:
    for some in bench.passes(entrants):
        opened = [entrant.take() for entrant in some]
        for measured in bench.measure([(tokenizer, on) for tokenizer in opened]):
            bench.require_text(measured)
            yield opened.pop(0), measured


def _baseline_index(baseline: TokenizerLike | None, entrants: list[_Entrant]) -> int:
    """By how it was given, or by the name that it is shown under."""
    if baseline is None:
        return 0
    for spellings in ([each.given for each in entrants], [each.name for each in entrants]):
        if _spelling(baseline) in (known := list(map(_spelling, spellings))):
            return known.index(_spelling(baseline))
    raise TokError(f"--baseline must be one of the tokenizers compared: {listed(each.name for each in entrants)}.")


def _spelling(tokenizer: TokenizerLike) -> object:
    return with_size_spelled_out(os.fspath(tokenizer)) if isinstance(tokenizer, str | os.PathLike) else tokenizer


def document_text(result: Comparison, part: int, position: int) -> str:
    """The text that was measured of one of a comparison's `differing` documents."""
    corpus = Corpus(*result.corpus["sources"], **result.corpus["options"])
    plan = make_plan(corpus, seed=result.seed, parallel=result.parallel)
    if not plan.fingerprint or plan.fingerprint != result.corpus["fingerprint"]:
        raise TokError("The corpus has changed since it was measured. Compare again.")
    document = plan.document(part, position)
    cut = result.split.held_out_from(document) if result.split else len(document.data)
    return (document.data[cut:] if result.on == "val" else document.data[:cut]).decode()
