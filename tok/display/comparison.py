"""Shows a `Comparison`."""

from typing import TYPE_CHECKING

from tok.analysis.compare.result import Comparison
from tok.base import encoding_path
from tok.display.blocks import Blocks, Table
from tok.display.count import lengths_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def headline(comparison: Comparison) -> str:
    return comparison.verdict


def describe(comparison: Comparison) -> Blocks:
    results = comparison.results
    yield comparison.verdict
    yield _overall(comparison)
    yield _by_group(comparison)
    if results[0].fit:
        yield lengths_table(results)
    yield encoding_path.describe((each.tokenizer, each.encoding_path) for each in results)


def charts(comparison: Comparison) -> dict[str, "Figure"]:
    from tok.charts.comparison_charts import figures
    from tok.charts.palette import Palette

    return figures(comparison, Palette())


def _overall(comparison: Comparison) -> Table:
    header = "tokenizer", "round trip", "vocabulary", "tokens", "bytes per token", "tokens against the baseline"
    rows = []
    for each in comparison.results:
        difference = each.difference_text(comparison.baseline)
        rows.append(
            (each.tokenizer, each.fidelity, each.vocab_size, each.tokens, each.fair_bytes_per_token, difference)
        )
    return Table(header, rows, text_columns=2)


def _by_group(comparison: Comparison) -> Table | None:
    results = comparison.results
    groups = results[0].groups
    if len(groups) < 2:
        return None
    rows: list[tuple[object, ...]]
    if comparison.parallel is None:
        title = "bytes per token"
        rows = [(group, *(each.groups[group].bytes_per_token for each in results)) for group in groups]
    else:
        title = f"tokens ÷ those of {comparison.parallel}"
        rows = [(group, *(each.groups[group].premium for each in results)) for group in groups]
        rows.append(("(Gini)", *(each.gini for each in results)))
    return Table((title, *(each.tokenizer for each in results)), rows)
