"""Blocks as a notebook shows them: at most a screen, with the rest folded away. The colours are the notebook's own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from typing import TypeVar

from tok.display.blocks import Block, Blocks, Lines, Table
from tok.display.text import cell, in_python_words, paragraphs, safe

Item = TypeVar("Item")

_SCREEN_LINES = 24
_LINE_CHARACTERS = 120
_MOST_ROWS = 10
_MOST_COLUMNS = 12
_MOST_CHARACTERS = 1000
_ELLIPSIS = "…"
_SHORTENED = "This is shortened. print() shows all of it."


def bundle(blocks: Blocks) -> dict[str, str]:
    """Return the forms among which a notebook picks, by their media types."""
    whole = in_python_words(blocks)
    shortened = list(map(_shortened, whole))
    on_screen, folded = _divided(shortened)
    parts = list(map(_html_of, on_screen))
    if folded:
        parts.append(f"<details><summary>More</summary>{''.join(map(_html_of, folded))}</details>")
    is_whole = shortened == whole
    if not is_whole:
        parts.append(small_print(_SHORTENED))
    hint = None if is_whole and not folded else _SHORTENED
    return {"text/plain": paragraphs(*on_screen, hint), "text/html": framed(parts)}


def framed(parts: Iterable[str]) -> str:
    """Wrap HTML so that it scrolls if it outgrows a screen, and so that text between dollar signs is not set as TeX."""
    style = "max-height:48em;overflow:auto;line-height:1.35"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


def small_print(text: str) -> str:
    return f'<div style="opacity:.7;font-size:.85em">{escape(text)}</div>'


def _shortened(block: Block) -> Block:
    if isinstance(block, Lines):
        lines = [_clipped(line) for line in _ends(block.lines, _MOST_ROWS, _ELLIPSIS)]
        return replace(block, lines=lines)
    if isinstance(block, Table):
        gap: Sequence[object] = [_ELLIPSIS] * len(block.header)
        kept = block.rows if block.keeps_every_row else _ends(block.rows, _MOST_ROWS, gap)
        rows = list(map(_shortened_row, kept))
        return replace(block, header=_ends(block.header, _MOST_COLUMNS, _ELLIPSIS), rows=rows)
    return _clipped(block)


def _shortened_row(row: Sequence[object]) -> list[object]:
    return [_clipped(value) if isinstance(value, str) else value for value in _ends(row, _MOST_COLUMNS, _ELLIPSIS)]


def _ends(items: Sequence[Item], most: int, gap: Item) -> list[Item]:
    """Keep the first and the last items, as pandas does, since a total comes last."""
    if len(items) <= most + 2:
        return list(items)
    return [*items[: most // 2], gap, *items[-most // 2 :]]


def _clipped(text: str) -> str:
    clipped = "".join(text[:_MOST_CHARACTERS].splitlines(keepends=True)[:_MOST_ROWS])
    return text if clipped == text else clipped + _ELLIPSIS


def _divided(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """Return the first blocks, as many as a screen holds, and the others.

    The first block is always among them, and so is the start of the first table.
    """
    for index, block in enumerate(blocks):
        before, after = blocks[:index], blocks[index + 1 :]
        if _fits([*before, block]):
            continue
        if isinstance(block, Table) and not any(isinstance(each, Table) for each in before):
            count = 1
            while _fits([*before, replace(block, rows=block.rows[: count + 1])]):
                count += 1
            if count >= len(block.rows):
                return [*before, block], after
            start = replace(block, rows=block.rows[:count], note=None)
            rest = replace(block, rows=block.rows[count:], title=None)
            return [*before, start], [rest, *after]
        return (before, [block, *after]) if before else ([block], after)
    return blocks, []


def _fits(blocks: list[Block]) -> bool:
    lines = paragraphs(*blocks).split("\n")
    return sum(1 + len(line) // _LINE_CHARACTERS for line in lines) <= _SCREEN_LINES


def _html_of(block: Block) -> str:
    if isinstance(block, Table):
        return _paragraph(block.title) + _table(block) + _paragraph(block.note)
    if isinstance(block, Lines):
        return _paragraph(paragraphs(block))
    return _paragraph(block)


def _paragraph(text: str | None) -> str:
    if not text:
        return ""
    return f'<div style="white-space:pre-wrap;overflow-wrap:anywhere;margin:.5em 0">{escape(safe(text))}</div>'


def _table(table: Table) -> str:
    def row_html(tag: str, row: Sequence[object]) -> str:
        cells = []
        for index, value in enumerate(row):
            side = "left" if index < table.text_columns else "right"
            style = f"text-align:{side};padding:.2em .6em;white-space:pre-wrap"
            cells.append(f'<{tag} style="{style}"><bdi>{escape(cell(value))}</bdi></{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row_html("td", row) for row in table.rows)
    head = row_html("th", table.header)
    return f'<table style="margin:.5em 0;table-layout:auto"><thead>{head}</thead><tbody>{body}</tbody></table>'
