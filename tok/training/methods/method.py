"""What a training method must provide, and the steps that all methods share. Nothing here is particular to BPE."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar

from tok.base import progress
from tok.base.messages import Wording, opt, quoted
from tok.base.units import typed_bytes
from tok.corpus.plan import Plan
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE, HUGE_DOCUMENT_BYTES
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import MergingOptions, VocabularyOptions
from tok.pipeline.corpus_stats import CorpusStats
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Totals
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.blank import blank_tokenizer

if TYPE_CHECKING:
    from tok.training.counting import CountedCorpus
    from tok.training.scripts import Scripts

# Tokens by split and then by group. Where groups are not told apart, all tokens are under "".
TokenCounts = dict[str, dict[str, int]]

_FORGOTTEN_LINES = (
    "The corpus has too many distinct lines to remember them all, so a line with only a few copies, far apart, "
    "may have counted more than once."
)


@dataclass
class Learned:
    """A new vocabulary, and what was found out about the corpus on the way to it."""

    backend: Backend
    stats: CorpusStats
    skipped: Diagnostics
    totals: dict[str, Totals] = field(default_factory=dict)  # by split
    tokens: TokenCounts = field(default_factory=dict)  # if a method leaves this empty, the driver encodes the corpus
    dropped_pretokens: int = 0
    warnings: list[str] = field(default_factory=list)
    record: TrainingRecord = field(default_factory=TrainingRecord)  # what the method adds to training.json

    @property
    def pretokens_cover_corpus(self) -> bool:
        """Whether the counted pre-tokens are all of the text, so that encoding them gives its number of tokens.

        They are not if some were dropped, or if added tokens that are not special take a part of the text.
        """
        has_only_special_added = self.backend.added_tokens.keys() == self.backend.special_tokens.keys()
        return has_only_special_added and not self.dropped_pretokens


@dataclass(frozen=True)
class Method(ABC):
    """A way to learn a vocabulary. `learn` calls `count`, builds a backend of any model type, and calls `result`."""

    title: ClassVar[str]
    explanation: ClassVar[str]
    own_options: ClassVar[tuple[str, ...]] = ()  # the other methods refuse these
    usual_pattern: ClassVar[str | None] = None  # its own default, in place of the preset's
    allows_no_pattern: ClassVar[bool] = False
    can_extend: ClassVar[bool] = True  # whether it can add to an existing byte-level BPE
    made_from: ClassVar[str] = "pairs"  # what becomes a token if it occurs often enough

    options: MergingOptions = field(default_factory=MergingOptions)
    dev: Plan | None = None  # the corpus that `options.dev` names
    # Trainings with one pattern can share their counts. Counts by group serve any method.
    shared_counts: "CountedCorpus | None" = None
    later_tokens: tuple[str, ...] = ()  # the special tokens that will be added afterwards, and so must not be learned
    scripts: "Scripts | None" = None  # Each token that an extension learns holds one of these.

    def with_defaults(self, options: VocabularyOptions) -> VocabularyOptions:
        """Fill in what the options leave to the method."""
        return replace(options, pattern=self.usual_pattern) if options.pattern is None else options

    def blank(self, options: VocabularyOptions) -> tuple[Tokenizer, int]:
        """Return the tokenizer to start a new training from, and the vocabulary size to reach."""
        return blank_tokenizer(self.with_defaults(options))

    def check(self, start: Tokenizer, size: int) -> None:  # noqa: B027
        """Refuse what the method cannot do, before any text is read."""

    @abstractmethod
    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        """Learn a vocabulary of `size` tokens, or as many as the training split allows.

        `start` is a blank tokenizer, or the one to extend. It gives the pattern, the normalizer and the first ids.
        """

    def too_few_tokens(self, reached: int, size: int) -> str:
        """Word the warning for a vocabulary that has ended below the size that was asked for."""
        min_count = max(1, self.options.min_frequency)
        return Wording(
            f"The corpus ran out of {self.made_from} that occur at least {min_count} times, so the vocabulary has "
            f"{reached:,} tokens and not {size:,}. Use more text, or a lower {opt('min_frequency')}."
        )

    def count(self, start: Tokenizer, corpus: SplitCorpus, *, by_group: bool = False) -> "CountedCorpus":
        """Count the corpus's pre-tokens, with the weights applied and within the memory limit."""
        from tok.training.counting import count_pretokens  # this loads Numba

        return self.shared_counts or count_pretokens(corpus, start.backend, self.options, by_group)

    def result(
        self, start: Tokenizer, backend: Backend, size: int, counted: "CountedCorpus", also_dropped: int = 0
    ) -> Learned:
        """Wrap a new backend with the counts and the warnings that every method gives."""
        from tok.training.rare_token_warning import rare_token_warnings  # this loads Numba

        dropped = counted.dropped_pretokens + also_dropped
        learned = Learned(backend, counted.stats, counted.skipped, counted.totals, dropped_pretokens=dropped)
        learned.record["secrets_left_out"] = dict(counted.secrets)
        if self.options.skip_repeated_lines:
            skipped = counted.skipped_lines
            learned.record["repeated_lines"] = {"lines": skipped["lines"], "bytes": skipped["bytes"]}
        if counted.has_forgotten_lines:
            learned.warnings.append(_FORGOTTEN_LINES)
        learned.warnings += rare_token_warnings(backend, start.vocab_size, counted)
        if backend.vocab_size < size:
            learned.warnings.append(self.too_few_tokens(backend.vocab_size, size))
        if dropped:
            learned.warnings.append(_dropped_warning(dropped, self.options.max_memory))
        if counted.largest_document > HUGE_DOCUMENT_BYTES:
            progress.note(HUGE_DOCUMENT_ADVICE)
        return learned


def _dropped_warning(dropped: int, max_memory: int | None) -> str:
    limit = Wording("the machine's memory" if max_memory is None else opt("max_memory", typed_bytes(max_memory)))
    return Wording(f"To stay within {quoted(limit)}, the rarest pre-tokens were dropped: {dropped:,} in all.")
