"""`tok check`."""

from itertools import pairwise
from math import ceil, log1p
from typing import TYPE_CHECKING

from tok.base.messages import flag
from tok.cli.command import Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.vocabulary import CheckRequest

if TYPE_CHECKING:
    from tok.analysis.check.findings import Distances

_BINS_PER_ROW = 5
_LONGEST_BAR = 30


@command(CheckRequest)
def check(request: CheckRequest, json: bool) -> Output:
    """Report what could go wrong with a tokenizer.

    \b
      tok check mine --corpus data/
      tok check gpt2 --model distilbert/distilgpt2
    """
    from tok.api.check import run

    health = run(request)
    if json:
        return as_json(health)
    rows: list[tuple[str, str, str | None]] = []
    for finding in health.findings:
        rows.append((finding.severity, finding.code, finding.message))
        if finding.advice:
            rows.append(("", "", finding.advice))
    return paragraphs(
        f"{health.tokenizer}: {health.kind}, {health.vocab_size:,} tokens",
        table(("severity", "code", "finding"), rows, text_columns=3),
        _histogram(health.distances) if health.distances else None,
        f"{flag('json')} lists every id of a finding." if request.corpus or health.distances else None,
    )


def _histogram(distances: "Distances") -> str:
    """Show how the embeddings' distances are spread, and which of them are flagged as under-trained."""
    threshold = distances.threshold
    scale = _LONGEST_BAR / log1p(sum(distances.counts))
    rows = []
    for start, end in pairwise(range(0, len(distances.edges), _BINS_PER_ROW)):
        low, high = distances.edges[start], distances.edges[end]
        tokens = sum(distances.counts[start:end])
        if low >= threshold:
            flagged = ""
        elif high <= threshold:
            flagged = "all"
        else:
            flagged = f"below {threshold:.3f}"
        rows.append((f"{low:.3f} to {high:.3f}", "#" * ceil(scale * log1p(tokens)), flagged, tokens))
    return table(("distance", "log scale", "flagged", "tokens"), rows, text_columns=3)
