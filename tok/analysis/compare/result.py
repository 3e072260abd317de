"""The result of `tok compare`. Its fields are the keys of `tok compare --json`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tok.analysis.count.lengths import Fit, Lengths
from tok.analysis.measure.metrics import Interval
from tok.base.displayed import Plotted
from tok.base.encoding_path import EncodingPath
from tok.base.units import signed_percent
from tok.corpus.split.rules import AnySplit
from tok.pipeline.diagnostics import Diagnostics

if TYPE_CHECKING:
    import pandas

_TABLE_COLUMNS = (
    *("tokenizer", "vocab_size", "documents", "bytes", "tokens", "bytes_per_token", "weighted_bytes_per_token"),
    *("difference", "chars_per_token"),
    *("fertility", "lossless", "lossless_share", "unknown_rate", "renyi_efficiency", "utilisation", "rare_share"),
    *("fragment_rate", "gini", "trained_on_corpus", "sha256"),
)


@dataclass
class GroupFigures:
    documents: int
    bytes: int
    tokens: int
    bytes_per_token: float
    chars_per_token: float
    fertility: float
    fertility_meaningful: bool
    premium: float | None = None
    premium_interval: Interval | None = None


@dataclass
class TextChange:
    place: str
    original: str
    decoded: str


@dataclass
class Figures:
    """The figures of one tokenizer on the corpus."""

    tokenizer: str
    sha256: str
    vocab_size: int
    documents: int
    bytes: int
    tokens: int
    bytes_per_token: float
    chars_per_token: float
    fertility: float
    fertility_meaningful: bool
    lossless: bool
    loses_text: bool  # False for a tokenizer that only normalises
    lossless_share: float
    first_change: TextChange | None
    unknown_rate: float
    renyi_efficiency: float
    utilisation: float
    rare_share: float | None  # None where the text is too short to tell
    fragment_rate: float
    trained_on_corpus: bool
    groups: dict[str, GroupFigures]
    token_lengths: list[float]  # share of tokens of 1, 2, … bytes; the last holds all longer ones
    rank_frequency: list[tuple[int, float]]
    difference: float = 0.0  # in tokens, relative to the baseline
    difference_interval: Interval | None = None
    gini: float | None = None
    gini_interval: Interval | None = None
    overlap: dict[str, float] = field(default_factory=dict)
    weighted_bytes_per_token: float | None = None  # on held-out text of several groups; `difference` is weighted too
    ties_with: list[str] = field(default_factory=list)  # those from which it differs by no more than chance
    may_have_seen_text: bool = False
    tokens_for_rare_share: int = 0
    encoding_path: EncodingPath | None = None
    lengths: Lengths | None = None  # of documents. A result may have been stored without them
    fit: Fit | None = None

    @property
    def fair_bytes_per_token(self) -> float:
        """The bytes per token that tokenizers are ranked by. Groups are weighted where the split calls for it."""
        return self.weighted_bytes_per_token or self.bytes_per_token

    @property
    def fidelity(self) -> str:
        if self.lossless:
            return "lossless"
        return "loses text" if self.loses_text else "normalises"

    @property
    def caveat(self) -> str:
        return " (loses text)" if self.loses_text else ""

    @property
    def label(self) -> str:
        return self.tokenizer + self.caveat

    def difference_text(self, baseline: str) -> str:
        if self.tokenizer == baseline:
            return "baseline"
        text = signed_percent(self.difference)
        if self.difference_interval:
            low, high = self.difference_interval
            text += f" ({signed_percent(low)} to {signed_percent(high)})"
        return f"a tie: {text}" if baseline in self.ties_with else text


@dataclass
class DifferingDocument:
    tokenizer: str
    against: str
    group: str
    part: int
    position: int
    bytes: int
    tokens: int
    tokens_against: int


@dataclass(repr=False)
class Comparison(Plotted):
    results: list[Figures]
    verdict: str
    baseline: str
    on: str
    split: AnySplit | None
    seed: int
    parallel: str | None
    token_budget: int
    corpus: dict[str, Any]
    skipped: Diagnostics
    differing: list[DifferingDocument]
    warnings: list[str]
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def best(self) -> Figures:
        return min(self.results, key=lambda result: (result.loses_text, -result.fair_bytes_per_token))

    def to_frame(self, *, by_group: bool = False) -> "pandas.DataFrame":
        """Return a row for each tokenizer, or for each tokenizer and group."""
        import pandas

        if by_group:
            rows = [
                {"tokenizer": result.tokenizer, "group": name, **vars(figures)}
                for result in self.results
                for name, figures in result.groups.items()
            ]
        else:
            columns = (*_TABLE_COLUMNS, "difference_interval", "gini_interval")
            rows = [{column: getattr(result, column) for column in columns} for result in self.results]
        for row in rows:
            for name in [name for name in row if name.endswith("_interval")]:
                low, high = row.pop(name) or (None, None)
                row[name.replace("interval", "low")] = low
                row[name.replace("interval", "high")] = high
        return pandas.DataFrame(rows).dropna(axis="columns", how="all")
