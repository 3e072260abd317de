"""`tok compare`."""

from tok.cli.command import Output, command
from tok.cli.help import Flag
from tok.cli.output import as_json
from tok.display.text import paragraphs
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
    from tok.display.comparison import describe

    if report is None:
        result = run(request)
    else:
        from tok.charts.report import report_path, write_report

        path = report_path(report, force=force)  # a bad path is refused before the work
        result = run(request)
        write_report(result, path)
    return as_json(result) if json else paragraphs(*describe(result))
