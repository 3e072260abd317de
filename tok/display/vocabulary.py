"""Shows a `Vocabulary`."""

from tok.analysis.vocab.listing import Vocabulary
from tok.display.blocks import Blocks, Table


def headline(result: Vocabulary) -> str:
    return f"{len(result.tokens):,} of the {result.vocab_size:,} tokens of {result.tokenizer}"


def describe(result: Vocabulary) -> Blocks:
    if not result.tokens:
        yield "No token matches."
        return
    columns = ["token", "kind", "script", "bytes"]
    if any("uses" in token for token in result.tokens):
        columns.append("uses")
    rows = [[str(token["id"]), *map(token.get, columns)] for token in result.tokens]
    yield Table(["id", *columns], rows, text_columns=4)
