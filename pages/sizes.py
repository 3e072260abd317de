"""The Sizes page, which draws compression against vocabulary size."""

import streamlit as st

from tok.app.sizes import sizes_form, sizes_result
from tok.app.widgets import job_status, show

show.heading(
    "Sizes", "See how compression grows with vocabulary size, for one method or several, and which size suits you."
)
with st.container(border=True), show.errors():
    sizes_form.draw()

advice = "A smaller BPE is the start of a larger one, so one training holds every size. Press Draw the curve."
job_status.outcome("sizes", sizes_result.result, "No curve yet", advice)
