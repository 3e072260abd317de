"""Pointing at anyone's shards."""

from functools import partial
from typing import Any

import streamlit as st

from tok.app import saved
from tok.app.jobs import recipes
from tok.app.state import view
from tok.app.widgets import pickers
from tok.app.widgets.form import Form
from tok.requests.shards import InspectRequest
from tok.workspace import store


def draw() -> None:
    known = [str(folder) for folder in map(saved.export_folder, store.names("exports")) if folder]
    view.put("path", view.get("path") or next(iter(known), None))

    def point_at(path: str) -> None:
        view.put("path", path)
        view.drop("decode_with", "dtype")  # they were said of other shards

    label, path = "An export, a folder of shards or one shard", view.get("path")
    paths = list(dict.fromkeys(filter(None, [*known, path])))
    look: dict[str, Any] = {"accept_new_options": True, "placeholder": "Type a path", "index": None}
    view.draw(st.selectbox, label, "path", path, paths, default=path, on_change=point_at, **look)
    tokenizer = pickers.other_tokenizer("Decode with", "decode_with", "the export's own tokenizer")
    form = Form(InspectRequest.groups(), doc=None)  # the result shows any document
    form.draw_the_rest(1)
    form.button("Inspect", partial(recipes.inspecting, path, tokenizer, form.typed), disabled=not path, key="inspect")
