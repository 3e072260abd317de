"""What every step of an export needs to know."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tok.corpus.split_corpus import SplitCorpus
from tok.options.exporting import MixOptions
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.layout import Layout
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class ExportJob:
    corpus: SplitCorpus
    tokenizer: Tokenizer
    layout: Layout
    folder: Path
    mix: MixOptions = field(default_factory=MixOptions)
    filters: Filters = field(default_factory=Filters)

    @cached_property
    def encoder(self) -> BulkEncoder:
        return BulkEncoder(self.tokenizer.backend, self.layout.options.allow_special)


@dataclass(frozen=True)
class WorkFolders:
    staged: Path  # where the finished files gather, until they take their place

    @property
    def work(self) -> Path:
        """What lies here outlasts an interruption, so that the export can resume."""
        return self.staged.parent

    @property
    def scratch(self) -> Path:
        """What lies here is made again by every attempt."""
        return self.work / "scratch"
