"""Draws buttons that lead to another page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tok.app.navigation import go
from tok.app.widgets import show


def link(
    label: str, page: str, *, primary: bool = False, check: Callable[[], Any] | None = None, **values: Any
) -> None:
    """Draw a button that opens a page with these values in its view. If `check` raises, its error is shown instead."""
    button_type: Any = "primary" if primary else "secondary"
    if st.button(label, type=button_type, icon=":material/arrow_forward:", icon_position="right"):
        with show.errors():
            if check:
                check()
            go(page, **values)
