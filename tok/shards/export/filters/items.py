"""The items of a benchmark, and the texts that are looked for on behalf of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from tok.corpus.readers.records import BETWEEN_CELLS
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document
from tok.shards.export.filters.licences import without_licences

_SEVERAL_WORDS = re.compile(rb"\S\s+\S|[\x80-\xff]{6}")  # unlike an id or the name of a subject
_ANSWER_KEY = re.compile(rb"[A-J]")
_MOST_BYTES_PER_WORD = 40


@dataclass(frozen=True)
class Item:
    """A row of a table, or a line of a text file."""

    place: Place
    texts: list[bytes]  # one for each cell

    def question_with_choices(self, words: int) -> list[bytes]:
        """Return the ways in which a short question may be printed with its choices, or none if this is no such item.

        The question is the first text of several words, and the choices follow it at once, or after one other column.
        """
        first = next((at for at, text in enumerate(self.texts) if _SEVERAL_WORDS.search(text)), len(self.texts))
        if len(self.texts) - first < 3 or len(self.texts[first].split()) >= words:
            return []
        question, *others = self.texts[first:]
        if _ANSWER_KEY.fullmatch(others[-1]):
            others.pop()
        printed = []
        for choices in filter(None, (others, others[1:])):
            lettered = [
                letter.encode() + b" " + choice for letter, choice in zip(ascii_uppercase, choices, strict=False)
            ]
            printed += [b" ".join([question, *choices]), b" ".join([question, *lettered])]
        return [text[: words * _MOST_BYTES_PER_WORD].decode(errors="ignore").encode() for text in printed]


def items_in(document: Document) -> Iterator[Item]:
    """Yield a row as one item. A text file may have an item on each line, or one that runs over many."""
    place = document.place
    if place.unit or len(document.data.splitlines()) == 1:
        yield Item(place, [without_licences(cell) for cell in document.data.split(BETWEEN_CELLS.encode())])
        return
    text = without_licences(document.data)
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            yield Item(place._replace(unit="line", number=number), [line])
    yield Item(place, [text])
