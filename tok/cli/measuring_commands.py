"""Commands that measure."""

from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

import tok
from tok.base import encoding_path
from tok.base.units import counted
from tok.cli.flags import Force, Json, Keywords, Report, TokenizerOption, only
from tok.cli.output import as_json, paragraphs, table


def compare(
    corpus: "tok.Corpus",
    options: Keywords,
    tokenizers: Annotated[list[str], Option("--tokenizer", "-t", help="Once for each tokenizer.")],
    baseline: Annotated[str | None, Option(help="Differences are from this tokenizer. [default: the first]")] = None,
    report: Report = None,
    force: Force = False,
    json: Json = False,
) -> str | bytes:
    """Measure tokenizers on a corpus.

    \b
      tok compare data/ -t mine -t gpt2 -t gpt-4o --on val --report report.html
      tok compare flores200_dataset/ -t gpt-4 --parallel eng_Latn
    """
    if report is not None:
        from tok.charts.report import report_path, write_report

        path = report_path(report, force=force)
    result = tok.compare(corpus, tokenizers, baseline=baseline, **options)
    if report is not None:
        write_report(result, path)
    paths = encoding_path.describe((each.tokenizer, each.encoding_path) for each in result.results)
    if json:
        return as_json(result)
    lengths = lengths_table(result.results) if options["seq_len"] else None
    return paragraphs(_overall(result), _by_group(result), lengths, paths, result.verdict)


def lengths_table(results: Sequence[Any]) -> str:
    """For the results of a count or a comparison."""
    from tok.analysis.count.lengths import length_rows

    columns = (length_rows(each.lengths, each.fit) for each in results)
    rows = [(row[0][0].lower(), *(value for _, _, value in row)) for row in zip(*columns, strict=True)]
    return table((counted(results[0].documents, "document"), *(each.tokenizer for each in results)), rows)


def _overall(comparison: "tok.Comparison") -> str:
    header, rows = (
        ("tokenizer", "round trip", "vocabulary", "tokens", "bytes per token", "tokens against the baseline"),
        [],
    )
    for each in comparison.results:
        difference = each.difference_text(comparison.baseline)
        rows.append(
            (each.tokenizer, each.fidelity, each.vocab_size, each.tokens, each.fair_bytes_per_token, difference)
        )
    return table(header, rows, text_columns=2)


def _by_group(comparison: "tok.Comparison") -> str | None:
    results, groups = comparison.results, comparison.results[0].groups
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
    return table((title, *(each.tokenizer for each in results)), rows)


def sweep(corpus: "tok.Corpus", options: Keywords, tokenizer: TokenizerOption, json: Json = False) -> str | bytes:
    """Measure a BPE at every smaller vocabulary size, in one pass.

    \b
      tok sweep data/ -t mine --on val --model-params 300M --width 1024
      tok sweep data/ -t gpt2 --sizes 1024,4096,16384
    """
    result = tok.sweep(corpus, only(tokenizer), **options)
    if json:
        return as_json(result)
    columns = 4 if options["with_train"] else 3
    rows = [
        (row.vocab_size, row.tokens, row.fair_bytes_per_token, row.train_bytes_per_token)[:columns]
        for row in result.sizes
    ]
    curve = table(("vocabulary", "tokens", "bytes per token", "on training text")[:columns], rows, text_columns=0)
    if result.sizes[0].weighted_bytes_per_token:
        from tok.analysis.measure.metrics import WEIGHED

        curve += f"\nBytes per token are of held-out text, {WEIGHED}."
    curve = paragraphs(curve, encoding_path.describe([(result.tokenizer, result.encoding_path)]))
    if not (advice := result.advice) or advice.withheld:
        return paragraphs(curve, advice.withheld if advice else None)
    lines = [
        f"Recommended: {advice.recommended:,}, the smallest size whose training compute is within 1% of the lowest (at "
        f"{advice.cheapest:,}).",
        f"Embedding parameters: {advice.embedding_parameters_tied:,} tied, twice that untied.",
        f"A published scaling law for English (Tao et al. 2024) suggests {advice.published_estimate:,}.",
    ]
    if advice.rare_share is not None:
        lines.append(
            f"Rare tokens, which training would see under 100 times: {advice.rare_share:.1%} of the vocabulary."
        )
    return paragraphs(curve, "\n".join(lines), "\n".join(advice.limits))
