"""Showing things. Streamlit reads most strings as Markdown, so users' text goes through here and stays text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from tok.base.errors import TokError, explain_os_errors
from tok.base.places import PACKAGE

if TYPE_CHECKING:
    from tok.api.exploring import Built

Tone = Literal["info", "success", "warning", "error"]

_SIGNS = {"info": "i", "success": "✓", "warning": "!", "error": "✕"}


@cache
def _css() -> str:
    return "".join(
        path.read_text(encoding="utf-8")
        for path in (Path(__file__).with_name("app.css"), PACKAGE / "charts" / "figures.css")
    )


def styles() -> None:
    st.html(f"<style>{_css()}</style>")


def heading(title: str, purpose: str) -> None:
    st.set_page_config(page_title=f"{title} · Tok")
    st.html(f'<div class="heading"><h1>{title}</h1><p>{purpose}</p></div>')


def notice(tone: Tone, message: str, title: str = "") -> None:
    message = re.sub(r"/\S*/\.upload-\w+/?", "", message)  # where an upload waits is no concern of the user's
    role, strong = "alert" if tone == "error" else "status", f"<strong>{escape(title)}</strong>" * bool(title)
    st.html(
        f'<div class="notice {tone}" role="{role}"><span class="sign">{_SIGNS[tone]}</span>'
        f"<div>{strong}{escape(message)}</div></div>"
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
    except TokError as error:
        notice("error", str(error))


def subtitle(text: str, detail: str = "", colour: str | None = None) -> None:
    swatch = f'<span class="swatch" style="background:{colour}"></span>' if colour else ""
    st.html(f'<div class="subtitle"><h2>{swatch}{escape(text)}</h2><span>{escape(detail)}</span></div>')


def small(text: str) -> None:
    st.html(f'<div class="small">{escape(text)}</div>')


def empty(title: str, advice: str) -> None:
    st.html(f'<div class="empty"><strong>{escape(title)}</strong><p>{escape(advice)}</p></div>')


def metrics(figures: Mapping[str, str], definitions: Mapping[str, str] | None = None) -> None:
    with st.container(horizontal=True, gap="medium"):
        for label, value in figures.items():
            st.metric(label, value, help=(definitions or {}).get(label), width="content")


def tokens(texts: Iterable[str]) -> None:
    st.html(f'<div class="chips">{"".join(f"<bdi>{escape(text)}</bdi>" for text in texts)}</div>')


def document(text: str, label: str, length: int = 400) -> None:
    more = f" (first {length} of {len(text):,} characters)" * (len(text) > length)
    st.html(
        f'<div class="document"><div class="small">{escape(label)}{more}</div>'
        f'<pre dir="auto">{escape(text[:length])}</pre></div>'
    )


def table(frame: Any, **options: Any) -> None:
    st.dataframe(frame, hide_index=True, placeholder="", **options)


def chart(figure: Any, name: str) -> None:
    from tok.charts.style import config

    st.plotly_chart(figure, config=config(name), key=f"chart {name}", alt=name)


def command(lines: str) -> None:
    with st.expander("The same from the command line", icon=":material/terminal:"):
        st.code(lines, language="bash", wrap_lines=True)


def merge_tree(tree: "Built") -> None:
    def branch(node: "Built") -> str:
        how = "" if not node.parts else " · found whole" if node.rank is None else f" · merge {node.rank + 1:,}"
        parts = f'<div class="parts">{"".join(map(branch, node.parts))}</div>' * bool(node.parts)
        return (
            f'<div class="branch"><div class="node"><bdi>{escape(node.text)}</bdi><small>id {node.id}{how}</small>'
            f"</div>{parts}</div>"
        )

    st.html(f'<div class="tree">{branch(tree)}</div>')
    small(
        "Each token is the merge of the two below it. Merges are ranked from 1, and the lowest rank is applied first."
        if tree.parts
        else "No merge builds this token: it is a byte, a base symbol or an added token."
    )
