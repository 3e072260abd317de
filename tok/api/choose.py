import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tok.analysis.choose import ranking
from tok.analysis.choose.result import Candidate, Choice
from tok.analysis.compare import scoring
from tok.analysis.compare.result import Figures
from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.method_summaries import about_secrets
from tok.analysis.sweep import size_advice
from tok.analysis.sweep.size_advice import Model
from tok.analysis.token_spelling import shown
from tok.api.load import TokenizerLike, distinct_name, load
from tok.api.names import CorpusLike, as_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted, short
from tok.corpus.corpus import Corpus
from tok.corpus.in_memory import InMemoryCorpus
from tok.corpus.plan import Plan, make_plan
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.default_rule import choose_split, own_split
from tok.corpus.split.seen import CorpusSignature, Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.options.declaration import OptionGroup
from tok.options.groups import SplitOptions, WorkerOptions
from tok.options.measuring import ChoiceOptions, MeasuringOptions
from tok.tokenizer.published import hub, reserved
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.candidates import SMALLEST_SIZE, Entrant, train_candidates

SAMPLE_BYTES = 100_000_000
_SMALL_CORPUS_BYTES, _SMALL_VAL_FRAC = 40_000_000, 0.05  # the usual 1% would be too few documents to tell ties by
_WELL_KNOWN = ("gpt2", "gpt-4o", "llama-3", "qwen3")
_FETCH_SECONDS = 8
_SENTENCE_CHARACTERS, _DOCUMENTS_SEARCHED = 100, 50


