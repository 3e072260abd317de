"""Commands that look into a vocabulary."""

from itertools import pairwise
from math import ceil, log1p
from typing import TYPE_CHECKING, Annotated

from typer import Option

import tok
from tok.base.messages import flag
from tok.cli.flags import Json, Keywords, TokenizerArgument
from tok.cli.output import as_json, paragraphs, table

if TYPE_CHECKING:
    from tok.analysis.check.findings import Distances

_Beside = Annotated[
    str | None, Option(metavar="TOKENIZER", help=f"A second tokenizer, for {flag('show')} shared and the like.")
]
_BINS_A_ROW, _LONGEST_BAR = 5, 30


def vocab(
    tokenizer: TokenizerArgument,
    options: Keywords,
    corpus: "tok.Corpus | None" = None,
    beside: _Beside = None,
    json: Json = False,
) -> str | bytes:
    """List or search a tokenizer's tokens.

    \b
      tok vocab gpt2 --search tion
      tok vocab gpt2 --corpus data/ --show unused --kind word
    """
    found = tok.vocab(tokenizer, corpus, beside=beside, **options)
    if json:
        return as_json(found)
    columns = [
        "id",
        "token",
        "kind",
        "script",
        "bytes",
        *(["uses"] if any("uses" in row for row in found.tokens) else []),
    ]
    rows = ([str(row["id"]), *map(row.get, columns[1:])] for row in found.tokens)
    return table(columns, rows, text_columns=4) if found.tokens else "No token matches."


def check(
    tokenizer: TokenizerArgument, options: Keywords, corpus: "tok.Corpus | None" = None, json: Json = False
) -> str | bytes:
    """Report what could go wrong with a tokenizer.

    \b
      tok check mine --corpus data/
      tok check gpt2 --model distilbert/distilgpt2
    """
    health = tok.check(tokenizer, corpus, **options)
    if json:
        return as_json(health)
    rows = []
    for finding in health.findings:
        rows += [(finding.severity, finding.code, finding.message), *[("", "", finding.advice)] * bool(finding.advice)]
    return paragraphs(
        f"{health.tokenizer}: {health.kind}, {health.vocab_size:,} tokens",
        table(("severity", "code", "finding"), rows, text_columns=3),
        _histogram(health.distances) if health.distances else None,
        f"{flag('json')} lists every id of a finding." if corpus or health.distances else None,
    )


def _histogram(distances: "Distances") -> str:
    rows, limit, scale = [], distances.threshold, _LONGEST_BAR / log1p(sum(distances.counts))
    for first, end in pairwise(range(0, len(distances.edges), _BINS_A_ROW)):
        low, high, count = distances.edges[first], distances.edges[end], sum(distances.counts[first:end])
        mark = "" if low >= limit else "all" if high <= limit else f"below {limit:.3f}"
        rows.append((f"{low:.3f} to {high:.3f}", "#" * ceil(scale * log1p(count)), mark, count))
    return table(("distance", "log scale", "flagged", "tokens"), rows, text_columns=3)
