"""Searches and filters a vocabulary, and shows one of its tokens."""

from collections.abc import Callable
from typing import Any

import pandas
import streamlit as st

import tok
from tok.analysis.vocab import token_table
from tok.analysis.vocab.listing import RARE_BELOW, Listing
from tok.app.state import fields, view
from tok.app.vocabulary.listing_data import as_csv
from tok.app.widgets import show, token_details
from tok.base.units import counted

_SEARCHES = {"text": "Text", "id": "Id", "regex": "Regular expression"}
_PLACEHOLDERS = {"text": "tion", "id": "262, or 100-200", "regex": r"^ [A-Z]\w{8,}$"}
_ABOUT_VIEWS = {
    "Rare": f"Tokens that occur in this corpus, but fewer than {RARE_BELOW} times.",
    "Unused": "Tokens that never occur in this corpus, special tokens aside.",
    "Shared": "Tokens are matched by the text that they stand for, so BERT's ##ing is GPT-2's ing.",
}
_HEADERS = {
    "id": "Id",
    "token": "Token (␣ is a space)",
    "bytes": "Bytes",
    "kind": "Kind",
    "script": "Script",
    "uses": "Uses",
}
_ABOUT_KINDS = (
    "A fragment holds only some of a character's bytes. A mixed token has letters with digits or punctuation."
)


def draw(listing: Listing, beside_views: Callable[[], None]) -> None:
    filters = st.container()
    figures = listing.figures

    def with_count(name: str) -> str:
        return f"{name} **{figures[name]:,}**" if name in figures else name

    with st.container(horizontal=True, vertical_alignment="center"):
        style = {"required": True, "label_visibility": "collapsed", "format_func": with_count}
        name = fields.choice(st.pills, "View", "list", listing.views, "All", **style)
        beside_views()
    if name in _ABOUT_VIEWS:
        show.small(_ABOUT_VIEWS[name])
    owner, tokens = listing.view(name)
    with filters:
        found = _search(tokens)
    if found.empty:
        show.empty("No token matches", "Clear the search or a filter. Many tokens begin with a space, shown as ␣.")
    else:
        _table(owner, found)


def _search(tokens: pandas.DataFrame) -> pandas.DataFrame:
    query_column, by_column, script_column, kind_column, length_column = st.columns([5, 3, 3, 3, 3])
    by = fields.choice(by_column.selectbox, "Search by", "by", list(_SEARCHES), "text", format_func=_SEARCHES.get)
    with query_column:
        query = fields.text("Search", "search", placeholder=_PLACEHOLDERS[by], live=True, icon=":material/search:")
    style = {"placeholder": "any", "select_all": False}
    scripts_by_count = list(tokens["script"].value_counts().index)
    scripts = fields.choice(script_column.multiselect, "Script", "script", scripts_by_count, [], **style)
    kinds = fields.choice(kind_column.multiselect, "Kind", "kind", token_table.KINDS, [], help=_ABOUT_KINDS, **style)
    longest = max(1, int(tokens["bytes"].max())) if len(tokens) else 1
    high = min(view.get("longest", longest), longest)
    low = min(view.get("shortest", 0), high)
    lengths = low, high

    def remember(new: tuple[int, int]) -> None:
        view.put("shortest", new[0])
        view.put("longest", new[1] if new[1] < longest else None)

    length_column.slider("Length in bytes", 0, longest, **fields.binding("lengths", lengths, remember))
    between = None if lengths == (0, longest) else lengths
    return token_table.search(tokens, query, by, scripts=scripts, kinds=kinds, lengths=between)


def _table(owner: "tok.Tokenizer", found: pandas.DataFrame) -> None:
    ids = found["id"].tolist()
    listed = found.drop(columns=token_table.UNSHOWN_COLUMNS)
    selected_id = view.get("token_id", -1)
    selected = ids.index(selected_id) if selected_id in ids else None
    key = f"tokens {hash((owner.sha256, *ids))}"  # A new list gets a new key, which clears the selection.

    def select() -> None:
        selection = st.session_state[key].selection
        if rows := [row for row, _ in selection.cells] or selection.rows:
            view.put("token_id", ids[rows[0]])
            st.session_state[key] = {"selection": {"rows": rows[:1]}}
            view.reveal("token")

    left, right = st.columns([3, 2], gap="large")
    with left:
        default = {"selection": {"rows": [] if selected is None else [selected]}}
        modes = ["single-row", "single-cell"]
        style: dict[str, Any] = {"height": 430, "row_height": 30, "column_config": _HEADERS}
        show.table(listed, on_select=select, selection_mode=modes, selection_default=default, key=key, **style)
        with st.container(horizontal=True, vertical_alignment="center"):
            verb = "matches" if len(found) == 1 else "match"
            show.small(f"{counted(len(found), 'token')} {verb}. Click a row to see how it was built.")
            show.download("CSV", lambda: as_csv(found), "vocabulary.csv")
    with right, st.container(key="token"):
        token_details.draw(owner, ids[_default_row(found) if selected is None else selected])


def _default_row(found: pandas.DataFrame) -> int:
    """Return the row to show until one is clicked: a search's first match, or else the first word with a few merges."""
    if view.get("search"):
        return 0
    is_longer_word = (found["kind"] == "word") & (found["bytes"] > 3)
    return int(is_longer_word.argmax())
