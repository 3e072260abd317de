"""Renders results as HTML tables for people, and as CSV for spreadsheets."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from tok.analysis.compare.result import Comparison, Figures
from tok.analysis.count.lengths import length_rows
from tok.analysis.count.result import TokenCount
from tok.analysis.diff.result import Diff
from tok.analysis.measure.metrics import DEFINITIONS
from tok.base.units import percent, short
from tok.charts.palette import Palette

if TYPE_CHECKING:
    import pandas

Results = Sequence[Figures | TokenCount]


class FigureRow(NamedTuple):
    name: str
    definition: str
    values: list[str]  # one for each tokenizer


# These are the column headers of the fields whose names would not do as headers.
_HEADERS = {
    "chars_per_token": "Characters per token",
    "fertility": "Tokens per word",
    "fertility_meaningful": "Has spaces between words",
    "premium": "Tokens ÷ the reference language's",
    "premium_low": "95% interval from",
    "premium_high": "95% interval to",
    "against": "Compared with",
    "tokens_against": "Tokens of the other",
}
_KEY_FIGURES = (
    "Tokens",
    "Against the baseline",
    "Bytes per token",
    "Bytes per token, weighted",
    "Gini",
    "Vocabulary size",
    "Round trip",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(frame: "pandas.DataFrame") -> bytes:
    """Write UTF-8 with a BOM. Text that a spreadsheet would run as a formula gets an apostrophe that keeps it text."""

    def as_text(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{value}" if is_formula else value

    escaped = frame.map(as_text).rename(columns=as_text)
    return escaped.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def with_headers(frame: "pandas.DataFrame") -> "pandas.DataFrame":
    """Give the columns headers for people to read. Files keep the fields' names instead."""
    return frame.rename(columns=lambda name: _HEADERS.get(name, name.replace("_", " ").capitalize()))


def table_html(rows: Iterable[str], css_class: str = "figures") -> str:
    """Wrap rows, each of which is the HTML of its cells, in a table."""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="{css_class}"><table>{body}</table></div>'


def frame_html(frame: "pandas.DataFrame") -> str:
    table = with_headers(frame).to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format)
    return f'<div class="figures">{table}</div>'


def figure_rows(comparison: Comparison) -> list[FigureRow]:
    """Return each figure's name, its definition, and its value for each tokenizer."""

    def rare_share(result: Figures) -> str:
        needed = short(result.tokens_for_rare_share)
        return f"needs {needed} tokens" if result.rare_share is None else f"{result.rare_share:.1%}"

    def gini(result: Figures) -> str:
        interval = " ({:.3f} to {:.3f})".format(*result.gini_interval) if result.gini_interval else ""
        return f"{result.gini:.3f}{interval}"

    def fertility(result: Figures) -> str:
        return f"{result.fertility:.2f}{'' if result.fertility_meaningful else ' (not meaningful)'}"

    rows: list[tuple[str, str, Any]] = [
        ("Tokens", DEFINITIONS["tokens"], lambda r: f"{r.tokens:,}"),
        ("Against the baseline", DEFINITIONS["difference"], lambda r: r.difference_text(comparison.baseline)),
        ("Bytes per token", DEFINITIONS["bytes_per_token"], lambda r: f"{r.bytes_per_token:.3f}"),
        (
            "Vocabulary size",
            "How many tokens the tokenizer has: the highest id plus one.",
            lambda r: f"{r.vocab_size:,}",
        ),
        ("Characters per token", DEFINITIONS["chars_per_token"], lambda r: f"{r.chars_per_token:.3f}"),
        ("Tokens per word (fertility)", DEFINITIONS["fertility"], fertility),
        ("Round trip", DEFINITIONS["lossless"], lambda r: r.fidelity),
        ("Documents intact", DEFINITIONS["lossless_share"], lambda r: percent(r.lossless_share)),
        ("Unknown tokens", DEFINITIONS["unknown_rate"], lambda r: percent(r.unknown_rate)),
        ("Partial characters", DEFINITIONS["fragment_rate"], lambda r: percent(r.fragment_rate)),
        ("Rényi efficiency", DEFINITIONS["renyi_efficiency"], lambda r: f"{r.renyi_efficiency:.3f}"),
        ("Vocabulary used", DEFINITIONS["utilisation"], lambda r: f"{r.utilisation:.1%}"),
        ("Rare tokens", f"{DEFINITIONS['rare_share']} The budget is {comparison.token_budget:,}.", rare_share),
    ]
    if comparison.results[0].weighted_bytes_per_token:
        weighted = DEFINITIONS["weighted_bytes_per_token"]
        rows.insert(3, ("Bytes per token, weighted", weighted, lambda r: f"{r.fair_bytes_per_token:.3f}"))
    if comparison.parallel is not None:
        rows.insert(3, ("Gini", DEFINITIONS["gini"], gini))
    return [FigureRow(name, definition, list(map(value, comparison.results))) for name, definition, value in rows]


def figures_html(comparison: Comparison, palette: Palette) -> str:
    return _figures_table(comparison.results, palette, figure_rows(comparison))


def key_figures_html(comparison: Comparison, palette: Palette) -> str:
    """Tabulate only the few figures on which the verdict rests."""
    return _figures_table(
        comparison.results, palette, [row for row in figure_rows(comparison) if row.name in _KEY_FIGURES]
    )


def differences_html(diff: Diff) -> str:
    """Tabulate the differences, with what each tokenizer has side by side."""
    rows = ["".join(f"<th>{escape(head)}</th>" for head in ("What differs", *diff.tokenizers))]
    for differences, note in ((diff.differences, ""), (diff.remarks, " (no effect found)")):
        for each in differences:
            values = "".join(f"<td>{escape(value)}</td>" for value in each.values)
            message = f'<td colspan="2">{escape(each.message)}</td>'
            rows.append(f"<th>{escape(each.subject or each.label.capitalize())}{note}</th>{values or message}")
    return table_html(dict.fromkeys(rows), "figures prose")  # Two differences may give the same row.


def lengths_html(results: Results, palette: Palette) -> str:
    columns = (length_rows(each.lengths, each.fit) for each in results if each.lengths)
    rows = []
    for cells in zip(*columns, strict=True):
        name, definition, _ = cells[0]
        rows.append(FigureRow(name, definition, [value for _, _, value in cells]))
    return _figures_table(results, palette, rows)


def _figures_table(results: Results, palette: Palette, figures: list[FigureRow]) -> str:
    heads = (_column_head(result.tokenizer, palette) for result in results)
    rows = [["<th></th>", *heads, '<th class="definition">What it means</th>']]
    for name, definition, values in figures:
        cells = (f"<td>{value}</td>" for value in values)
        rows.append([f"<th>{name}</th>", *cells, f'<td class="definition">{escape(definition)}</td>'])
    return table_html("".join(row) for row in rows)


def _column_head(tokenizer: str, palette: Palette) -> str:
    swatch = f'<span class="swatch" style="background:{palette.colour(tokenizer)}"></span>'
    return f"<th>{swatch}{escape(tokenizer)}</th>"
