"""Train and measure the candidates of `tok choose`, and of those that meet the requirements, pick the cheapest."""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tok.analysis.compare import scoring
from tok.analysis.compare.result import Figures
from tok.analysis.compare.verdict import change_warnings
from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.method_summaries import about_secrets
from tok.analysis.sweep.size_advice import BYTES_PER_LEARNED_TOKEN, STEP, Model
from tok.analysis.token_spelling import shown
from tok.base import progress
from tok.base.errors import blamed_on
from tok.base.units import counted, short
from tok.choosing import explanation, ranking
from tok.choosing.candidates import CandidateTokenizer, Lineup, Trials
from tok.choosing.commands import Commands
from tok.choosing.held_out import FairSplit, fair_split
from tok.choosing.margin import margin_of_error
from tok.choosing.requirements import Failures, Requirements, described, runtime_failures
from tok.choosing.result import Candidate, Choice, Retraining
from tok.choosing.retraining import Retrained, Retrainer
from tok.choosing.sample import ChoiceSample, example_sentence
from tok.corpus.shares import left_out
from tok.corpus.split.missing_groups import missing_groups
from tok.corpus.split_corpus import SplitCorpus
from tok.options.choosing import ChoiceOptions
from tok.options.measuring import MeasuringOptions
from tok.options.split import SplitOptions
from tok.options.training import MergingOptions
from tok.tokenizer.tokenizer import Tokenizer

_AMPLE_BYTES_PER_TOKEN = 2 * BYTES_PER_LEARNED_TOKEN  # with less, a curve flattens for lack of text


@dataclass(frozen=True)
class ChoiceJob:
    options: ChoiceOptions
    lineup: Lineup
    sample: ChoiceSample
    existing: list[Tokenizer]  # the user's own first
    existing_as_given: list[str]  # how a command names each
    other_text: SplitCorpus | None  # that of --eval
    split_options: SplitOptions  # as the user gave them
    commands: Commands


class _Entry(NamedTuple):
    """A candidate's tokenizer, its figures, and its row in the result."""

    contender: CandidateTokenizer
    measurement: Measurement
    figures: Figures
    candidate: Candidate


def model_of(options: ChoiceOptions) -> Model:
    width = options.width or ranking.usual_width(options.model_params)
    return Model(options.model_params, width, MeasuringOptions.token_budget)


def choose(job: ChoiceJob) -> Choice:
    sample, lineup, mix = job.sample, job.lineup, job.options.mix
    model, requirements = lineup.model, lineup.requirements
    largest_size = lineup.largest_size_on(sample.training_bytes())
    text = fair_split(sample.text, sample.stats, mix)
    trained = list(Trials(lineup, text, MergingOptions(mix=mix, skip_repeated_lines=True), largest_size))
    contenders = [*trained, *(CandidateTokenizer(each, requirements.quick_failures(each)) for each in job.existing)]
    sentence = example_sentence(text.held_out)
    measurements = text.measure([each.tokenizer for each in contenders])
    entries = [_entry(job, *pair, sentence) for pair in zip(contenders, measurements, strict=True)]

    unmixed = sample.stats.group_bytes.keys() - (mix or sample.stats.group_bytes).keys()
    warnings = [*missing_groups(sample.stats, sample.text.split, left_out=unmixed), *text.warnings]
    warnings += _exclude_unfair(entries[len(trained) :], sample, text)
    retrain = Retrainer(sample, bool(text.copies_left_out), job.options.train_bytes, job.split_options, job.commands)
    winner, retrained = _proved_winner(entries, requirements, retrain, sample.text.split.seed)
    chosen, tokenizer = winner.candidate, (retrained or winner.contender).tokenizer
    warnings += retrained.tokenizer.training["warnings"] if retrained else winner.contender.warnings
    retraining = None
    if retrained:
        chosen.sha256, chosen.command = tokenizer.sha256, retrained.command
        retraining = Retraining(tokenizer.training["train"]["bytes"])
    if job.other_text:
        _measure_other_text(job.other_text, entries, tokenizer, retraining)

    candidates = [each.candidate for each in entries]
    for each in candidates:
        each.gives_up = list(explanation.drawbacks(each))
    size_limit = _size_limit(job, chosen)
    secrets = about_secrets((tokenizer if chosen.method else trained[0].tokenizer).training["secrets_left_out"])
    about_text = [*_about_the_text(sample, text, winner), *_about_retraining(retraining), secrets]
    as_given = replace(job.commands, reading=sample.reading_as_given, split=job.split_options)
    result = Choice(
        candidates=sorted(candidates, key=lambda each: each.cost),
        choice=chosen.tokenizer,
        reasons=list(explanation.reasons(candidates, chosen, model, size_limit)),
        would_change=list(explanation.would_change(candidates, chosen, model, requirements)),
        model=model,
        corpus=sample.text.plan.record(),
        split=sample.text.split,
        text=" ".join(about_text).strip(),
        sentence=sentence,
        command=as_given.choose(job.existing_as_given, job.options, requirements.options, requirements.shared),
        skipped=sample.text.skipped(),
        warnings=list(dict.fromkeys(warnings)),
        settings=job.options.record() | requirements.options.record() | requirements.shared.record(),
        requirements=requirements.report(chosen.fails),
        size_limited_by=size_limit if size_limit in ("sample", "corpus") else None,
        retraining=retraining,
        copies_left_out=text.copies_left_out,
    )
    result.tokenizer = tokenizer
    result.skipped.announce()
    progress.warn(*result.warnings)
    return result


