"""Builds the panels of the Explore page, and draws what lies around them: paging, a clicked token, and the offsets."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

import tok
from tok.app.explore import token_data, token_panels, word_splits
from tok.app.explore.token_data import Tokenized
from tok.app.logic import saved
from tok.app.logic.field_names import in_app_words
from tok.app.state import fields, view
from tok.app.widgets import pickers, show, token_details
from tok.workspace import refs


def load_failures(chosen: Sequence[str]) -> dict[str, str]:
    """Return why each tokenizer that does not load fails. This is done once, so no keystroke waits for a download."""
    failures = {}
    for ref in chosen:
        try:
            pickers.load(ref)
        except tok.TokError as error:
            failures[ref] = in_app_words(error.message)
    return failures


def tokenized(
    chosen: Sequence[str], failures: Mapping[str, str], tokenize: Callable[["tok.Tokenizer"], Tokenized]
) -> dict[str, Tokenized | str]:
    """Return each tokenizer's panel: its tokens, or the error that it raised."""
    panels: dict[str, Tokenized | str] = {}
    for ref in chosen:
        try:
            panels[refs.label(ref)] = failures.get(ref) or tokenize(saved.opened(ref))
        except tok.TokError as error:
            panels[refs.label(ref)] = in_app_words(error.message)
    return panels


def page_number(panels: Mapping[str, Tokenized | str]) -> int:
    """Draw the page field if the text has several pages, and return the page, counted from 0."""
    pages = max((panel.pages for panel in panels.values() if isinstance(panel, Tokenized)), default=1)
    if pages == 1:
        return 0
    label = (
        f"Page (1 to {pages:,}), of {token_data.PAGE_CHARACTERS:,} characters each. The counts are of the whole text."
    )
    page = min(max(1, view.get("page", 1)), pages)
    st.number_input(label, 1, pages, **fields.binding("page", page))
    return page - 1


def picked_panel(panels: Mapping[str, Tokenized | str]) -> Tokenized | None:
    """Return the panel of the token that was last clicked, if it still has that token."""
    name, token_id = token_panels.picked()
    panel = panels.get(name)
    return panel if isinstance(panel, Tokenized) and token_id in panel.spans.ids else None


def picked_token(panels: Mapping[str, Tokenized | str]) -> None:
    if panel := picked_panel(panels):
        with st.container(border=True, key="explored-token"):
            _, token_id = token_panels.picked()
            if not word_splits.draw(panel.tokenizer, panel.spans.ids, token_id):
                token_details.draw(panel.tokenizer, token_id)


def offsets_table(panels: Mapping[str, Tokenized | str]) -> None:
    shown = [panel for panel in panels.values() if isinstance(panel, Tokenized)]
    is_open = view.get("offsets", False)
    expander = st.expander("Offsets as a table", icon=":material/table:", **fields.binding("offsets", is_open))
    if is_open and shown:
        import pandas

        from tok.charts.tables import to_csv

        frame = pandas.concat([panel.to_frame() for panel in shown])
        with expander:
            show.table(frame)
            show.download("Download CSV", lambda: to_csv(frame), "offsets.csv")
