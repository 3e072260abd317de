"""`tok vocab`."""

from tok.cli.command import Output, command
from tok.cli.output import as_json, table
from tok.requests.vocabulary import VocabRequest


@command(VocabRequest)
def vocab(request: VocabRequest, json: bool) -> Output:
    """List or search a tokenizer's tokens.

    \b
      tok vocab gpt2 --search tion
      tok vocab gpt2 --corpus data/ --show unused --kind word
    """
    from tok.api.vocab import run

    result = run(request)
    if json:
        return as_json(result)
    if not result.tokens:
        return "No token matches."
    columns = ["token", "kind", "script", "bytes"]
    if any("uses" in token for token in result.tokens):
        columns.append("uses")
    rows = ([str(token["id"]), *map(token.get, columns)] for token in result.tokens)
    return table(["id", *columns], rows, text_columns=4)