def _entry(job: ChoiceJob, contender: CandidateTokenizer, measurement: Measurement, sentence: str) -> _Entry:
    tokenizer, model, options = contender.tokenizer, job.lineup.model, contender.options
    figures = scoring.figures(tokenizer, measurement, model.token_budget)
    point = figures.vocab_size, figures.fair_bytes_per_token
    groups = {name: group.bytes_per_token for name, group in figures.groups.items()}
    candidate = Candidate(
        tokenizer=tokenizer.name,
        method=options[1].method if options else None,
        vocab_size=tokenizer.vocab_size,
        bytes_per_token=figures.fair_bytes_per_token,
        cost=model.cost(*point),
        groups=groups,
        worst_group=min(groups, key=groups.__getitem__),
        sha256=tokenizer.sha256,
        sentence=[shown(tokenizer.backend, token_id) for token_id in tokenizer.encode(sentence)],
        gives_up=[],
        curve=contender.curve or [point],
        command=job.commands.train(*options) if options else None,
        pattern=options[0].pattern if options else None,
    )
    _record_failures(candidate, contender.failures, job.lineup.requirements)
    return _Entry(contender, measurement, figures, candidate)


def _record_failures(candidate: Candidate, failures: Failures, requirements: Requirements) -> None:
    candidate.fails = failures
    if unmet := requirements.unmet(failures):
        candidate.why_excluded = described(unmet, briefly=True)


def _exclude_unfair(existing: list[_Entry], sample: ChoiceSample, text: FairSplit) -> list[str]:
    """Exclude the existing tokenizers that lose text or may have seen the held-out text. Return warnings of them."""
    if not existing:
        return []
    evaluator = Evaluator(sample.text)  # a measurement of the sample tries some of its training text for loss too
    measurements = evaluator.measure([(each.contender.tokenizer, "val") for each in existing], keep=False)
    warnings = []
    for (contender, _, _, candidate), measurement in zip(existing, measurements, strict=True):
        figures = scoring.figures(contender.tokenizer, measurement, MeasuringOptions.token_budget)
        was_trained_on_corpus, leakage_warnings = evaluator.check_leakage(contender.tokenizer, measurement)
        warnings += [*change_warnings(figures), *leakage_warnings]
        if figures.loses_text:
            candidate.why_excluded = "it loses text."
        elif leakage_warnings:
            candidate.why_excluded = "it may have seen the held-out text."
        elif was_trained_on_corpus and text.copies_left_out:
            candidate.why_excluded = "it may have seen near-copies of the held-out text."
    return warnings


