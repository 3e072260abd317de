"""What a way of making a vocabulary must provide. The driver does the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from tok.base import progress
from tok.base.messages import Wording, opt, quoted
from tok.base.units import typed_bytes
from tok.corpus.plan import Plan
from tok.corpus.preview import HUGE_DOCUMENT_ADVICE, HUGE_DOCUMENT_BYTES
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import MergingOptions
from tok.pipeline.documents import Diagnostics, Totals
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tok.training.counting import Counted

TokenCounts = dict[str, dict[str, int]]  # by side, and then by group, or under "" where groups are not told apart


@dataclass
class Learned:
    backend: Backend
    census: CorpusStats
    skipped: Diagnostics
    totals: dict[str, Totals] = field(default_factory=dict)  # by side
    tokens: TokenCounts = field(default_factory=dict)  # if they came for free; otherwise the driver encodes the corpus
    dropped_pieces: int = 0
    warnings: list[str] = field(default_factory=list)
    record: TrainingRecord = field(default_factory=TrainingRecord)  # what only this method has to tell

    @property
    def is_countable(self) -> bool:
        """Whether the counted pieces are all of the text. Added tokens that are not special take part of it."""
        return not self.dropped_pieces and self.backend.added_tokens.keys() == self.backend.special_tokens.keys()


@dataclass(frozen=True)
class Method(ABC):
    options: MergingOptions = field(default_factory=MergingOptions)
    dev: Plan | None = None  # the corpus that `options.dev` names
    # The pieces under the start's pattern, if trainings share them. Counted by group, they serve any method.
    counted: "Counted | None" = None
    title: ClassVar[str]
    explanation: ClassVar[str]
    own_options: ClassVar[tuple[str, ...]] = ()  # which the other methods refuse

    def check(self, start: Tokenizer, size: int) -> None:  # noqa: B027
        """Refuse what can be told before any text is read."""

    @abstractmethod
    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        """From `start` to a vocabulary of `size` entries, or as near as the corpus's training side allows."""

    def _learned(
        self, start: Tokenizer, backend: Backend, size: int, counted: "Counted", also_dropped: int = 0
    ) -> Learned:
        from tok.training.rare_token_warning import leak_warnings  # it loads Numba

        least, most_memory = max(1, self.options.min_frequency), self.options.max_memory
        dropped = counted.dropped_pieces + also_dropped
        learned = Learned(backend, counted.census, counted.skipped, counted.totals, dropped_pieces=dropped)
        learned.record["secrets_left_out"] = dict(counted.secrets)
        learned.warnings += leak_warnings(backend, start.vocab_size, counted)
        if backend.vocab_size < size:
            learned.warnings.append(
                Wording(
                    f"The corpus ran out of pairs that occur at least {least} times, so the vocabulary "
                    f"has {backend.vocab_size:,} tokens and not {size:,}. "
                    f"Use more text, or a lower {opt('min_frequency')}."
                )
            )
        if dropped:
            limit = Wording(
                "the machine's memory" if most_memory is None else opt("max_memory", typed_bytes(most_memory))
            )
            learned.warnings.append(
                Wording(f"To stay within {quoted(limit)}, the rarest pre-tokens were dropped: {dropped:,} in all.")
            )
        if counted.largest_document > HUGE_DOCUMENT_BYTES:
            progress.note(HUGE_DOCUMENT_ADVICE)
        return learned
