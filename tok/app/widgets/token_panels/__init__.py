"""The token component: a text box that reports as one types, and linked panels of tokens."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from tok.app import addresses
from tok.app.state import view
from tok.app.widgets import show
from tok.app.widgets.token_data import Tokenized
from tok.workspace import refs

# By their names in an address.
LAYERS = {"Whitespace": "Show spaces", "Differences": "Highlight differences", "Pieces": "Show pre-tokens"}
_KEY = "explorer"


@cache
def _sources() -> dict[str, str]:
    return {
        kind: Path(__file__).with_name(f"token_panels.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    }


def picked() -> tuple[str, int]:
    """The name of the tokenizer, and the id, last clicked."""
    return refs.label(view.get("token_of", "")), view.get("token_id", -1)


def _on_picking() -> None:
    if pick := st.session_state[_KEY]["picked"]:
        view.put("token_of", refs.pin("tokenizers", str(pick["name"])))
        view.put("token_id", pick["id"])
        view.reveal("explored-token")


def _on_typing() -> None:
    typed = st.session_state[_KEY]["typed"]
    # What was typed over an earlier text must not undo an example that has replaced it since.
    if typed and typed["revision"] == st.session_state.get("explorer revision"):
        view.put("text", typed["text"])
        st.session_state["explorer box"] = typed["text"]


def draw(panels: Mapping[str, Tokenized | str], *, typed: str | None, layers: Collection[str], page: int) -> None:
    """A panel is tokens, or the reason why there are none. With `typed`, the text box is shown."""
    state = st.session_state
    if typed is not None and state.get("explorer box") != typed:  # the page set it, and not the user's typing
        state["explorer box"], state["explorer revision"] = typed, state.get("explorer revision", 0) + 1

    def panel(name: str, content: Tokenized | str) -> dict[str, Any]:
        shown = {"error": content} if isinstance(content, str) else content.page(page, with_pieces="Pieces" in layers)
        return {"name": name, "colour": show.palette().colour(name), **shown}

    query, link_asked_at = view.query(), state.get(_KEY, {}).get("link")
    if link_asked_at != state.get("explorer link"):
        state["explorer link"] = link_asked_at
        addresses.keep(query)
    data = {
        "text": typed,
        "query": query,
        "linkAskedAt": link_asked_at,
        "picked": picked(),
        "revision": state.get("explorer revision", 0),
        "layers": [layer.lower() for layer in layers],
        "panels": [panel(*entry) for entry in panels.items()],
    }
    component = st.components.v2.component("tok_explorer", **_sources())  # type: ignore[arg-type]
    component(
        key=_KEY, data=data, on_typed_change=_on_typing, on_picked_change=_on_picking, on_link_change=lambda: None
    )
