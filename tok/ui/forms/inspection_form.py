"""Pointing at anyone's shards."""

import streamlit as st

from tok.options import OF_VERB
from tok.studio import library, recipes
from tok.ui.widgets import job_status, pickers
from tok.ui.widgets.fields import Fields
from tok.workspace import store


def draw() -> None:
    label = "An export, a folder of shards or one shard"
    known = [str(folder) for folder in map(library.export_folder, store.names("exports")) if folder]
    path = st.selectbox(label, known, accept_new_options=True, placeholder="Type a path")
    tokenizer = pickers.other_tokenizer("Decode with", "inspect with", "the export's own tokenizer")
    fields = Fields("inspect", OF_VERB["inspect"], doc=None)  # the result shows any document
    fields.draw_the_rest(1)
    if st.button("Inspect", type="primary", width="stretch", disabled=not path, key="inspect") and path:
        job_status.start(recipes.inspecting(path, tokenizer, fields.typed))
