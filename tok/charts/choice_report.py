"""Renders the result of `choose` as HTML: sections that the app shows too, and the report that holds them all."""

from collections.abc import Iterable
from html import escape

from tok.base.units import counted
from tok.charts import html_page
from tok.charts.palette import Palette
from tok.charts.size_charts import costs
from tok.charts.tables import table_html
from tok.choosing.result import COST, Choice

_MAX_GROUPS = 200
_ABOUT_THE_COMMANDS = (
    "They need the same text as the corpus named above: on another machine, put in the path of your copy. The built-in "
    "<code>sample</code> differs between versions of Python. After each training, a check fails if the text differed."
)


def bullets(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>"


def requirements(choice: Choice) -> str:
    """Say which requirements hold of the choice. A result of release 0.2 has none."""
    items = [f"✓ {each.statement}" if each.holds else f"✗ {each}" for each in choice.requirements]
    spans = " ".join(f"<span>{escape(item)}</span>" for item in items)
    return f'<p class="requirements">{spans}</p>' if items else ""


def candidates_table(choice: Choice) -> str:
    return _table(choice.summary())


def groups_table(choice: Choice) -> str:
    """Tabulate each candidate's bytes per token by group, with the groups that compress worst first."""
    groups = sorted(choice.chosen.groups, key=lambda group: choice.chosen.groups[group])
    rows = []
    for group in groups[:_MAX_GROUPS]:
        values = {candidate.tokenizer: f"{candidate.groups[group]:.3f}" for candidate in choice.candidates}
        rows.append({"": group, **values})
    html = _table(rows)
    if len(groups) > _MAX_GROUPS:
        html += f"<p>Of {len(groups):,} groups, these {_MAX_GROUPS} compress worst.</p>"
    return html


def trade_offs(choice: Choice) -> str:
    nothing = "Nothing that Tok knows of."
    return bullets(f"{each.tokenizer}: {' '.join(each.gives_up) or nothing}" for each in choice.candidates)


def sample_sentences(choice: Choice) -> str:
    """Show the same sentence as each candidate splits it."""
    blocks = []
    for candidate in choice.candidates:
        label = f"{escape(candidate.tokenizer)}, {counted(len(candidate.sentence), 'token')}"
        chips = "".join(f"<bdi>{escape(token)}</bdi>" for token in candidate.sentence)
        blocks.append(f'<div class="small split-by">{label}</div><div class="chips">{chips}</div>')
    return "".join(blocks)


def as_html(choice: Choice) -> bytes:
    sections = {
        "Why": bullets(choice.reasons),
        "Requirements": requirements(choice),
        "What would change the choice": bullets(choice.would_change),
        "Candidates": f"<p>{COST} It is shown against the choice's.</p>{candidates_table(choice)}",
        "Cost against vocabulary size": html_page.chart_html(costs(choice, Palette()), "cost"),
        "What each gives up": trade_offs(choice),
        "Bytes per token, by group": groups_table(choice),
        "The same held-out sentence, split by each": sample_sentences(choice),
        "The commands that repeat it": f"<p>{_ABOUT_THE_COMMANDS}</p><pre>{escape(choice.commands())}</pre>",
        "SHA-256 of each tokenizer's file": bullets(f"{each.tokenizer}: {each.sha256}" for each in choice.candidates),
    }
    return html_page.page(
        "choice",
        f"{choice.headline}.",
        f"<p>The corpus is <code>{escape(', '.join(choice.corpus['sources']))}</code>: {escape(choice.text)}</p>",
        *html_page.caveats(choice.warnings, choice.skipped.lines()),
        *(f"<h2>{title}</h2>{body}" for title, body in sections.items() if body),
    )


def _table(rows: list[dict[str, str]]) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in rows[0])]
    for row in rows:
        heading, *values = map(escape, row.values())
        cells = "".join(f"<td>{value}</td>" for value in values)
        lines.append(f"<th>{heading}</th>{cells}")
    return table_html(lines)
