"""`tok vocab`."""

import sys
from dataclasses import replace

from tok.base.messages import Wording, opt
from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
from tok.requests.vocabulary import VocabRequest

_ROWS_IN_A_TERMINAL = 100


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
    if json:
        return as_json(result)
    if len(result.tokens) <= _ROWS_IN_A_TERMINAL or not sys.stdout.isatty():
        return paragraphs(*describe(result))
    start = replace(result, tokens=result.tokens[:_ROWS_IN_A_TERMINAL])
    note = Wording(
        f"These are the first {_ROWS_IN_A_TERMINAL} of {len(result.tokens):,} tokens. "
        f"Narrow the list with {opt('search')} or {opt('kind')}, or add `| less` to see all of it."
    )
    return paragraphs(*describe(start), note)
