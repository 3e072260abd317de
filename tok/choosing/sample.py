"""The text that `tok choose` trains and measures its candidates on, which is read once and kept in memory."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import islice

from tok.analysis.compare.result import Figures
from tok.analysis.sweep import size_advice
from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted, short
from tok.choosing.candidates import SMALLEST_SIZE
from tok.corpus.corpus import Corpus
from tok.corpus.in_memory import InMemoryCorpus
from tok.corpus.plan import Plan, make_plan
from tok.corpus.split.default_rule import choose_split, own_split
from tok.corpus.split.seen import CorpusSignature, Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.options.groups import SplitOptions, WorkerOptions
from tok.pipeline.corpus_stats import CorpusStats
from tok.tokenizer.tokenizer import Tokenizer

SAMPLE_BYTES = 100_000_000
_SMALL_CORPUS_BYTES = 40_000_000
_SMALL_VAL_FRAC = 0.05  # the usual 1% of a small corpus would be too few documents to tell a tie from a difference
_SENTENCE_CHARACTERS = 100
_DOCUMENTS_SEARCHED = 50


@dataclass(frozen=True)
class ChoiceSample:
    text: InMemoryCorpus
    stats: CorpusStats
    split_options: SplitOptions  # with these, another command holds out the same text

    def training_bytes(self) -> int:
        """Return the size of the training split, or refuse a corpus that is too small to choose on."""
        held_out = sum(self.stats.held_out_bytes.values())
        training = sum(self.stats.group_bytes.values()) - held_out
        min_training = SMALLEST_SIZE * size_advice.BYTES_PER_LEARNED_TOKEN
        min_held_out = size_advice.LEAST_BYTES
        if training >= min_training and held_out >= min_held_out:
            return training
        is_enough_in_all = training + held_out > min_training + min_held_out
        advice = Wording(f"Change {opt('val_frac')}." if is_enough_in_all else "Use a larger corpus.")
        raise TokError(
            f"There is too little text to choose on: {short(training, 'B')} to train on and {short(held_out, 'B')} "
            f"held out, where it takes at least {short(min_training, 'B')} and {short(min_held_out, 'B')}. "
            f"{quoted(advice)}"
        )

    def example_sentence(self) -> str:
        """Return the line with the most letters in whole words, from the first held-out documents."""
        lines = []
        for document in islice(self.text.documents("val"), _DOCUMENTS_SEARCHED):
            start = document.data[:10_000].decode(errors="ignore")
            lines += [_shortened(line.strip()) for line in start.splitlines()]
        return max(lines, key=_letters_in_words, default="")

    def describe(self, figures: Figures) -> str:
        """Say how much text there was, and how much of it the candidates were measured on."""
        plan, split = self.text.plan, self.text.split
        size = short(sum(self.stats.group_bytes.values()), "B")
        origin = ""
        if plan.sample:
            origin = f", sampled from all through a corpus of {short(sum(plan.sample.corpus_bytes.values()), 'B')}"
        elif not plan.can_be_reread:
            origin = ", from the start of a stream"
        return (
            f"{size} of text{origin}. All were measured on the same {short(figures.bytes, 'B')} of it, from "
            f"{counted(figures.documents, 'document')} held out from training (split by {split.by}, seed {split.seed})."
        )


def read_sample(corpus: Corpus, options: SplitOptions, workers: WorkerOptions, own: list[Tokenizer]) -> ChoiceSample:
    """Read the corpus, or a sample of a large one, and hold out text that the user's own tokenizers have not seen."""
    plan = _sampled_plan(corpus, options.seed_or_usual, workers)
    seen = [Seen.in_record(each.training) for each in own]
    is_small = _is_small(plan, options.seed_or_usual)
    if options.val_frac is None and is_small and not own_split(CorpusSignature(plan), options, seen):
        options = replace(options, val_frac=_SMALL_VAL_FRAC)
    split = choose_split(plan, options, workers, seen)
    split_options = SplitOptions(split.val_frac, split.seed, None if split.by == "group" else split.by)
    text = InMemoryCorpus.of(SplitCorpus(plan, split, workers))
    return ChoiceSample(text, text.stats(), split_options)


def _sampled_plan(corpus: Corpus, seed: int, workers: WorkerOptions) -> Plan:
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


def _is_small(plan: Plan, seed: int) -> bool:
    if plan.sample:
        return (plan.corpus.options.max_bytes or 0) < _SMALL_CORPUS_BYTES
    return not plan.can_be_reread or plan.survey(seed).bytes_read < _SMALL_CORPUS_BYTES


def _shortened(line: str) -> str:
    """Cut a long line at the end of a word."""
    if len(line) <= _SENTENCE_CHARACTERS:
        return line
    return line[:_SENTENCE_CHARACTERS].rsplit(" ", 1)[0]


def _letters_in_words(line: str) -> int:
    return sum(len(word) for word in line.split() if word.isalpha())
