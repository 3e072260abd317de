import streamlit as st

from tok.ui import view
from tok.ui.forms import export_form, inspection_form
from tok.ui.results import export_result, inspection_result
from tok.ui.widgets import job_status, pickers, show

WRITE, INSPECT = "Write shards", "Inspect shards"

usual = INSPECT if job_status.named("inspect") else WRITE
with st.container(horizontal=True, vertical_alignment="center"):
    show.heading("Export", "Turn a corpus into shards that your trainer reads as they are.")
    is_writing = pickers.mode("What to do", [WRITE, INSPECT], usual) == WRITE
form, outcome = st.columns([2, 3], gap="large")

with form, st.container(border=True, gap="xsmall"), show.errors():
    if is_writing:
        export_form.draw(outcome)
    else:
        inspection_form.draw()

with outcome, show.errors():
    if not is_writing:
        advice = "Point at shards from Tok or any other tool to see their format and counts, and read their documents."
        job_status.outcome("inspect", inspection_result.result, "Nothing inspected yet", advice)
    elif view.get("export") and not job_status.named("export"):
        export_result.saved(view.get("export"))
    else:
        advice = (
            "Choose a corpus, a tokenizer and your trainer, and press Export. "
            "Tok writes the shards, checks them, and gives you the lines to paste."
        )
        job_status.outcome("export", export_result.result, "Nothing exported yet", advice)
