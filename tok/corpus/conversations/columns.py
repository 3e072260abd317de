"""The columns that can be part of a conversation, and a row's cells under those names."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from tok.corpus.columns import matching_column
from tok.corpus.conversations.cells import is_blank, json_row, parsed

# Where a row has several columns of one kind, the first wins.
TURNS = ("messages", "conversations", "conversation")
PROMPTS = ("instruction", "prompt", "question", "query", "input")
DETAILS = ("question", "input", "context")  # which follow the prompt in the user's message
ANSWERS = ("completion", "output", "response", "answer")
CHOSEN = ("chosen", "chosen_messages", "chosen_response", "preferred_output", "response_j")
REJECTED = ("rejected", "rejected_messages", "rejected_response", "non_preferred_output", "response_k")
SYSTEM = ("system", "system_prompt")
TOOLS = ("tools", "functions")
LABELS = ("label", "kto_tag")
MEDIA = ("image", "images", "audio", "audios", "video", "videos")
CHOICES = ("choices", "options")
_OTHERS = ("history", "chat_template_kwargs", "documents", "weight")
_COLUMNS = {*TURNS, *PROMPTS, *DETAILS, *ANSWERS, *CHOSEN, *REJECTED}
_COLUMNS |= {*SYSTEM, *TOOLS, *LABELS, *MEDIA, *CHOICES, *_OTHERS}


@lru_cache(256)
def known_columns(names: tuple[str, ...]) -> dict[str, str]:
    """Return each column that can be part of a conversation, under Tok's name for it."""
    return {known: name for known in sorted(_COLUMNS) if (name := matching_column(names, known)) is not None}


class Row:
    """A row's cells by Tok's names for them. It keeps track of those that were used."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._record = record
        self._names = known_columns(tuple(record))
        self._cells = json_row({known: record[name] for known, name in self._names.items()})
        self._used: set[str] = set()
        if self.first(CHOSEN):
            nested = parsed(self["input"])
            if isinstance(nested, dict) and "messages" in nested:  # OpenAI's preference rows
                self._cells |= {**nested, "input": None}

    def __getitem__(self, column: str | None) -> Any:
        return self._cells.get(column or "")

    def first(self, columns: Sequence[str]) -> str | None:
        """Return the first of these columns whose cell is not blank."""
        for column in columns:
            if column in self._cells and not is_blank(self._cells[column]):
                return column
        return None

    def first_text(self, columns: Sequence[str]) -> str | None:
        """Return the first of these columns that has text, which may be `[]`; or else the first with an empty cell."""
        present = [column for column in columns if self._cells.get(column) is not None]
        filled = [column for column in present if self[column] != ""]
        return next(iter(filled or present), None)

    def use(self, column: str | None) -> Any:
        """Return a cell, and count its column as used."""
        self._used.add(column or "")
        return self[column]

    def unused(self) -> list[str]:
        """Return the columns that hold something and were not used, as the row names them."""
        used = {name for known, name in self._names.items() if known in self._used}
        cells = json_row({name: cell for name, cell in self._record.items() if name not in used})
        cells |= {name: self[known] for known, name in self._names.items() if name not in used}
        return [str(name) for name, cell in cells.items() if not is_blank(cell)]
