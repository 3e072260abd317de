"""`tok check`."""

from tok.base.errors import listed
from tok.base.messages import flag
from tok.cli.command import Failure, Output, command
from tok.cli.help import Flag
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.vocabulary import CheckRequest


@command(CheckRequest, Flag("--strict", is_flag=True, help="Exit with 1 on an error or a warning.", heading="Output"))
def check(request: CheckRequest, strict: bool, json: bool) -> Output:
    """Report what could go wrong with a tokenizer.

    \b
      tok check mine --corpus data/
      tok check gpt2 --model distilbert/distilgpt2
      tok check tokenizer/ --strict
    """
    from tok.api.check import run
    from tok.display.health import describe

    health = run(request)
    hint = f"{flag('json')} lists every id of a finding." if request.corpus or health.distances else None
    output = as_json(health) if json else paragraphs(*describe(health), hint)
    if strict and health.problems:
        raise Failure(f"{health.tokenizer} fails the check: {listed(each.code for each in health.problems)}.", output)
    return output