@checked
def choose(
    corpus: CorpusLike,
    model_params: int | str,
    *,
    width: int | None = None,
    tokenizers: TokenizerLike | Iterable[TokenizerLike] = (),
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Choice:
    """Train the candidates that suit the corpus, and pick the cheapest for a model, beside `tokenizers` and others.

    Nothing is written until `.tokenizer.save(folder)`.
    """
    keywords = locals()
    options, source = ChoiceOptions.among(keywords), as_corpus(corpus)
    parameters = options.model_params
    model = Model(parameters, options.width or ranking.usual_width(parameters), MeasuringOptions.token_budget)
    given = [tokenizers] if isinstance(tokenizers, str | os.PathLike | Tokenizer) else list(tokenizers)
    own = list(map(load, given))
    text, split_options = _held(source, keywords, own)
    census = text.census()
    entrants = list(train_candidates(text, _training_bytes(census), model))
    entrants += _ready_made([*own, *(well_known := list(_well_known(own)))], entrants)

    evaluator, sentence = Evaluator(text), _sentence(text)
    measured = evaluator.measure([(each.tokenizer, "val") for each in entrants], keep=False)
    reading = [*_sources(corpus, text.plan), *text.plan.corpus.options.flags(), *split_options.flags()]
    figures, candidates, warnings = [], [], census.missing_groups(text.split)
    for entrant, measurement in zip(entrants, measured, strict=True):
        figures.append(scoring.figures(entrant.tokenizer, measurement, model.token_budget))
        flattery = [] if entrant.options else evaluator.familiarity(entrant.tokenizer, measurement)[1]
        figures[-1].may_have_seen_text = bool(flattery)
        warnings += [*scoring.change_warnings(figures[-1]), *flattery]
        candidates.append(_candidate(entrant, figures[-1], model, sentence, reading))
    table = np.column_stack([each.sample["tokens"] for each in measured])
    scoring.add_differences(
        figures, measured[0], table, candidates.index(ranking.cheapest(candidates)), text.split.seed
    )
    ranking.mark_ties(candidates, figures)
    chosen = ranking.pick(candidates)
    warnings += entrants[candidates.index(chosen)].leaks
    left_out = about_secrets(entrants[0].tokenizer.training["secrets_left_out"])  # the same for all that were trained
    named = (each.name if isinstance(each, Tokenizer) else os.fspath(each) for each in (*given, *well_known))
    others = [word for name in named for word in ("-t", name)]
    result = Choice(
        candidates=sorted(candidates, key=lambda each: each.cost),
        choice=chosen.tokenizer,
        reasons=list(ranking.reasons(candidates, chosen, model)),
        would_change=list(ranking.would_change(candidates, chosen, model)),
        model=model,
        corpus=text.plan.record(),
        split=text.split,
        text=f"{_describe(text, census, figures[0])} {left_out}".strip(),
        sentence=sentence,
        command=_command("choose", [*reading, *others], options),
        skipped=measured[0].skipped,
        warnings=warnings,
        settings=options.record(),
    )
    result.tokenizer = entrants[candidates.index(chosen)].tokenizer
    result.skipped.announce()
    progress.warn(*warnings)
    return result


def _held(corpus: Corpus, keywords: Mapping[str, Any], own: list[Tokenizer]) -> tuple[InMemoryCorpus, SplitOptions]:
    """Sampled if it is large, and split so that the user's tokenizers have not seen what they are measured on."""
    options, workers = SplitOptions.among(keywords), WorkerOptions.among(keywords)
    plan = _sampled(corpus, options.seed_or_usual, workers)
    seen = [Seen.in_record(each.training) for each in own]
    if plan.sample:
        is_small = (plan.corpus.options.max_bytes or 0) < _SMALL_CORPUS_BYTES
    else:
        is_small = not plan.can_be_reread or plan.survey(options.seed_or_usual).bytes_read < _SMALL_CORPUS_BYTES
    if options.val_frac is None and is_small and not own_split(CorpusSignature(plan), options, seen):
        options = replace(options, val_frac=_SMALL_VAL_FRAC)
    split = choose_split(plan, options, workers, seen)
    repeated = SplitOptions(split.val_frac, split.seed, None if split.by == "group" else split.by)
    return InMemoryCorpus.of(SplitCorpus(plan, split, workers)), repeated


def _sampled(corpus: Corpus, seed: int, workers: WorkerOptions) -> Plan:
    """Plan to read at most SAMPLE_BYTES, unless the corpus has a limit of its own."""
    if corpus.options.max_bytes:
        return make_plan(corpus, seed=seed, workers=workers)
    limited = copy(corpus)
    limited.options = replace(corpus.options, max_bytes=SAMPLE_BYTES)
    plan = make_plan(limited, seed=seed, workers=workers)
    if plan.can_be_reread and not plan.sample:
        return make_plan(corpus)
    progress.note(f"Choosing on at most {short(SAMPLE_BYTES, 'B')} of the text. {opt('max_bytes')} changes that.")
    return plan


def _training_bytes(census: CorpusStats) -> int:
    held_out = sum(census.held_out_bytes.values())
    training, least = sum(census.group_bytes.values()) - held_out, SMALLEST_SIZE * size_advice.BYTES_PER_LEARNED_TOKEN
    if training < least or held_out < size_advice.LEAST_BYTES:
        is_enough_in_all = training + held_out > least + size_advice.LEAST_BYTES
        advice = Wording(f"Change {opt('val_frac')}." if is_enough_in_all else "Use a larger corpus.")
        raise TokError(
            f"There is too little text to choose on: {short(training, 'B')} to train on and {short(held_out, 'B')} "
            f"held out, where it takes at least {short(least, 'B')} and {short(size_advice.LEAST_BYTES, 'B')}. "
            f"{quoted(advice)}"
        )
    return training


def _well_known(own: list[Tokenizer]) -> Iterator[Tokenizer]:
    """Those at hand. Only the first is small enough to fetch unasked, and a network that is down must not be felt."""
    progress.report("Opening well-known tokenizers")
    with suppress(TokError, TimeoutError):
        if not any(map(reserved.is_at_hand, _WELL_KNOWN)):
            hub.with_timeout(_FETCH_SECONDS, partial(load, _WELL_KNOWN[0]))
    if not (names := list(filter(reserved.is_at_hand, _WELL_KNOWN))):
        progress.note("No well-known tokenizer is cached or can be downloaded, so none is measured.")
    known = {each.sha256 for each in own}
    return (each for each in map(load, names) if each.sha256 not in known)


def _ready_made(tokenizers: list[Tokenizer], trained: list[Entrant]) -> list[Entrant]:
    taken, entrants = {each.tokenizer.name for each in trained}, []
    for each in map(copy, tokenizers):
        each.name = distinct_name(each.name, taken)
        taken.add(each.name)
        entrants.append(Entrant(each, gives_up=["It was not trained on this text, nor sized for this model."]))
    return entrants


def _candidate(entrant: Entrant, figures: Figures, model: Model, sentence: str, reading: list[str]) -> Candidate:
    tokenizer, point = entrant.tokenizer, (figures.vocab_size, figures.fair_bytes_per_token)
    groups = {name: group.bytes_per_token for name, group in figures.groups.items()}
    flattered = "it may have seen the held-out text." if figures.may_have_seen_text else None
    is_wide = tokenizer.vocab_size > size_advice.UINT16_SIZE
    return Candidate(
        tokenizer=tokenizer.name,
        method=entrant.options[1].method if entrant.options else None,
        vocab_size=tokenizer.vocab_size,
        bytes_per_token=figures.fair_bytes_per_token,
        cost=model.cost(*point),
        groups=groups,
        worst_group=min(groups, key=groups.__getitem__),
        sha256=tokenizer.sha256,
        sentence=[shown(tokenizer.backend, token_id) for token_id in tokenizer.encode(sentence)],
        gives_up=[*entrant.gives_up, *["Its ids need 32 bits, which doubles the shards."] * is_wide],
        curve=entrant.curve or [point],
        command=_command("train", reading, *entrant.options) if entrant.options else None,
        why_excluded="it loses text." if figures.loses_text else flattered,
    )


def _sentence(text: InMemoryCorpus) -> str:
    """The wordiest of the first held-out lines."""
    documents = islice(text.documents("val"), _DOCUMENTS_SEARCHED)
    lines = (
        line.strip() for document in documents for line in document.data[:10_000].decode(errors="ignore").splitlines()
    )
    starts = (
        line if len(line) <= _SENTENCE_CHARACTERS else line[:_SENTENCE_CHARACTERS].rsplit(" ", 1)[0] for line in lines
    )
    return max(starts, key=lambda line: sum(len(word) for word in line.split() if word.isalpha()), default="")


def _describe(text: InMemoryCorpus, census: CorpusStats, figures: Figures) -> str:
    size, sample = short(sum(census.group_bytes.values()), "B"), ""
    if text.plan.sample:
        sample = f", sampled from all through a corpus of {short(sum(text.plan.sample.corpus_bytes.values()), 'B')}"
    elif not text.plan.can_be_reread:
        sample = ", from the start of a stream"
    return (
        f"{size} of text{sample}. All were measured on the same {short(figures.bytes, 'B')} of it, from "
        f"{counted(figures.documents, 'document')} held out from training (split by {text.split.by}, seed "
        f"{text.split.seed})."
    )


def _sources(given: CorpusLike, plan: Plan) -> list[str]:
    """`sample` by its name, since its folder differs from machine to machine."""
    named = given.locations if isinstance(given, Corpus) else [given]
    return ["sample"] if named == ["sample"] else plan.record()["sources"] if plan.files else []


def _command(verb: str, words: Sequence[str], *groups: OptionGroup) -> str:
    return shlex.join(["tok", verb, *words, *(word for group in groups for word in group.flags())])
