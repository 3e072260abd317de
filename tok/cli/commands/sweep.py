"""`tok sweep`."""

from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.measuring import SweepRequest


@command(SweepRequest)
def sweep(request: SweepRequest, json: bool) -> Output:
    """Measure a BPE at every smaller vocabulary size, or compare methods at a few.

    \b
      tok sweep data/ -t mine --on val --model-params 300M --width 1024
      tok sweep data/ -t gpt2 --sizes 1024,4096,16384
      tok sweep data/ --method bpe --method unigram --on val
      tok sweep data/ -t gpt2 --sizes 8192 --bound
    """
    from tok.api.sweep import run
    from tok.display.sweep import describe

    result = run(request)
    return as_json(result) if json else paragraphs(*describe(result))
