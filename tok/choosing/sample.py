"""The text that `tok choose` trains and measures its candidates on, which is read once and kept in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

from tok.analysis.sweep import size_advice
from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import short
from tok.corpus.corpus import Corpus
from tok.corpus.in_memory import InMemoryCorpus
from tok.corpus.plan import limited_plan
from tok.corpus.shares import shares_of
from tok.corpus.split.default_rule import choose_split, own_split
from tok.corpus.split.seen import CorpusSignature, Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.options.reading import ReadingOptions
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions
from tok.pipeline.corpus_stats import CorpusStats
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.weights import training_sizes

SAMPLE_BYTES = 100_000_000
SMALLEST_SIZE = 1024  # there must be text for a vocabulary of this size
_BYTES_PER_TOKEN_TRIED = 1000  # half the sample will do, if it has this much text for each token
_VAL_FRAC = 0.05  # the usual 1% would be too few documents to tell a tie from a difference
_CLEARLY_MORE = 1.2
_SENTENCE_CHARACTERS = 100
_DOCUMENTS_SEARCHED = 50


@dataclass(frozen=True)
class ChoiceSample:
    text: InMemoryCorpus
    stats: CorpusStats
    split_options: SplitOptions  # with these, another command holds out the same text
    mix: Mapping[str, float] | None
    reading_as_given: ReadingOptions  # without the limit that Tok sets where the user gives none

    @property
    def bytes(self) -> int:
        return sum(self.stats.group_bytes.values())

    @property
    def corpus_bytes(self) -> int | None:
        """The size of the corpus, if the sample was drawn from a larger one."""
        drawn = self.text.plan.sample
        return sum(drawn.corpus_bytes.values()) if drawn else None

    def training_bytes(self) -> int:
        """Return the size of the training split, or refuse a corpus that is too small to choose on."""
        groups = self._shares() if self.mix else self.stats.group_bytes
        held_out = sum(self.stats.held_out_bytes[name] for name in groups)
        training = sum(self.stats.group_bytes[name] for name in groups) - held_out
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

    def effective_bytes(self) -> float:
        """Return what the training text is worth. That is less than its size where the mix scales a small group up."""
        return self._worth(training_sizes(self.stats)) if self.mix else self.training_bytes()

    def could_be_larger(self) -> bool:
        """Whether the rest of the corpus would help. It would not if the groups that a mix lacks are all here."""
        drawn = self.text.plan.sample
        if drawn and self.mix:
            return self._worth(drawn.corpus_bytes) > _CLEARLY_MORE * self._worth(self.stats.group_bytes)
        return drawn is not None

    def _worth(self, sizes: Mapping[str, int]) -> float:
        return 1 / sum(share**2 / sizes[name] for name, share in self._shares().items())  # Kish's effective size

    def _shares(self) -> dict[str, float]:
        return shares_of(self.mix or {}, training_sizes(self.stats))


def sample_size(largest_vocab_size: int, train_bytes: int | None) -> int:
    """Return how many bytes to choose on, unless the user says. It is no more than the winner may train on."""
    is_small = _BYTES_PER_TOKEN_TRIED * largest_vocab_size <= SAMPLE_BYTES // 2
    usual = SAMPLE_BYTES // 2 if is_small else SAMPLE_BYTES
    return min(usual, train_bytes or usual)


def read_sample(
    corpus: Corpus,
    max_bytes: int,
    mix: Mapping[str, float] | None,
    options: SplitOptions,
    workers: WorkerOptions,
    own: list[Tokenizer],
) -> ChoiceSample:
    """Read the corpus, or a sample of a large one, and hold out text that the user's own tokenizers have not seen."""
    plan = limited_plan(corpus, max_bytes, options.seed_or_usual, workers, mix)
    if plan.corpus.options.max_bytes and not corpus.options.max_bytes:
        progress.note(f"Choosing on at most {short(max_bytes, 'B')} of the text. {opt('max_bytes')} changes that.")
    seen = [Seen.in_record(each.training) for each in own]
    if options.val_frac is None and not own_split(CorpusSignature(plan), options, seen):
        options = replace(options, val_frac=_VAL_FRAC)
    split = choose_split(plan, options, workers, seen)
    split_options = SplitOptions(split.val_frac, split.seed, None if split.by == "group" else split.by)
    text = InMemoryCorpus.of(SplitCorpus(plan, split, workers))
    return ChoiceSample(text, text.stats(), split_options, mix, corpus.options)


def example_sentence(text: InMemoryCorpus) -> str:
    """Return the line with the most letters in whole words, from the first held-out documents."""
    lines = []
    for document in islice(text.documents("val"), _DOCUMENTS_SEARCHED):
        start = document.data[:10_000].decode(errors="ignore")
        lines += [_shortened(line.strip()) for line in start.splitlines()]
    return max(lines, key=_letters_in_words, default="")


def _shortened(line: str) -> str:
    """Cut a long line at the end of a word."""
    if len(line) <= _SENTENCE_CHARACTERS:
        return line
    return line[:_SENTENCE_CHARACTERS].rsplit(" ", 1)[0]


def _letters_in_words(line: str) -> int:
    return sum(len(word) for word in line.split() if word.isalpha())
