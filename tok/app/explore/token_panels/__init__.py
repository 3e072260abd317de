"""Draws the token component: a text box that reports as one types, and linked panels of tokens."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from tok.app.explore.token_data import Tokenized
from tok.app.logic import addresses
from tok.app.state import view
from tok.app.widgets import show
from tok.workspace import refs

# These are the labels of the optional layers, by their names in a URL.
LAYERS = {"Whitespace": "Show spaces", "Differences": "Highlight differences", "Pieces": "Show pre-tokens"}
_KEY = "explorer"


@cache
def _sources() -> dict[str, str]:
    return {
        kind: Path(__file__).with_name(f"token_panels.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    }


def picked() -> tuple[str, int]:
    """Return the tokenizer's name and the id of the token that was last clicked."""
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
    """Draw the panels, each of which holds tokens or an error message. With `typed`, draw the text box too."""
    state = st.session_state
    if typed is not None and state.get("explorer box") != typed:  # The page set the text, and not the user.
        state["explorer box"] = typed
        state["explorer revision"] = state.get("explorer revision", 0) + 1

    def panel(name: str, content: Tokenized | str) -> dict[str, Any]:
        shown = (
            {"error": content} if isinstance(content, str) else content.page(page, with_pretokens="Pieces" in layers)
        )
        return {"name": name, "colour": show.palette().colour(name), **shown}

    query = view.query()
    link_asked_at = state.get(_KEY, {}).get("link")
    if link_asked_at != state.get("explorer link"):
        state["explorer link"] = link_asked_at
        addresses.keep(query)
    data = {
        **view.stamp(),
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
