"""The Train page, which makes a new tokenizer or adapts an existing one."""

import streamlit as st

from tok.app.train import training_form
from tok.app.widgets import job_status, show, training_result

show.heading("Train", "Make a tokenizer from your corpus, or adapt an existing one to it.")
left, outcome = st.columns([2, 3], gap="large")

with left, st.container(border=True, gap="xsmall"), show.errors():
    mode = training_form.mode_switch()
    training_form.draw(mode)

with outcome:
    advice = f"Choose a corpus and press {mode.verb.title()}. The sample takes seconds. For your own text, press Add."
    job_status.outcome("train", training_result.result, "Nothing trained yet", advice)
