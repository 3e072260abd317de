"""Results as plain text, which suits a pipe and holds no control character that a terminal would obey."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tok.base import progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def as_json(value: object) -> bytes:
    from tok.base.files import to_json

    progress.result(value)
    return to_json(value)


def safe(text: str) -> str:
    """Escape control characters and lone surrogates."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> str:
    """Lay out a table. The first `text_columns` are aligned to the left, and the numbers after them to the right."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - _width(cell))
        return cell + padding if index < text_columns else padding + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(safe(text) for text in texts if text)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return safe(str(value)).replace("\n", "\\n")


def _width(text: str) -> int:
    """Count the columns that a text takes in a terminal: two for a wide character, and none for a combining mark."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)
