"""`tok choose`."""

import shlex
from pathlib import Path

import tok
from tok.cli.command import Output, command
from tok.cli.help import Flag
from tok.cli.output import as_json
from tok.display.blocks import Lines
from tok.display.text import paragraphs
from tok.requests.training import ChooseRequest


@command(ChooseRequest, Flag("--report", metavar="FILE", help="Also write an .html report.", heading="Output"))
def choose(request: ChooseRequest, report: str | None, json: bool) -> Output:
    """Train candidates, and save the cheapest that meets the requirements.

    \b
      tok choose sample --model-params 124M
      tok choose data/ --model-params 1.3B --mix web=70 --mix code=30 --preset chatml-tools -o chosen/
      tok choose data/ --model-params 1.3B --runtime transformers -t mine --report choice.html
    """
    from tok.api.choose import run
    from tok.api.names import Destination
    from tok.base.files import write_file
    from tok.charts.report import report_path
    from tok.display.choice import describe

    destination = Destination(request.saving, request.corpus.description[0], "-chosen")
    path = None if report is None else report_path(report, [".html"], force=request.saving.force)
    result = run(request)
    folder = destination.write(result.tokenizer.files())
    if path:
        from tok.charts.choice_report import as_html

        write_file(path, as_html(result))
    if json:
        public = {name: value for name, value in vars(result).items() if not name.startswith("_")}
        return as_json({"path": folder, **public})
    saved = f"Saved {result.choice}, with a vocabulary of {result.chosen.vocab_size:,}, to {folder}"
    return paragraphs(*describe(result), saved, _conversions(result, folder))


def _conversions(result: "tok.Choice", folder: Path) -> Lines:
    commands = [
        shlex.join(["tok", "convert", str(folder), "--to", target, "-o", f"{runtime}-{folder.name}"])
        for runtime, target in result.runtimes.items()
        if runtime != "transformers"  # which reads the folder as it is
    ]
    return Lines(commands, "For the other runtimes:")
