"""The Compare page, which measures tokenizers on a corpus or counts its tokens."""

import streamlit as st

from tok.app.compare import comparison_result, count_result, measuring_forms
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker

MEASURE = "Full comparison"
COUNT = "Count tokens"

with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Compare", "See which tokenizer needs the fewest tokens for your text, or count tokens by file.")
    default_mode = COUNT if job_status.named("count") else MEASURE
    is_counting = pickers.mode("What to do", [MEASURE, COUNT], default_mode) == COUNT
with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = corpus_picker(for_counting=is_counting)
    with right:
        baseline = "bytes" if pickers.leading_tokenizer() == "gpt2" else "gpt2"
        chosen = pickers.tokenizers("Tokenizers", [baseline])
    if is_counting:
        measuring_forms.count(picked, chosen)
    else:
        measuring_forms.comparison(picked, chosen)

if is_counting:
    advice = "Press Count for the tokens in each file, largest first, and for how long the documents are."
    job_status.outcome("count", count_result.result, "Nothing counted yet", advice)
else:
    advice = (
        "Choose a corpus and some tokenizers, and press Compare. "
        "Measurements are kept, so adding one later measures only that one."
    )
    job_status.outcome("compare", comparison_result.result, "Nothing compared yet", advice)
