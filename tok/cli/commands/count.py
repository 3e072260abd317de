"""`tok count`."""

from tok.cli.command import Failure, Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.measuring import CountRequest


@command(CountRequest)
def count(request: CountRequest, json: bool) -> Output:
    """Count tokens, and see whether documents fit.

    \b
      tok count . -t gpt-4o
      git diff | tok count - -t gpt-4o --limit 8k
      tok count data.jsonl -t mine --by group --seq-len 2048
    """
    from tok.api.count import run
    from tok.display.count import describe

    result = run(request)
    output = as_json(result) if json else paragraphs(*describe(result))
    if result.limit is not None and (excess := result.excess(result.limit)):
        raise Failure(excess, output)
    return output
