"""Commands for the small questions: how many tokens, and what changed."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

import tok
from tok.base.messages import flag
from tok.cli.command import Failure
from tok.cli.flags import Json, Keywords, TokenizerArgument
from tok.cli.output import as_json, paragraphs, table

_BAR_WIDTH = 30
_UNREAD_SHOWN = 50


def count(
    corpus: "tok.Corpus",
    options: Keywords,
    tokenizers: Annotated[list[str], Option("--tokenizer", "-t", help="Once for each tokenizer.")],
    json: Json = False,
) -> str | bytes:
    """Count tokens, and see whether documents fit.

    \b
      tok count . -t gpt-4o
      git diff | tok count - -t gpt-4o --limit 8k
      tok count data.jsonl -t mine --by group --seq-len 2048
    """
    result = tok.count(corpus, tokenizers, **options)
    output = as_json(result) if json else paragraphs(_by_place(result), *_lengths(result), _unread(result))
    if result.limit is not None and (excess := result.excess(result.limit)):
        raise Failure(excess, output)
    return output


def _by_place(result: "tok.Count") -> str:
    here = f"{Path.cwd()}{os.sep}"
    rows = [(name.removeprefix(here), *tokens) for name, tokens in result.rows().items()]
    total = [("(total)", *(each.tokens for each in result.results))] if len(rows) != 1 else []
    return table((result.by, *(each.tokenizer for each in result.results)), [*rows, *total])


def _unread(result: "tok.Count") -> str | None:
    if result.is_complete:
        return None
    here = f"{Path.cwd()}{os.sep}"
    lines = [f"  {line.removeprefix(here)}" for line in result.unread(_UNREAD_SHOWN)]
    return "\n".join(["Left out of the total, since they could not be read:", *lines])


def _lengths(result: "tok.Count") -> list[str | None]:
    from tok.cli.measuring_commands import lengths_table

    results = result.results
    if results[0].documents < 2:
        return [lengths_table(results) if results[0].fit else None]
    columns = [{(b.least, b.most): b.documents for b in each.lengths.histogram} for each in results]
    tallest, rows = max(columns[0].values()), []
    for least, most in sorted(set().union(*columns)):
        documents = [column.get((least, most), 0) for column in columns]
        bar = "█" * -(-documents[0] * _BAR_WIDTH // tallest)
        rows.append((f"{least:,} to {most:,}", *documents, bar.ljust(_BAR_WIDTH)))
    return [lengths_table(results), table(("documents by tokens", *(each.tokenizer for each in results), ""), rows)]


def diff(
    first: TokenizerArgument,
    second: TokenizerArgument,
    corpus: "tok.Corpus | None",
    options: Keywords,
    json: Json = False,
) -> str | bytes:
    """Say whether two tokenizers give the same ids, and why not.

    \b
      tok diff mine converted/
      tok diff old=runs/1/ new=runs/2/ data/
    """
    from tok.analysis.token_spelling import readable

    result = tok.diff(first, second, corpus, **options)
    if json:
        return as_json(result)
    sections = [result.verdict, "\n".join(result.lines())]
    if example := result.example:
        condition = f", with {flag('allow_special')}" if example.allow_special else ""
        heading = f"For example{condition}: {example.text!r}"
        sections.append("\n  ".join([heading, *example.lines(result.tokenizers)]))
    if tokens := result.tokens:
        rows = [(readable(p.text.encode()), p.occurrences, *p.tokens, f"{p.difference:+,}") for p in result.pieces]
        whole = ("(the whole corpus)", None, *tokens, f"{tokens[1] - tokens[0]:+,}")
        sections.append(table(("piece", "times", *result.tokenizers, "difference"), [*rows, whole]))
    return paragraphs(*sections)
