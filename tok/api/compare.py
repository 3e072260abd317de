import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from tok.analysis.compare import scoring
from tok.analysis.compare.result import Comparison
from tok.analysis.measure.evaluator import TOKENIZERS_A_PASS, Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.api.load import TokenizerLike, distinct_name, load, one_or_more, with_size_spelled_out
from tok.api.names import CorpusLike, split_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import OptionError, TokError, listed
from tok.chat.encoder import CHAT_PATH
from tok.chat.screening import Screen
from tok.chat.template import ChatTemplate, with_template
from tok.corpus.corpus import Location
from tok.options.chats import ChatOptions
from tok.options.groups import SplitOptions
from tok.options.measuring import ComparisonOptions
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer


@checked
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
    keywords = locals()
    options, seed = ComparisonOptions.among(keywords), SplitOptions.among(keywords).seed_or_usual
    chatting = ChatOptions.among(keywords)
    entrants = _entrants(one_or_more(tokenizers), chatting)
    base, text = _baseline_index(baseline, entrants), split_corpus(corpus, keywords, [e.record for e in entrants])
    templates = [entrant.template for entrant in entrants if entrant.template]
    screen = Screen.of(templates, text.plan, allow_special=allow_special) if chat else None
    evaluator = Evaluator(text, parallel is not None, allow_special, screen)
    results, samples, vocabularies, warnings = [], [], [], []
    for tokenizer, measured in _measured(evaluator, entrants, on):
        progress.report("Working out the figures")
        result = scoring.figures(tokenizer, measured, options.token_budget, options.seq_len)
        result.trained_on_corpus, flattery = evaluator.familiarity(tokenizer, measured)
        result.encoding_path = CHAT_PATH if chat else result.encoding_path
        result.may_have_seen_text = bool(flattery)
        if parallel is not None:
            if parallel not in measured.groups:
                raise TokError(f"The reference group {parallel!r} holds no text.")
            scoring.add_parity(result, measured, parallel, seed)
        results.append(result)
        samples.append(measured.sample["tokens"])
        vocabularies += [scoring.token_hashes(tokenizer)] if len(entrants) > 1 else []
        warnings += [*scoring.change_warnings(result), *flattery]
        del tokenizer  # or it would stay open through the next pass
    table = np.column_stack(samples)
    scoring.add_differences(results, measured, table, base, seed)
    scoring.add_overlap(results, vocabularies)
    warnings += measured.census.missing_groups(text.split, are_conversations=text.plan.keeps_conversations)
    measured.skipped.announce()
    progress.warn(*warnings)
    return Comparison(
        results=results,
        verdict=scoring.verdict(results),
        baseline=entrants[base].name,
        on=on,
        split=None if on == "all" else text.split,
        seed=seed,
        parallel=parallel,
        token_budget=options.token_budget,
        corpus=text.plan.record(),
        skipped=measured.skipped,
        differing=scoring.differing_documents(results, measured, table),
        warnings=warnings,
        settings=options.record() | chatting.changed(),
    )


@dataclass
class _Entrant:
    """What is known of a tokenizer before its turn. Only the first few stay open until then."""

    given: TokenizerLike
    name: str
    vocab_size: int
    record: TrainingRecord
    opened: Tokenizer | None
    template: ChatTemplate | None

    def take(self) -> Tokenizer:
        tokenizer, self.opened = copy(self.opened or load(self.given)), None
        tokenizer.name = self.name
        return tokenizer


def _entrants(given: Sequence[TokenizerLike], chatting: ChatOptions) -> list[_Entrant]:
    entrants: list[_Entrant] = []
    for index, each in enumerate(given):
        loaded = with_template(load(each), chatting)
        name = distinct_name(loaded.name, [entrant.name for entrant in entrants])
        opened = loaded if index < TOKENIZERS_A_PASS else None
        template = replace(ChatTemplate.of(loaded, chatting), tokenizer_name=name) if chatting.chat else None
        entrants.append(_Entrant(each, name, loaded.vocab_size, loaded.training, opened, template))
    return entrants


def _measured(evaluator: Evaluator, entrants: list[_Entrant], on: str) -> Iterator[tuple[Tokenizer, Measurement]]:
    for some in evaluator.passes(entrants, lambda entrant: entrant.vocab_size):
        opened = [entrant.take() for entrant in some]
        for measured in evaluator.measure([(tokenizer, on) for tokenizer in opened]):
            evaluator.require_text(measured)
            yield opened.pop(0), measured


def _baseline_index(baseline: TokenizerLike | None, entrants: list[_Entrant]) -> int:
    """By how it was given, or by the name that it is shown under."""
    if baseline is None:
        return 0
    for spellings in ([each.given for each in entrants], [each.name for each in entrants]):
        if _spelling(baseline) in (known := list(map(_spelling, spellings))):
            return known.index(_spelling(baseline))
    raise OptionError("baseline", f"must be one of the tokenizers compared: {listed(each.name for each in entrants)}.")


def _spelling(tokenizer: TokenizerLike) -> object:
    return with_size_spelled_out(os.fspath(tokenizer)) if isinstance(tokenizer, str | os.PathLike) else tokenizer
