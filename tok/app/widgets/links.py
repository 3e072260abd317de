"""Buttons that lead to another page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tok.app.navigation import go
from tok.app.widgets import show


def link(label: str, name: str, *, primary: bool = False, check: Callable[[], Any] = dict, **values: Any) -> None:
    """With these values in its view, unless `check` raises."""
    look: Any = "primary" if primary else "secondary"
    if st.button(label, type=look, icon=":material/arrow_forward:", icon_position="right"):
        with show.errors():
            check()
            go(name, **values)
