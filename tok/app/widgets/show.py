"""Draws text, notices and tables. Streamlit reads most strings as Markdown, so users' text goes through here."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from tok.app.logic.field_names import in_app_words
from tok.base.errors import TokError, explain_os_errors
from tok.base.paths import PACKAGE
from tok.charts.palette import Palette

if TYPE_CHECKING:
    from tok.pipeline.diagnostics import Diagnostics

Tone = Literal["info", "success", "warning", "error"]

_ICONS = {"info": "i", "success": "✓", "warning": "!", "error": "✕"}
_collected: ContextVar[list[str]] = ContextVar("collected")


@cache
def _css() -> str:
    paths = PACKAGE / "app" / "app.css", PACKAGE / "charts" / "figures.css"
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def palette() -> Palette:
    """Return the colours of this visitor's tokenizers."""
    return st.session_state.setdefault("palette", Palette())


def styles() -> None:
    st.html(f"<style>{_css()}</style>")


def heading(title: str, purpose: str) -> None:
    st.set_page_config(page_title=f"{title} · Tok")
    st.html(f'<div class="heading"><h1>{title}</h1><p>{purpose}</p></div>')


def _message_html(message: str) -> str:
    # The temporary folder of an upload means nothing to the user, so it is left out.
    return escape(re.sub(r"/\S*/\.upload-\w+/?", "", in_app_words(message)))


@contextmanager
def collected() -> Iterator[list[str]]:
    """Yield a list that collects the notices and the small print that the block shows."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def fault(message: str) -> None:
    """Show an error message under the field that it is about."""
    st.html(f'<div class="fault" role="alert">{_message_html(message)}</div>')


def notice(tone: Tone, message: str, title: str = "") -> None:
    _collected.get([]).append(message)
    role = "alert" if tone == "error" else "status"
    strong = f"<strong>{_message_html(title)}</strong>" if title else ""
    st.html(
        f'<div class="notice {tone}" role="{role}"><span class="sign">{_ICONS[tone]}</span>'
        f"<div>{strong}{_message_html(message)}</div></div>"
    )


def warnings(messages: Iterable[str]) -> None:
    for message in messages:
        notice("warning", message)


@contextmanager
def errors() -> Iterator[None]:
    """Show bad input as a message, which ends the block and lets the rest of the page be drawn."""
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
    """Show what was skipped or noted while a corpus was read, unless the result has shown it as a warning."""
    for line in skipped.lines():
        if line not in _collected.get([]):
            small(line)


def empty(title: str, advice: str) -> None:
    """Show a placeholder where there is nothing to show yet."""
    st.html(f'<div class="empty"><strong>{escape(title)}</strong><p>{escape(advice)}</p></div>')


def metrics(figures: Mapping[str, str], definitions: Mapping[str, str] | None = None) -> None:
    with st.container(horizontal=True, gap="medium"):
        for label, value in figures.items():
            st.metric(label, value, help=(definitions or {}).get(label), width="content")


def tokens(texts: Iterable[str]) -> None:
    chips = "".join(f"<bdi>{escape(text)}</bdi>" for text in texts)
    st.html(f'<div class="chips">{chips}</div>')


def document(text: str, label: str, length: int = 400, loss_spans: Iterable[tuple[int, int]] | None = None) -> None:
    """Show the first `length` characters of a text, highlighting any spans that carry loss."""
    caption = escape(label)
    if len(text) > length:
        caption += f" (first {length:,} of {len(text):,} characters)"
    css_class = "document"
    if loss_spans is not None:
        css_class += " chat"
        caption += " · the model is trained on <mark>marked text</mark> only"

    shown = text[:length]
    body = ""
    position = 0
    for start, end in loss_spans or ():
        body += f"{escape(shown[position:start])}<mark>{escape(shown[start:end])}</mark>"
        position = end
    body += escape(shown[position:])
    # The span is there because HTML drops a newline that comes straight after <pre>.
    st.html(
        f'<div class="{css_class}"><div class="small">{caption}</div><pre dir="auto"><span>{body}</span></pre></div>'
    )


def table(frame: Any, *, hide_index: bool = True, **options: Any) -> None:
    st.dataframe(frame, hide_index=hide_index, placeholder="", **options)


def numbers(*columns: str) -> dict[str, Any]:
    """Return a `column_config` that gives these columns thousands separators."""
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
    button_type: Any = "primary" if primary else "secondary"
    st.download_button(label, data, file_name, key=key, type=button_type, on_click="ignore", icon=":material/download:")


def command(lines: str, *, only_when_open: bool = False) -> None:
    """Show commands in an expander.

    `st.code` fetches a highlighter of 1.5 MB and runs it at every change, even in a closed expander. Use
    `only_when_open` where the commands change with every keystroke.
    """
    on_change: Any = "rerun" if only_when_open else "ignore"
    expander = st.expander("The same from the command line", icon=":material/terminal:", on_change=on_change)
    if expander.open or not only_when_open:
        expander.code(lines, language="bash", wrap_lines=True)
