"""An export's filters, made ready for its passes over the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tok.base.files import digest
from tok.corpus.split_corpus import SplitCorpus
from tok.options.exporting import FilterOptions
from tok.pipeline.batch import Report
from tok.pipeline.executor import Readable
from tok.pipeline.stages import Sink, Stage
from tok.shards.export.filters.contamination import DropContaminated
from tok.shards.export.filters.duplicates import DUPLICATE, Duplicates
from tok.shards.export.filters.hash_files import WriteHashes

if TYPE_CHECKING:  # Only an export with benchmarks waits for their kernels.
    from tok.shards.export.filters.benchmarks import Benchmarks

Value = TypeVar("Value")


@dataclass(frozen=True)
class Filters:
    options: FilterOptions = field(default_factory=FilterOptions)
    benchmarks: "Benchmarks | None" = None

    @property
    def removes_documents(self) -> bool:
        return self.options.dedup or self.benchmarks is not None

    @property
    def fingerprint(self) -> str:
        return digest(self.options.dedup, self.benchmarks and self.benchmarks.fingerprint)

    @property
    def warnings(self) -> list[str]:
        return self.benchmarks.warnings if self.benchmarks else []

    def start(self, corpus: SplitCorpus, groups: tuple[str, ...] | None, work: Path) -> "Filtering":
        """Prepare to filter these groups, or all. To remove duplicates, that reads the corpus once."""
        duplicates = Duplicates.open(corpus, groups, work)
        stages, parts = list[Stage](), corpus.parts
        if not self.options.dedup:
            stages.append(duplicates.hash_documents)
        elif corpus.can_be_reread:
            stages.append(duplicates.dropping_stage())
        else:
            parts = [duplicates.stream_without_duplicates()]
        if self.benchmarks:
            stages.append(DropContaminated(self.benchmarks, groups))
        return Filtering(parts, stages, None if self.options.dedup else duplicates)


@dataclass(frozen=True)
class Filtering:
    """What the filters ask of a pass: the parts to read, the stages to run first, and a wrapper for its sink."""

    parts: Sequence[Readable]
    stages: list[Stage]
    kept_duplicates: Duplicates | None  # where they are only counted

    def sink(self, own: Sink[Any, Value]) -> Sink[Any, Value]:
        return WriteHashes(self.kept_duplicates.files, own) if self.kept_duplicates else own

    def count_duplicates(self, report: Report) -> int:
        """Return how many documents repeat an earlier one, once the pass has given its report."""
        return self.kept_duplicates.count() if self.kept_duplicates else report.tally.removed.get(DUPLICATE, 0)
