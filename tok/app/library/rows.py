"""Draws the Library's rows, their paging, and the dialogs that rename and delete."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from tok.app.library import rename_and_delete
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.workspace import store

Item = TypeVar("Item")

_ROWS_PER_PAGE = 20
_DELETION_WARNINGS = {
    "tokenizers": "This deletes the tokenizer for good. Exports keep their own copy.",
    "corpora": "Uploaded files are deleted for good. Files at a path of yours stay where they are.",
    "exports": "Shards in the workspace are deleted for good. Shards in a folder of yours stay where they are.",
}


def paged(items: list[Item], key: str) -> list[Item]:
    """Return the items of the current page, and draw the paging control if there are several pages."""
    if len(items) <= _ROWS_PER_PAGE:
        return items
    pages = math.ceil(len(items) / _ROWS_PER_PAGE)
    page = min(max(1, view.get(f"{key}_page", 1)), pages)
    st.pagination(pages, **fields.binding(f"{key}_page", page))
    return items[(page - 1) * _ROWS_PER_PAGE : page * _ROWS_PER_PAGE]


@contextmanager
def row(title: str, detail: str, colour: str | None = None) -> Iterator[None]:
    """Draw a row. Buttons that are drawn inside the block stand at its right."""
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
        show.subtitle(title, detail, colour)
        yield


def manage(kind: store.Kind, name: str, ref: str) -> None:
    if st.button("Rename", key=f"rename {kind} {name}"):
        _rename(kind, name, ref)
    if st.button("Delete", key=f"delete {kind} {name}"):
        _delete(kind, name, ref)


@st.dialog("Rename")
def _rename(kind: store.Kind, name: str, ref: str) -> None:
    with st.form("rename", border=False), show.errors():
        new_name = st.text_input("New name", name)
        if st.form_submit_button("Rename", type="primary"):
            rename_and_delete.rename(kind, ref, new_name)
            st.rerun()


@st.dialog("Delete")
def _delete(kind: store.Kind, name: str, ref: str) -> None:
    show.notice("warning", _DELETION_WARNINGS[kind], f"Delete {name}?")
    if st.button("Delete it", type="primary"):
        with show.errors():
            rename_and_delete.delete(kind, ref)
            st.rerun()
