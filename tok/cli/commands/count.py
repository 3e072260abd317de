"""`tok count`."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tok
from tok.base.units import counted
from tok.cli.command import Failure, Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.measuring import CountRequest

_BAR_WIDTH = 30
_UNREAD_SHOWN = 50


@command(CountRequest)
def count(request: CountRequest, json: bool) -> Output:
    """Count tokens, and see whether documents fit.

    \b
      tok count . -t gpt-4o
      git diff | tok count - -t gpt-4o --limit 8k
      tok count data.jsonl -t mine --by group --seq-len 2048
    """
    from tok.api.count import run

    result = run(request)
    output = as_json(result) if json else _describe(result)
    if result.limit is not None and (excess := result.excess(result.limit)):
        raise Failure(excess, output)
    return output


def _describe(result: "tok.Count") -> str:
    first = result.results[0]
    has_many_documents = first.documents > 1
    return paragraphs(
        _tokens_table(result),
        lengths_table(result.results) if has_many_documents or first.fit else None,
        _histogram(result) if has_many_documents else None,
        None if result.is_complete else _unread(result),
    )


def lengths_table(results: Sequence[Any]) -> str:
    """Lay out the lengths of the documents, for the results of a count or a comparison."""
    from tok.analysis.count.lengths import length_rows

    columns = [length_rows(each.lengths, each.fit) for each in results]
    rows = []
    for cells in zip(*columns, strict=True):
        label = cells[0][0].lower()
        rows.append((label, *(value for _, _, value in cells)))
    return table((counted(results[0].documents, "document"), *(each.tokenizer for each in results)), rows)


def _tokens_table(result: "tok.Count") -> str:
    rows = [(_relative(name), *tokens) for name, tokens in result.rows().items()]
    if len(rows) != 1:
        rows.append(("(total)", *(each.tokens for each in result.results)))
    return table((result.by, *(each.tokenizer for each in result.results)), rows)


def _histogram(result: "tok.Count") -> str:
    """Count the documents in each range of lengths. The bars are those of the first tokenizer."""
    columns = [{(bin.least, bin.most): bin.documents for bin in each.lengths.histogram} for each in result.results]
    tallest = max(columns[0].values())
    rows = []
    for shortest, longest in sorted(set().union(*columns)):
        documents = [column.get((shortest, longest), 0) for column in columns]
        bar = "█" * math.ceil(documents[0] * _BAR_WIDTH / tallest)
        rows.append((f"{shortest:,} to {longest:,}", *documents, bar.ljust(_BAR_WIDTH)))
    return table(("documents by tokens", *(each.tokenizer for each in result.results), ""), rows)


def _unread(result: "tok.Count") -> str:
    lines = [f"  {_relative(line)}" for line in result.unread(_UNREAD_SHOWN)]
    return "\n".join(["Left out of the total, since they could not be read:", *lines])


def _relative(line: str) -> str:
    """Leave the current folder out of a line that starts with a path."""
    return line.removeprefix(f"{Path.cwd()}{os.sep}")
