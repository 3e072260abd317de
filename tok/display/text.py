"""Blocks as plain text, which suits a pipe and holds no control character that a terminal would obey."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tok.base.messages import Wording
from tok.display.blocks import Block, Blocks, Lines, Table

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def paragraphs(*blocks: Block | None) -> str:
    return "\n\n".join(safe(_text_of(block)) for block in blocks if block)


def safe(text: str) -> str:
    """Escape control characters and lone surrogates."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def one_line(text: str, most: int) -> str:
    """Return a message in Python's words, on one line of at most so many characters."""
    line = cell(Wording(text).in_python_words)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return safe(str(value)).replace("\n", "\\n")


def in_python_words(blocks: Blocks) -> list[Block]:
    """Return the blocks with the options in their messages named as keywords, and not as flags."""

    def reworded(value: Any) -> Any:
        if isinstance(value, Wording):
            return value.in_python_words
        if isinstance(value, Table | Lines):
            return replace(value, **{name: reworded(part) for name, part in vars(value).items()})
        return list(map(reworded, value)) if isinstance(value, list | tuple) else value

    return [reworded(block) for block in blocks if block]


def _text_of(block: Block) -> str:
    if isinstance(block, Table):
        return "\n".join(filter(None, [block.title, "\n".join(_table_lines(block)), block.note]))
    if isinstance(block, Lines):
        return "\n  ".join([block.title, *block.lines]) if block.title else "\n".join(block.lines)
    return block


def _table_lines(table: Table) -> Iterable[str]:
    lines = [list(map(cell, row)) for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, text: str) -> str:
        padding = " " * (widths[index] - _width(text))
        return text + padding if index < table.text_columns else padding + text

    return ("  ".join(padded(*each) for each in enumerate(line)).rstrip() for line in lines)


def _width(text: str) -> int:
    """Count the columns that a text takes in a terminal: two for a wide character, and none for a combining mark."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)
