"""The token component: a text box that reports as one types, and linked panels of tokens."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from tok.studio.token_views import Tokenized
from tok.ui import navigation
from tok.ui.widgets import show

LAYERS = ("Whitespace", "Differences", "Pieces")
_KEY = "explorer"


@cache
def _sources() -> dict[str, str]:
    return {
        kind: Path(__file__).with_name(f"token_panels.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    }


def text(default: str) -> str:
    return navigation.chosen("text", default)


def picked() -> tuple[str, int] | None:
    """The tokenizer and the id last clicked."""
    pick = (st.session_state.get(_KEY) or {}).get("picked")
    return (str(pick["name"]), int(pick["id"])) if pick else None


def _on_typing() -> None:
    typed = st.session_state[_KEY]["typed"]
    # What was typed over an earlier text must not undo an example that has replaced it since.
    if typed and typed["revision"] == st.session_state.get("explorer revision"):
        navigation.choose(text=typed["text"])
        st.session_state["explorer box"] = typed["text"]


def draw(panels: Mapping[str, Tokenized | str], *, typed: str | None, layers: Collection[str], page: int) -> None:
    """A panel is tokens, or the reason why there are none. With `typed`, the text box is shown."""
    state = st.session_state
    if typed is not None and state.get("explorer box") != typed:  # the page set it, and not the user's typing
        state["explorer box"], state["explorer revision"] = typed, state.get("explorer revision", 0) + 1

    def panel(name: str, content: Tokenized | str) -> dict[str, Any]:
        shown = {"error": content} if isinstance(content, str) else content.page(page, with_pieces="Pieces" in layers)
        return {"name": name, "colour": show.palette().colour(name), **shown}

    data = {
        "text": typed,
        "isDefault": navigation.chosen("text") is None,
        "revision": state.get("explorer revision", 0),
        "layers": [layer.lower() for layer in layers],
        "panels": [panel(*entry) for entry in panels.items()],
    }
    component = st.components.v2.component("tok_explorer", **_sources())  # type: ignore[arg-type]
    component(key=_KEY, data=data, on_typed_change=_on_typing, on_picked_change=lambda: None)
