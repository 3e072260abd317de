"""The Export page, which writes shards and inspects them."""

import streamlit as st

from tok.app.export import export_form, export_result, inspect_form, inspect_result
from tok.app.state import view
from tok.app.widgets import job_status, pickers, show

WRITE = "Write shards"
INSPECT = "Inspect shards"

default_mode = INSPECT if job_status.named("inspect") else WRITE
with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Export", "Turn a corpus into shards that your trainer reads as they are.")
    is_writing = pickers.mode("What to do", [WRITE, INSPECT], default_mode) == WRITE
form, outcome = st.columns([2, 3], gap="large")

with form, st.container(border=True, gap="xsmall"), show.errors():
    if is_writing:
        export_form.draw(outcome)
    else:
        inspect_form.draw()

with outcome, show.errors():
    if not is_writing:
        advice = "Point at shards from Tok or any other tool to see their format and counts, and read their documents."
        job_status.outcome("inspect", inspect_result.result, "Nothing inspected yet", advice)
    elif view.get("export") and not job_status.named("export"):
        export_result.without_job(view.get("export"))
    else:
        advice = (
            "Choose a corpus, a tokenizer and your trainer, and press Export. "
            "Tok writes the shards, checks them, and gives you the lines to paste."
        )
        job_status.outcome("export", export_result.result, "Nothing exported yet", advice)