def _proved_winner(
    entries: list[_Entry], requirements: Requirements, retrain: Retrainer, seed: int
) -> tuple[_Entry, Retrained | None]:
    """Pick a candidate, finish it, and convert it for each runtime. If it then fails a requirement, pick again."""
    candidates = [each.candidate for each in entries]
    table = np.column_stack([each.measurement.sample["tokens"] for each in entries])
    while not all(each.why_excluded for each in candidates):
        figures = [copy(each.figures) for each in entries]  # their differences are from this round's cheapest
        cheapest = candidates.index(ranking.cheapest(candidates))
        scoring.add_differences(figures, entries[0].measurement, table, cheapest, seed)
        ranking.mark_ties(candidates, figures)
        winner = entries[candidates.index(ranking.pick(candidates))]
        retrained = retrain(winner.contender)
        tokenizer = (retrained or winner.contender).tokenizer
        progress.report(f"{tokenizer.name}: Converting, and comparing the ids")
        failures = runtime_failures(tokenizer) | requirements.quick_failures(tokenizer)
        _record_failures(winner.candidate, winner.candidate.fails | failures, requirements)
        if not winner.candidate.why_excluded:
            return winner, retrained
    raise requirements.conflict({each.tokenizer: each.fails for each in candidates if each.method})


@blamed_on("eval")
def _measure_other_text(
    text: SplitCorpus, entries: list[_Entry], saved: Tokenizer, retraining: Retraining | None
) -> None:
    """Fill in the bytes per token on the text of --eval, which is read once, since it may be a stream."""
    records: list[Candidate | Retraining] = [each.candidate for each in entries]
    tokenizers = [each.contender.tokenizer for each in entries]
    if retraining:
        records.append(retraining)
        tokenizers.append(saved)
    evaluator = Evaluator(text)
    measurements = evaluator.measure([(each, "all") for each in tokenizers], keep=False)
    evaluator.require_text(measurements[0])
    measurements[0].skipped.announce()
    for record, measurement in zip(records, measurements, strict=True):
        record.eval_bytes_per_token = ratio(measurement.total("bytes"), measurement.total("tokens"))


def _size_limit(job: ChoiceJob, chosen: Candidate) -> str | None:
    """Return what kept the chosen vocabulary from being larger, unless it was the model."""
    if not chosen.method:
        return None
    allowed = job.lineup.requirements.options.max_vocab_size
    if allowed and chosen.vocab_size + STEP > allowed:
        return "max_vocab_size"
    largest_learned, _ = chosen.curve[-1]
    ran_out = chosen.vocab_size == largest_learned < job.lineup.largest_size and chosen.method != "superbpe"
    learned_tokens = chosen.vocab_size - job.lineup.requirements.blank.vocab_size
    if ran_out or job.sample.effective_bytes() < _AMPLE_BYTES_PER_TOKEN * learned_tokens:
        return "sample" if job.sample.could_be_larger() else "corpus"
    return None


def _about_the_text(sample: ChoiceSample, text: FairSplit, winner: _Entry) -> list[str]:
    """Say how much text there was, and how much of it the candidates were measured on."""
    split, figures = sample.text.split, winner.figures
    origin = ""
    if sample.corpus_bytes:
        origin = f", sampled from all through a corpus of {short(sample.corpus_bytes, 'B')}"
    elif not sample.text.plan.can_be_reread:
        origin = ", from the start of a stream"
    sentences = [
        f"{short(sample.bytes, 'B')} of text{origin}.",
        f"All were measured on the same {short(figures.bytes, 'B')} of it, from "
        f"{counted(figures.documents, 'document')} held out from training (split by {split.by}, seed {split.seed}).",
    ]
    if text.seen_left_out:
        sentences.append(f"That leaves out {short(text.seen_left_out, 'B')} that repeats the training text.")
    if text.copies_left_out:
        sentences.append(f"The candidates did not train on {short(text.copies_left_out, 'B')} of near-copies of it.")
    if margin := margin_of_error(winner.measurement, split.seed):
        sentences.append(
            f"With other documents, bytes per token could differ by {margin:.1%}, "
            "but by about the same for every candidate."
        )
    if sample.mix:
        sentences.append("Training and cost give each group its share of the mix.")
    return sentences + left_out(sample.mix, sample.stats.group_bytes)


def _about_retraining(retraining: Retraining | None) -> list[str]:
    if retraining is None:
        return []
    sentences = [f"The winner was then trained again on {short(retraining.bytes, 'B')}, and that one is saved."]
    if retraining.eval_bytes_per_token:
        sentences.append(f"It gets {retraining.eval_bytes_per_token:.3f} bytes per token on the other text.")
    return sentences
