"""Shows a `Count`."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tok.analysis.count.lengths import length_rows
from tok.analysis.count.result import Count
from tok.base.paths import sample_folders
from tok.base.units import counted
from tok.display.blocks import Blocks, Lines, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


_BAR_WIDTH = 30
_UNREAD_SHOWN = 50


def headline(result: Count) -> str:
    totals = ", ".join(f"{counted(each.tokens, 'token')} with {each.tokenizer}" for each in result.results)
    return totals if result.is_complete else f"at least {totals}"


def describe(result: Count) -> Blocks:
    first = result.results[0]
    has_many_documents = first.documents > 1
    yield _tokens_table(result)
    if has_many_documents or first.fit:
        yield lengths_table(result.results)
    if has_many_documents:
        yield _histogram(result)
    if not result.is_complete:
        unread = list(map(_relative, result.unread(_UNREAD_SHOWN)))
        yield Lines(unread, "Left out of the total, since they could not be read:")


def charts(result: Count) -> dict[str, "Figure"]:
    from tok.charts.comparison_charts import document_lengths
    from tok.charts.palette import Palette

    return {"Document lengths": document_lengths(result.results, Palette())}


def lengths_table(results: Sequence[Any]) -> Table:
    """Lay out the lengths of the documents, for the results of a count or a comparison."""
    columns = [length_rows(each.lengths, each.fit) for each in results]
    rows = []
    for cells in zip(*columns, strict=True):
        label = cells[0][0].lower()
        rows.append((label, *(value for _, _, value in cells)))
    return Table((counted(results[0].documents, "document"), *(each.tokenizer for each in results)), rows)


def _tokens_table(result: Count) -> Table:
    rows = [(_relative(name), *tokens) for name, tokens in result.rows().items()]
    if len(rows) != 1:
        rows.append(("(total)", *(each.tokens for each in result.results)))
    return Table((result.by, *(each.tokenizer for each in result.results)), rows)


def _histogram(result: Count) -> Table:
    """Count the documents in each range of lengths. The bars are those of the first tokenizer."""
    columns = [{(bin.least, bin.most): bin.documents for bin in each.lengths.histogram} for each in result.results]
    tallest = max(columns[0].values())
    rows = []
    for shortest, longest in sorted(set().union(*columns)):
        documents = [column.get((shortest, longest), 0) for column in columns]
        bar = "█" * math.ceil(documents[0] * _BAR_WIDTH / tallest)
        span = f"{shortest:,} to {longest:,}" if shortest < longest else f"{shortest:,}"
        rows.append((span, bar, *documents))
    header = ("documents by tokens", "", *(each.tokenizer for each in result.results))
    return Table(header, rows, text_columns=2, keeps_every_row=True)


def _relative(line: str) -> str:
    """Shorten a line that starts with a path: a sample's folder becomes its name, and the current one is left out."""
    for name, folder in sample_folders().items():
        if line.startswith(prefix := f"{folder}{os.sep}"):
            return f"{name}{os.sep}{line.removeprefix(prefix)}"
    return line.removeprefix(f"{Path.cwd()}{os.sep}")
