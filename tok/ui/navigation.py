"""The pages, and the choices that follow the user between them."""

from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from tok.base.paths import app_folder

PAGES = ("explore", "train", "sizes", "compare", "vocabulary", "export", "library")
LOGO = Path(__file__).with_name("logo.svg")


def page(name: str) -> Any:
    # No icons: Streamlit would fetch them from a font host.
    return st.Page(app_folder() / "pages" / f"{name}.py", title=name.title(), url_path=name, default=name == PAGES[0])


def chosen(what: str, default: Any = None) -> Any:
    return st.session_state.get(f"chosen {what}", default)


def choose(**choices: Any) -> None:
    st.session_state.update({f"chosen {what}": value for what, value in choices.items()})


def form_choices() -> dict[str, Any]:
    return {what: chosen(what) for what in ("corpus", "tokenizer", "compared")}


def go(name: str, *, job: str | None = None, **choices: Any) -> NoReturn:
    choose(**choices)
    st.switch_page(page(name), query_params={"job": job} if job else None)


def link(label: str, name: str, *, key: str | None = None, primary: bool = False, **choices: Any) -> None:
    """A button that opens another page with some choices made."""
    if st.button(
        label,
        key=key,
        type="primary" if primary else "secondary",
        icon=":material/arrow_forward:",
        icon_position="right",
    ):
        go(name, **choices)
