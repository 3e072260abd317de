"""`tok vocab`."""

from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.vocabulary import VocabRequest


@command(VocabRequest)
def vocab(request: VocabRequest, json: bool) -> Output:
    """List or search a tokenizer's tokens.

    \b
      tok vocab gpt2 --search tion
      tok vocab gpt2 --corpus data/ --show unused --kind word
    """
    from tok.api.vocab import run
    from tok.display.vocabulary import describe

    result = run(request)
    return as_json(result) if json else paragraphs(*describe(result))
