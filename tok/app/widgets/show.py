"""Showing things. Streamlit reads most strings as Markdown, so users' text goes through here and stays text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from tok.app.field_names import in_app_words
from tok.base.errors import TokError, explain_os_errors
from tok.base.paths import PACKAGE
from tok.charts.palette import Palette

if TYPE_CHECKING:
    from tok.app.widgets.token_data import Built
    from tok.pipeline.documents import Diagnostics

Tone = Literal["info", "success", "warning", "error"]

_SIGNS = {"info": "i", "success": "✓", "warning": "!", "error": "✕"}
_collected: ContextVar[list[str]] = ContextVar("collected")


@cache
def _css() -> str:
    paths = PACKAGE / "app" / "app.css", PACKAGE / "charts" / "figures.css"
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def palette() -> Palette:
    return st.session_state.setdefault("palette", Palette())


def styles() -> None:
    st.html(f"<style>{_css()}</style>")


def heading(title: str, purpose: str) -> None:
    st.set_page_config(page_title=f"{title} · Tok")
    st.html(f'<div class="heading"><h1>{title}</h1><p>{purpose}</p></div>')


def _worded(message: str) -> str:
    # Where an upload waits is no concern of the user's.
    return escape(re.sub(r"/\S*/\.upload-\w+/?", "", in_app_words(message)))


@contextmanager
def collected() -> Iterator[list[str]]:
    """Give a list that fills with the notices and the small print that the block shows."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def fault(message: str) -> None:
    """Under the field that it is about."""
    st.html(f'<div class="fault" role="alert">{_worded(message)}</div>')


def notice(tone: Tone, message: str, title: str = "") -> None:
    _collected.get([]).append(message)
    role = "alert" if tone == "error" else "status"
    strong = f"<strong>{_worded(title)}</strong>" if title else ""
    st.html(
        f'<div class="notice {tone}" role="{role}"><span class="sign">{_SIGNS[tone]}</span>'
        f"<div>{strong}{_worded(message)}</div></div>"
    )


def warnings(messages: Iterable[str]) -> None:
    for message in messages:
        notice("warning", message)


@contextmanager
def errors() -> Iterator[None]:
    """Bad input ends the block with a message, and the page goes on."""
    try:
        with explain_os_errors():
            yield
    except TokError as failure:
        notice("error", failure.message)


def subtitle(text: str, detail: str = "", colour: str | None = None) -> None:
    swatch = f'<span class="swatch" style="background:{colour}"></span>' if colour else ""
    st.html(f'<div class="subtitle"><h2>{swatch}{escape(text)}</h2><span>{escape(detail)}</span></div>')


def small(text: str) -> None:
    _collected.get([]).append(text)
    st.html(f'<div class="small">{escape(in_app_words(text))}</div>')


def reading(skipped: "Diagnostics") -> None:
    for line in skipped.lines():
        small(line)


def empty(title: str, advice: str) -> None:
    st.html(f'<div class="empty"><strong>{escape(title)}</strong><p>{escape(advice)}</p></div>')


def metrics(figures: Mapping[str, str], definitions: Mapping[str, str] | None = None) -> None:
    with st.container(horizontal=True, gap="medium"):
        for label, value in figures.items():
            st.metric(label, value, help=(definitions or {}).get(label), width="content")


def tokens(texts: Iterable[str]) -> None:
    st.html(f'<div class="chips">{"".join(f"<bdi>{escape(text)}</bdi>" for text in texts)}</div>')


def document(text: str, label: str, length: int = 400, learned: Iterable[tuple[int, int]] | None = None) -> None:
    """`learned` are the characters that carry loss."""
    more = f" (first {length:,} of {len(text):,} characters)" if len(text) > length else ""
    edges = [0, *(min(edge, length) for span in learned or () for edge in span), length]
    parts = (escape(text[start:end]) for start, end in pairwise(edges))
    body = "".join(f"<mark>{part}</mark>" if index % 2 else part for index, part in enumerate(parts))
    kind, key = ("", "") if learned is None else (" chat", " · the model is trained on <mark>marked text</mark> only")
    st.html(
        f'<div class="document{kind}"><div class="small">{escape(label)}{more}{key}</div>'
        f'<pre dir="auto"><span>{body}</span></pre></div>'  # HTML drops a newline straight after <pre>
    )


def table(frame: Any, *, hide_index: bool = True, **options: Any) -> None:
    st.dataframe(frame, hide_index=hide_index, placeholder="", **options)


def numbers(*columns: str) -> dict[str, Any]:
    """A table's `column_config`, for thousands separators."""
    return {column: st.column_config.NumberColumn(format="localized") for column in columns}


def chart(figure: Any, name: str) -> None:
    from tok.charts.style import config

    st.plotly_chart(figure, config=config(name), key=f"chart {name}", alt=name)


def download(
    label: str,
    data: bytes | Callable[[], bytes | str],
    file_name: str,
    *,
    primary: bool = False,
    key: str | None = None,
) -> None:
    look: Any = "primary" if primary else "secondary"
    st.download_button(label, data, file_name, key=key, type=look, on_click="ignore", icon=":material/download:")


def command(lines: str, *, only_when_open: bool = False) -> None:
    """Code fetches a highlighter of 1.5 MB, and runs it at every change, even in a closed expander."""
    label, on_change = "The same from the command line", "rerun" if only_when_open else "ignore"
    with (expander := st.expander(label, icon=":material/terminal:", on_change=on_change)):  # type: ignore[arg-type]
        if expander.open or not only_when_open:
            st.code(lines, language="bash", wrap_lines=True)


def merge_tree(tree: "Built") -> None:
    def branch(node: "Built") -> str:
        how = "" if not node.parts else " · found whole" if node.rank is None else f" · merge {node.rank + 1:,}"
        parts = f'<div class="parts">{"".join(map(branch, node.parts))}</div>' if node.parts else ""
        return (
            f'<div class="branch"><div class="node"><div><bdi>{escape(node.text)}</bdi>'
            f"<small>id {node.id}{how}</small></div></div>{parts}</div>"
        )

    st.html(f'<div class="tree">{branch(tree)}</div>')
    small(
        "Each token is the merge of the two below it. Merges are ranked from 1, and the lowest rank is applied first."
        if tree.parts
        else "No merge builds this token: it is a byte, a base symbol or an added token."
    )
