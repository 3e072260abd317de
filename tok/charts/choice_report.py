"""A choice as pieces of HTML that the app shows too, and as one file that needs neither Tok nor network."""

from collections.abc import Iterable
from html import escape

from tok.analysis.choose.result import COST, Choice
from tok.base.units import counted
from tok.charts import report
from tok.charts.palette import Palette
from tok.charts.size_charts import costs

_MOST_GROUPS = 200
_TEXT_NEEDED = (
    "They need the same text as the corpus named above: on another machine, put in the path of your copy. The built-in "
    "<code>sample</code> differs between versions of Python. After each training, a check fails if the text differed."
)


def bullets(lines: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def candidates_table(choice: Choice) -> str:
    return _table(choice.summary())


def groups_table(choice: Choice) -> str:
    """The groups that compress worst come first."""
    names = sorted(choice.chosen.groups, key=choice.chosen.groups.__getitem__)
    rows = [{"": name, **{each.tokenizer: f"{each.groups[name]:.3f}" for each in choice.candidates}} for name in names]
    more = f"<p>Of {len(rows):,} groups, these {_MOST_GROUPS} compress worst.</p>" * (len(rows) > _MOST_GROUPS)
    return _table(rows[:_MOST_GROUPS]) + more


def given_up(choice: Choice) -> str:
    nothing = "Nothing that Tok knows of."
    return bullets(f"{each.tokenizer}: {' '.join(each.gives_up) or nothing}" for each in choice.candidates)


def sentences(choice: Choice) -> str:
    return "".join(
        f'<div class="small split-by">{escape(each.tokenizer)}, {counted(len(each.sentence), "token")}</div>'
        f'<div class="chips">{"".join(f"<bdi>{escape(token)}</bdi>" for token in each.sentence)}</div>'
        for each in choice.candidates
    )


def as_html(choice: Choice) -> bytes:
    sections = {
        "Why": bullets(choice.reasons),
        "What would change the choice": bullets(choice.would_change),
        "Candidates": f"<p>{COST} It is shown against the choice's.</p>{candidates_table(choice)}",
        "Cost against vocabulary size": report.chart_html(costs(choice, Palette()), "cost"),
        "What each gives up": given_up(choice),
        "Bytes per token, by group": groups_table(choice),
        "The same held-out sentence, split by each": sentences(choice),
        "The commands that repeat it": f"<p>{_TEXT_NEEDED}</p><pre>{escape(choice.commands())}</pre>",
        "SHA-256 of each tokenizer's file": bullets(f"{each.tokenizer}: {each.sha256}" for each in choice.candidates),
    }
    return report.page(
        "choice",
        f"Use {choice.choice}, with a vocabulary of {choice.chosen.vocab_size:,}.",
        f"<p>The corpus is <code>{escape(', '.join(choice.corpus['sources']))}</code>: {escape(choice.text)}</p>",
        *report.caveats(choice.warnings, choice.skipped.lines()),
        *(f"<h2>{title}</h2>{body}" for title, body in sections.items()),
    )


def _table(rows: list[dict[str, str]]) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in rows[0])]
    for first, *rest in (map(escape, row.values()) for row in rows):
        lines.append(f"<th>{first}</th>{''.join(f'<td>{cell}</td>' for cell in rest)}")
    return f'<div class="figures"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
