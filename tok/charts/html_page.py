"""Builds the HTML page that every report is written as. It is one file, which needs neither Tok nor a network."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

FIGURES_CSS = Path(__file__).with_name("figures.css")
PAGE_HEAD = '<!doctype html><html lang="en"><meta charset="utf-8">\n<title>Tokenizer '
_PAGE_CSS = (
    "body{font:15px/1.5 system-ui,sans-serif;color:#1b1f2a;max-width:64rem;margin:2rem auto;padding:0 1rem}"
    ".verdict{font-size:1.2rem;font-weight:600}.warning{border-left:4px solid #e69f00;padding-left:.8rem}"
    "code,li{overflow-wrap:anywhere}pre{white-space:pre-wrap}"
    ".chips bdi{display:inline-block;white-space:pre;background:#e8ecf8;border-radius:3px;margin:1px;padding:0 2px}"
)


def page(subject: str, verdict: str, *parts: str) -> bytes:
    from plotly.offline import get_plotlyjs

    head = [
        f'{PAGE_HEAD}{subject}</title><link rel="icon" href="data:,">',
        f"<style>{_PAGE_CSS}{FIGURES_CSS.read_text()}</style><script>{get_plotlyjs()}</script>",
        f'<h1>Tokenizer {subject}</h1><p class="verdict">{escape(verdict)}</p>',
    ]
    return "\n".join([*head, *parts]).encode()


def chart_html(chart: Any, title: str) -> str:
    from tok.charts.style import config

    chart.update_layout(template="plotly_white")
    return chart.to_html(full_html=False, include_plotlyjs=False, config=config(title))


def caveats(warnings: list[str], reading_notes: list[str]) -> Iterator[str]:
    for warning in warnings:
        yield f'<p class="warning">{escape(warning)}</p>'
    for note in reading_notes:
        yield f"<p>{escape(note)}</p>"
