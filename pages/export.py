import streamlit as st

from tok.ui.forms import export_form, inspection_form
from tok.ui.results import export_result, inspection_result
from tok.ui.widgets import job_status, pickers, show
from tok.workspace import jobs

WRITE, INSPECT = "Write shards", "Inspect shards"

show.heading("Export", "Turn a corpus into shards that your trainer reads as they are.")
linked = jobs.get(st.query_params.get("job", ""))
usual = INSPECT if linked and linked.kind == "inspect" else WRITE
is_writing = pickers.mode("What to do", [WRITE, INSPECT], usual, key="export mode") == WRITE
job = job_status.current("export" if is_writing else "inspect")
form, outcome = st.columns([2, 3], gap="large")

with form, st.container(border=True), show.errors():
    if is_writing:
        export_form.draw()
    else:
        inspection_form.draw()

with outcome:
    if is_writing:
        advice = (
            "Choose a corpus, a tokenizer and your trainer, and press Export. "
            "Tok writes the shards, checks them, and gives you the lines to paste."
        )
        job_status.outcome(job, export_result.result, "Nothing exported yet", advice)
    else:
        advice = "Point at shards from Tok or any other tool to see their format and counts, and read their documents."
        job_status.outcome(job, inspection_result.result, "Nothing inspected yet", advice)
