"""The Choose page, which trains several tokenizers on a corpus and picks one."""

import streamlit as st

from tok.app.choose import choice_form, choice_result
from tok.app.widgets import job_status, show

show.heading(
    "Choose",
    "Which tokenizer should I use? Tok trains several on your text, and picks the cheapest that you can ship.",
)
left, outcome = st.columns([1, 2], gap="large")

with left, st.container(border=True, gap="xsmall"), show.errors():
    choice_form.draw()

with outcome:
    advice = "Pick a corpus, say how large your model is, and press Choose for me. The sample takes seconds."
    job_status.outcome("choose", choice_result.result, "Nothing chosen yet", advice)
