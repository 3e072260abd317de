"""Shows a `Health`, the result of `check`."""

from itertools import pairwise
from math import ceil, log1p
from typing import TYPE_CHECKING

from tok.analysis.check.findings import Distances, Health
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.units import counted
from tok.display.blocks import Blocks, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


_BINS_PER_ROW = 5
_LONGEST_BAR = 30


def headline(health: Health) -> str:
    severities = [finding.severity for finding in health.findings]
    errors, warnings = (counted(severities.count(severity), severity) for severity in ("error", "warning"))
    return f"{health.tokenizer} has {errors} and {warnings}"


def describe(health: Health) -> Blocks:
    yield f"{health.tokenizer}: {health.kind}, {health.vocab_size:,} tokens"
    rows: list[tuple[str, str, str | None]] = []
    for finding in health.findings:
        rows.append((finding.severity, finding.code, finding.message))
        if finding.advice:
            rows.append(("", "", finding.advice))
    yield Table(("severity", "code", "finding"), rows, text_columns=3, keeps_every_row=True)
    if health.distances:
        yield _histogram(health.distances)


def charts(health: Health) -> dict[str, "Figure"]:
    from tok.charts.check_chart import distances
    from tok.charts.palette import slot_colour

    if not health.distances:
        raise TokError(f"The chart of a check shows a model's embeddings, so it needs {opt('model')}.")
    return {"Under-trained tokens": distances(health.distances, slot_colour(0))}


def _histogram(distances: Distances) -> Table:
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
    return Table(("distance", "log scale", "flagged", "tokens"), rows, text_columns=3, keeps_every_row=True)
