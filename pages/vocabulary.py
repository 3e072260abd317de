"""The Vocabulary page, which searches a tokenizer's tokens and checks them."""

import streamlit as st

from tok.app.logic import saved
from tok.app.vocabulary import modes
from tok.app.widgets import pickers, show
from tok.app.widgets.corpus_form import corpus_picker

with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Vocabulary", "Search a tokenizer's tokens, and find what is wrong with them.")
    is_listing = pickers.mode("What to do", ["Tokens", "Findings"]) == "Tokens"
first, second, third = st.columns(3, gap="medium")
with first:
    chosen = pickers.tokenizer()
with second:
    corpus = corpus_picker("Count uses in" if is_listing else "Corpus")
if is_listing:
    with third:
        beside = pickers.other_tokenizer("Compare with", "beside", "another tokenizer")
    if chosen:
        if beside and saved.why_not_usable(beside):
            beside = None
        modes.tokens(chosen, corpus, beside)
else:
    modes.findings(chosen, corpus, third)
