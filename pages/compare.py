import streamlit as st

from tok.app.compare import count_result
from tok.app.compare import forms as measuring_forms
from tok.app.compare import result as comparison_result
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker

MEASURE, COUNT = "Full comparison", "Count tokens"

with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Compare", "See which tokenizer needs the fewest tokens for your text, or count tokens by file.")
    is_counting = pickers.mode("What to do", [MEASURE, COUNT], COUNT if job_status.named("count") else MEASURE) == COUNT
with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = corpus_picker(for_counting=is_counting)
    with right:
        chosen = pickers.tokenizers("Tokenizers", ["bytes" if pickers.leading_tokenizer() == "gpt2" else "gpt2"])
    (measuring_forms.count if is_counting else measuring_forms.comparison)(picked, chosen)

if is_counting:
    advice = "Press Count for the tokens in each file, largest first, and for how long the documents are."
    job_status.outcome("count", count_result.result, "Nothing counted yet", advice)
else:
    advice = (
        "Choose a corpus and some tokenizers, and press Compare. "
        "Measurements are kept, so adding one later measures only that one."
    )
    job_status.outcome("compare", comparison_result.result, "Nothing compared yet", advice)
