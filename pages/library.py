"""The Library page, which lists everything in the workspace."""

import streamlit as st

from tok.app.library import shelves
from tok.app.widgets import pickers, show
from tok.base.paths import home

SHELVES = {
    "Tokenizers": shelves.tokenizers,
    "Corpora": shelves.corpora,
    "Exports": shelves.exports,
    "Jobs": shelves.job_list,
}

show.heading("Library", "Everything that you have made or added.")
shelf = pickers.mode("Shelf", list(SHELVES), key="shelf")
with st.container(gap="xsmall"):
    SHELVES[shelf]()
show.small(f"The workspace is plain folders in {home()}")
