"""The result of `tok check`. Its fields are the keys of `tok check --json`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tok.analysis.token_spelling import shown
from tok.base.displayed import Plotted
from tok.base.errors import UnencodableText, listed
from tok.tokenizer.backends.backend import Backend

if TYPE_CHECKING:
    import pandas

SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str  # an error loses or refuses text or has ids that clash, a warning is a pitfall, and info is a fact
    message: str
    ids: list[int] = field(default_factory=list)  # all the tokens that it is about
    advice: str = ""


@dataclass(frozen=True)
class Distances:
    """A histogram of how far a model's embeddings lie from those of tokens that never occur."""

    tensor: str
    threshold: float
    median: float
    edges: list[float]
    counts: list[int]


@dataclass(repr=False)
class Health(Plotted):
    tokenizer: str
    kind: str
    vocab_size: int
    findings: list[Finding]
    distances: Distances | None = None

    @property
    def problems(self) -> list[Finding]:
        """The errors and the warnings, on which `tok check --strict` fails."""
        return [finding for finding in self.findings if finding.severity != "info"]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([vars(finding) for finding in self.findings])


def examples(backend: Backend, ids: Sequence[int]) -> str:
    """Name the first few of these tokens, with their ids."""
    return listed((f"{shown(backend, token_id)} (id {token_id})" for token_id in ids), 5)


def unless_unencodable(code: str, check: Iterable[Finding]) -> list[Finding]:
    """Run a check that yields its findings, or say that it was not made if the tokenizer refuses its texts."""
    try:
        return list(check)
    except UnencodableText:
        return [Finding("not-checked", "info", f"The check `{code}` was left out, since its texts cannot be encoded.")]
