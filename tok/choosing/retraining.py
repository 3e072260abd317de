"""Training the winner again, on more text than the candidates had."""

from dataclasses import dataclass, replace

from tok.base import progress
from tok.choosing.candidates import CandidateTokenizer
from tok.choosing.commands import Commands
from tok.choosing.sample import ChoiceSample
from tok.corpus.plan import limited_to, make_plan
from tok.corpus.split.default_rule import choose_split
from tok.corpus.split_corpus import SplitCorpus
from tok.options.split import SplitOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.methods import chosen_method

_TIMES_THE_SAMPLE = 20
_TIMES_FOR_SUPERBPE = 4  # phrases seldom repeat, so its memory grows with the text


@dataclass(frozen=True)
class Retrained:
    tokenizer: Tokenizer
    command: str


@dataclass(frozen=True)
class Retrainer:
    sample: ChoiceSample
    has_left_out_copies: bool  # whether the candidates trained on less than the sample
    budget: int | None  # in bytes, if the user gave one
    split_options: SplitOptions  # as the user gave them, so that by default only the usual share is held out
    commands: Commands  # those for the sample

    def __call__(self, winner: CandidateTokenizer) -> Retrained | None:
        """Train with the winner's options and size. Return None for an existing one, or if no text is left."""
        if winner.options is None:
            return None
        vocabulary, merging = winner.options
        text: SplitCorpus | None = self._larger_text(merging.method)
        if text:
            commands = replace(self.commands, reading=text.plan.corpus.options, split=self.split_options)
        elif self.has_left_out_copies:
            text, commands = self.sample.text, self.commands
        else:
            return None
        blank, size = blank_tokenizer(vocabulary)
        with progress.trial(f"{winner.tokenizer.name}, on more text"):
            trained = driver.train(chosen_method(merging), blank, size, text, vocabulary.record() | merging.record())
        trained.name = winner.tokenizer.name
        return Retrained(trained, commands.train(vocabulary, merging))

    def _larger_text(self, method: str) -> SplitCorpus | None:
        """Plan to read as much of the corpus as the budget allows, if that is more than the sample."""
        corpus, workers = self.sample.text.plan.corpus, self.sample.text.workers
        sample_limit, corpus_bytes = corpus.options.max_bytes, self.sample.corpus_bytes
        if not (sample_limit and corpus_bytes):
            return None
        usual = sample_limit * (_TIMES_FOR_SUPERBPE if method == "superbpe" else _TIMES_THE_SAMPLE)
        budget = self.budget or self.sample.reading_as_given.max_bytes or usual
        if budget <= sample_limit:
            return None
        larger = limited_to(corpus, budget if corpus_bytes > budget else None)
        plan = make_plan(larger, seed=self.split_options.seed_or_usual, workers=workers, mix=self.sample.mix)
        with progress.trial("Holding out text"):
            return SplitCorpus(plan, choose_split(plan, self.split_options, workers), workers)
