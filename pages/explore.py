"""The Explore page, which shows how tokenizers split a text."""

import streamlit as st

from tok.app.explore import details, explorer, first_steps
from tok.app.explore.inputs import MAX_TOKENIZERS
from tok.app.logic import saved
from tok.app.widgets import pickers, show

title, picker = st.columns(explorer.COLUMNS, vertical_alignment="bottom")
with title:
    show.heading("Explore", "See how tokenizers split your text.")
main = st.container()
first_steps.draw()  # It may add a tokenizer, so it runs before the picker.
with picker:
    chosen = pickers.tokenizers("Tokenizers, up to four", saved.available_offline("gpt2"), most=MAX_TOKENIZERS)
    failures = details.load_failures(chosen)
with main:
    explorer.draw(chosen, failures)
