"""Measure the candidates of `tok choose` on held-out text, and pick the one that needs the least compute."""

import shlex
from dataclasses import dataclass

import numpy as np

from tok.analysis.compare import scoring
from tok.analysis.compare.result import Figures
from tok.analysis.compare.verdict import change_warnings
from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.method_summaries import about_secrets
from tok.analysis.sweep import size_advice
from tok.analysis.sweep.size_advice import Model
from tok.analysis.token_spelling import shown
from tok.base import progress
from tok.choosing import explanation, ranking
from tok.choosing.candidates import CandidateTokenizer
from tok.choosing.result import Candidate, Choice
from tok.choosing.sample import ChoiceSample
from tok.corpus.split.missing_groups import missing_groups
from tok.options.declaration import OptionGroup
from tok.options.groups import ReadingOptions, SplitOptions
from tok.options.measuring import ChoiceOptions, MeasuringOptions


@dataclass(frozen=True)
class Commands:
    """Writes the commands that repeat a choice, or the training of one candidate, on the same text."""

    sources: list[str]
    reading: ReadingOptions
    split: SplitOptions
    tokenizers: list[str]  # the existing ones that were measured, the user's own first

    def choose(self, options: ChoiceOptions) -> str:
        tokenizers = [word for name in self.tokenizers for word in ("-t", name)]
        return self._line("choose", [*tokenizers, *options.flags()])

    def train(self, *groups: OptionGroup) -> str:
        return self._line("train", [word for group in groups for word in group.flags()])

    def _line(self, verb: str, words: list[str]) -> str:
        return shlex.join(["tok", verb, *self.sources, *self.reading.flags(), *self.split.flags(), *words])


def model_of(options: ChoiceOptions) -> Model:
    width = options.width or ranking.usual_width(options.model_params)
    return Model(options.model_params, width, MeasuringOptions.token_budget)


def choose_among(
    contenders: list[CandidateTokenizer], sample: ChoiceSample, options: ChoiceOptions, commands: Commands
) -> Choice:
    """Measure the tokenizers and pick one. Those that were trained on the sample come first in the list."""
    text, model = sample.text, model_of(options)
    evaluator = Evaluator(text)
    sentence = sample.example_sentence()
    measurements = evaluator.measure([(each.tokenizer, "val") for each in contenders], keep=False)

    all_figures, candidates = [], []
    warnings = missing_groups(sample.stats, text.split)
    for contender, measurement in zip(contenders, measurements, strict=True):
        figures = scoring.figures(contender.tokenizer, measurement, model.token_budget)
        leakage_warnings = [] if contender.options else evaluator.check_leakage(contender.tokenizer, measurement)[1]
        figures.may_have_seen_text = bool(leakage_warnings)
        warnings += [*change_warnings(figures), *leakage_warnings]
        all_figures.append(figures)
        candidates.append(_candidate(contender, figures, model, sentence, commands))

    table = np.column_stack([each.sample["tokens"] for each in measurements])
    cheapest = candidates.index(ranking.cheapest(candidates))
    scoring.add_differences(all_figures, measurements[0], table, cheapest, text.split.seed)
    ranking.mark_ties(candidates, all_figures)
    chosen = ranking.pick(candidates)
    winner = contenders[candidates.index(chosen)]
    warnings += winner.leaks
    secrets = about_secrets(contenders[0].tokenizer.training["secrets_left_out"])  # the same for all that were trained

    result = Choice(
        candidates=sorted(candidates, key=lambda each: each.cost),
        choice=chosen.tokenizer,
        reasons=list(explanation.reasons(candidates, chosen, model)),
        would_change=list(explanation.would_change(candidates, chosen, model)),
        model=model,
        corpus=text.plan.record(),
        split=text.split,
        text=f"{sample.describe(all_figures[0])} {secrets}".strip(),
        sentence=sentence,
        command=commands.choose(options),
        skipped=measurements[0].skipped,
        warnings=warnings,
        settings=options.record(),
    )
    result.tokenizer = winner.tokenizer
    result.skipped.announce()
    progress.warn(*warnings)
    return result


def _candidate(
    contender: CandidateTokenizer, figures: Figures, model: Model, sentence: str, commands: Commands
) -> Candidate:
    tokenizer = contender.tokenizer
    point = figures.vocab_size, figures.fair_bytes_per_token
    groups = {name: group.bytes_per_token for name, group in figures.groups.items()}
    gives_up = list(contender.gives_up)
    if tokenizer.vocab_size > size_advice.UINT16_SIZE:
        gives_up.append("Its ids need 32 bits, which doubles the shards.")
    return Candidate(
        tokenizer=tokenizer.name,
        method=contender.options[1].method if contender.options else None,
        vocab_size=tokenizer.vocab_size,
        bytes_per_token=figures.fair_bytes_per_token,
        cost=model.cost(*point),
        groups=groups,
        worst_group=min(groups, key=groups.__getitem__),
        sha256=tokenizer.sha256,
        sentence=[shown(tokenizer.backend, token_id) for token_id in tokenizer.encode(sentence)],
        gives_up=gives_up,
        curve=contender.curve or [point],
        command=commands.train(*contender.options) if contender.options else None,
        why_excluded=_why_excluded(figures),
    )


def _why_excluded(figures: Figures) -> str | None:
    if figures.loses_text:
        return "it loses text."
    if figures.may_have_seen_text:
        return "it may have seen the held-out text."
    return None
