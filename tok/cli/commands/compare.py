"""`tok compare`."""

import tok
from tok.base import encoding_path
from tok.cli.command import Output, command
from tok.cli.commands.count import lengths_table
from tok.cli.help import Flag
from tok.cli.output import as_json, paragraphs, table
from tok.requests.measuring import CompareRequest


@command(
    CompareRequest,
    Flag("--report", metavar="FILE", help="Also write a .html, .csv or .json report.", heading="Output"),
    Flag("--force", is_flag=True, help="Replace an earlier result of Tok's.", heading="Output"),
)
def compare(request: CompareRequest, report: str | None, force: bool, json: bool) -> Output:
    """Measure tokenizers on a corpus.

    \b
      tok compare data/ -t mine -t gpt2 -t gpt-4o --on val --report report.html
      tok compare flores200_dataset/ -t gpt-4 --parallel eng_Latn
    """
    from tok.api.compare import run

    if report is None:
        result = run(request)
    else:
        from tok.charts.report import report_path, write_report

        path = report_path(report, force=force)  # a bad path is refused before the work
        result = run(request)
        write_report(result, path)
    if json:
        return as_json(result)
    lengths = lengths_table(result.results) if request.options.seq_len else None
    paths = encoding_path.describe((each.tokenizer, each.encoding_path) for each in result.results)
    return paragraphs(_overall(result), _by_group(result), lengths, paths, result.verdict)


def _overall(comparison: "tok.Comparison") -> str:
    header = "tokenizer", "round trip", "vocabulary", "tokens", "bytes per token", "tokens against the baseline"
    rows = []
    for each in comparison.results:
        difference = each.difference_text(comparison.baseline)
        rows.append(
            (each.tokenizer, each.fidelity, each.vocab_size, each.tokens, each.fair_bytes_per_token, difference)
        )
    return table(header, rows, text_columns=2)


def _by_group(comparison: "tok.Comparison") -> str | None:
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
    return table((title, *(each.tokenizer for each in results)), rows)
