"""`tok inspect` and `tok verify`."""

from tok.cli.command import Failure, Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.shards import InspectRequest, VerifyRequest


@command(VerifyRequest)
def verify(request: VerifyRequest, json: bool) -> Output:
    """Check an export against its manifest.

    \b
      tok verify out/
    """
    from tok.api.verify import run
    from tok.display.verification import describe

    result = run(request)
    if not result.ok:
        raise Failure(paragraphs(*describe(result)), as_json(result) if json else b"")
    return as_json(result) if json else paragraphs(*describe(result))


@command(InspectRequest)
def inspect(request: InspectRequest, json: bool) -> Output:
    """Describe and decode shards, Tok's or anyone's.

    \b
      tok inspect out/ --doc 0
      tok inspect out/ --find "All rights reserved"
      tok inspect train.bin --dtype uint16 -t gpt2
    """
    from tok.api.inspect import run
    from tok.display.inspection import describe

    result = run(request)
    return as_json(result) if json else paragraphs(*describe(result))
