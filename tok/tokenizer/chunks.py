"""What `Tokenizer.chunks` returns."""

from dataclasses import dataclass

from tok.base.displayed import DisplayedList


@dataclass(frozen=True)
class Chunk:
    """A piece of a text, with its half-open span in that text, and its number of tokens when it is encoded alone."""

    text: str
    chars: tuple[int, int]
    tokens: int


class Chunks(DisplayedList[Chunk]):
    """A list of chunks, which a notebook shows as a table."""
