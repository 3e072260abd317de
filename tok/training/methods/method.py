"""What a way of making a vocabulary must provide. The driver does the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from tok.corpus.documents import Skipped, Totals
from tok.corpus.split.census import Census
from tok.corpus.tasks import SplitCorpus
from tok.options.groups import MergingOptions
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.tokenizer import Tokenizer

TokenCounts = dict[str, dict[str, int]]  # by side, and then by group, or under "" where groups are not told apart


@dataclass
class Learned:
    family: JsonFamily
    census: Census
    skipped: Skipped
    totals: dict[str, Totals] = field(default_factory=dict)  # by side
    tokens: TokenCounts = field(default_factory=dict)  # if they came for free; otherwise the driver encodes the corpus
    dropped_pieces: int = 0
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Method(ABC):
    options: MergingOptions = field(default_factory=MergingOptions)

    @abstractmethod
    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        """From `start` to a vocabulary of `size` entries, or as near as the corpus's training side allows."""
