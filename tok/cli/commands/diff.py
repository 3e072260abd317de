"""`tok diff`."""

from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.measuring import DiffRequest


@command(DiffRequest)
def diff(request: DiffRequest, json: bool) -> Output:
    """Say whether two tokenizers give the same ids, and why not.

    \b
      tok diff mine converted/
      tok diff old=runs/1/ new=runs/2/ data/
    """
    from tok.api.diff import run
    from tok.display.diff import describe

    result = run(request)
    return as_json(result) if json else paragraphs(*describe(result))
