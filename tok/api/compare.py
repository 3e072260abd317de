"""`tok.compare`: several tokenizers, measured on the same text."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tok.analysis.compare import scoring
from tok.analysis.compare.result import Comparison, Figures
from tok.analysis.compare.verdict import change_warnings, verdict
from tok.analysis.measure.evaluator import TOKENIZERS_PER_PASS, Evaluator
from tok.analysis.measure.measurement import Counts, Measurement
from tok.api.corpora import split_corpus
from tok.api.load import TokenizerLike, distinct_name, load, with_size_spelled_out
from tok.base import progress
from tok.base.errors import OptionError, TokError, listed
from tok.chat.screening import ScreenChats
from tok.chat.template import ChatTemplate, with_template
from tok.corpus.corpus import Location
from tok.corpus.split.missing_groups import missing_groups
from tok.options.chats import ChatOptions
from tok.options.measuring import ComparisonOptions
from tok.requests.argument import CorpusLike
from tok.requests.measuring import CompareRequest
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer


def compare(
    corpus: CorpusLike,
    tokenizers: TokenizerLike | Iterable[TokenizerLike],
    *,
    on: str = ComparisonOptions.on,
    baseline: TokenizerLike | None = None,
    parallel: str | None = None,
    seq_len: int | str | None = None,
    token_budget: int | str = ComparisonOptions.token_budget,
    allow_special: bool = False,
    chat: bool = False,
    chat_template: Location | None = None,
    train_on: str = ChatOptions.train_on,
    role: Mapping[str, str] | None = None,
    template_var: Mapping[str, object] | None = None,
    template_date: str | datetime.date | None = None,
    allow_omissions: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Comparison:
    """Measure each tokenizer on the corpus. The baseline is the first, unless another of them is named."""
    return run(CompareRequest.from_keywords(locals()))


def run(request: CompareRequest) -> Comparison:
    options, chat = request.options, request.chat.chat
    on, parallel, seed = options.on, options.parallel, request.split.seed_or_usual
    entries = _entries(request.tokenizers, request.chat)
    baseline = _baseline_index(request.baseline, entries)
    records = [entry.record for entry in entries]
    text = split_corpus(request.corpus, request.split, request.workers, records, on=on, parallel=parallel, chat=chat)
    templates = [entry.template for entry in entries if entry.template]
    screen = ScreenChats.of(templates, allow_special=options.allow_special) if chat else None
    # A line that only one language lost would make that language look cheaper, so parallel text skips none.
    evaluator = Evaluator(text, parallel is not None, options.allow_special, screen, may_skip=parallel is None)
    passes = evaluator.passes(entries, lambda entry: entry.vocab_size)
    scores = _scores(evaluator, passes, options, seed) or _scores(evaluator, [entries], options, seed)
    assert scores
    results, samples, vocabularies, warnings, measured = scores

    table = np.column_stack(samples)
    scoring.add_differences(results, measured, table, baseline, seed)
    scoring.add_overlap(results, vocabularies)
    warnings += missing_groups(measured.stats, text.split, are_conversations=text.plan.keeps_conversations)
    measured.skipped.announce()
    progress.warn(*warnings)
    return Comparison(
        results=results,
        verdict=verdict(results),
        baseline=entries[baseline].name,
        on=on,
        split=None if on == "all" else text.split,
        seed=seed,
        parallel=parallel,
        token_budget=options.token_budget,
        corpus=text.plan.record(),
        skipped=measured.skipped,
        differing=scoring.differing_documents(results, measured, table),
        warnings=warnings,
        settings=options.record() | request.chat.changed(),
    )


@dataclass
class _Entry:
    """What is known of a tokenizer before its turn. To save memory, only the first few stay loaded until then."""

    given: TokenizerLike
    name: str
    vocab_size: int
    record: TrainingRecord
    loaded: Tokenizer | None
    template: ChatTemplate | None

    def take(self) -> Tokenizer:
        """Return the tokenizer under its name in the comparison, and stop holding it."""
        tokenizer = copy(self.loaded or load(self.given))
        tokenizer.name = self.name
        self.loaded = None
        return tokenizer


def _entries(tokenizers: Sequence[TokenizerLike], chat: ChatOptions) -> list[_Entry]:
    entries: list[_Entry] = []
    for index, given in enumerate(tokenizers):
        tokenizer = with_template(load(given), chat)
        name = distinct_name(tokenizer.name, [entry.name for entry in entries])
        kept = tokenizer if index < TOKENIZERS_PER_PASS else None
        template = replace(ChatTemplate.of(tokenizer, chat), tokenizer_name=name) if chat.chat else None
        entries.append(_Entry(given, name, tokenizer.vocab_size, tokenizer.training, kept, template))
    return entries


class _Scores(NamedTuple):
    results: list[Figures]
    samples: list[Counts]  # the tokens of each sampled document, for each tokenizer
    vocabularies: list[Counts]
    warnings: list[str]
    measured: Measurement  # the last, for what all have in common


def _scores(evaluator: Evaluator, passes: list[list[_Entry]], options: ComparisonOptions, seed: int) -> _Scores | None:
    """Score every tokenizer. Return None if one of several passes leaves out a document, which all must then do."""
    results, samples, vocabularies, warnings = [], [], [], []
    for tokenizer, measured in _measured(evaluator, passes, options.on):
        if measured.unencodable and len(passes) > 1:
            return None
        progress.report("Working out the figures")
        result = scoring.figures(tokenizer, measured, options.token_budget, options.seq_len)
        result.trained_on_corpus, leakage_warnings = evaluator.check_leakage(tokenizer, measured)
        result.may_have_seen_text = bool(leakage_warnings)
        if options.parallel is not None:
            if options.parallel not in measured.groups:
                raise TokError(f"The reference group {options.parallel!r} holds no text.")
            scoring.add_parity(result, measured, options.parallel, seed)
        results.append(result)
        samples.append(measured.sample["tokens"])
        if sum(map(len, passes)) > 1:
            vocabularies.append(scoring.token_hashes(tokenizer))
        warnings += [*change_warnings(result), *leakage_warnings]
        del tokenizer  # or it would stay in memory through the next pass
    return _Scores(results, samples, vocabularies, warnings, measured)


def _measured(evaluator: Evaluator, passes: list[list[_Entry]], on: str) -> Iterator[tuple[Tokenizer, Measurement]]:
    for in_pass in passes:
        tokenizers = [entry.take() for entry in in_pass]
        for measured in evaluator.measure([(tokenizer, on) for tokenizer in tokenizers]):
            evaluator.require_text(measured)
            yield tokenizers.pop(0), measured


def _baseline_index(baseline: TokenizerLike | None, entries: list[_Entry]) -> int:
    """Find the baseline by how it was given, or else by the name that it is shown under."""
    if baseline is None:
        return 0
    wanted = _comparable(baseline)
    as_given = [_comparable(entry.given) for entry in entries]
    as_shown = [_comparable(entry.name) for entry in entries]
    for known in (as_given, as_shown):
        if wanted in known:
            return known.index(wanted)
    raise OptionError("baseline", f"must be one of the tokenizers compared: {listed(each.name for each in entries)}.")


def _comparable(tokenizer: TokenizerLike) -> object:
    return with_size_spelled_out(os.fspath(tokenizer)) if isinstance(tokenizer, str | os.PathLike) else tokenizer
