"""Shows the `Chunks` of a text."""

from tok.base.units import counted
from tok.display.blocks import Blocks, Table
from tok.tokenizer.chunks import Chunks

_END_CHARACTERS = 30


def describe(chunks: Chunks) -> Blocks:
    rows = [
        (str(index), _both_ends(chunk.text), f"{chunk.chars[0]}:{chunk.chars[1]}", chunk.tokens)
        for index, chunk in enumerate(chunks)
    ]
    yield Table(("", "text", "chars", "tokens"), rows, text_columns=2, note=counted(len(chunks), "chunk"))


def _both_ends(text: str) -> str:
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    return f"{text[:_END_CHARACTERS]} … {text[-_END_CHARACTERS:]}"
