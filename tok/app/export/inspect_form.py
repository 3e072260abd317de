"""Draws the form that inspects shards, whichever tool wrote them."""

from functools import partial
from typing import Any

import streamlit as st

from tok.app.jobs import recipes
from tok.app.logic import saved
from tok.app.state import fields, view
from tok.app.widgets import pickers
from tok.app.widgets.form import Form
from tok.requests.shards import InspectRequest
from tok.workspace import store


def draw() -> None:
    known = [str(folder) for folder in map(saved.export_folder, store.names("exports")) if folder]
    view.put("path", view.get("path") or next(iter(known), None))

    def point_at(path: str) -> None:
        view.put("path", path)
        view.drop("decode_with", "dtype")  # These were chosen for other shards.

    label = "An export, a folder of shards or one shard"
    path = view.get("path")
    paths = list(dict.fromkeys(filter(None, [*known, path])))
    style: dict[str, Any] = {"accept_new_options": True, "placeholder": "Type a path", "index": None}
    fields.draw(st.selectbox, label, "path", path, paths, default=path, on_change=point_at, **style)
    tokenizer = pickers.other_tokenizer("Decode with", "decode_with", "the export's own tokenizer")
    form = Form(InspectRequest.groups(), doc=None)  # The document is chosen beside the result.
    form.draw_the_rest(1)
    form.button("Inspect", partial(recipes.inspecting, path, tokenizer, form.typed), disabled=not path, key="inspect")
