from functools import partial

import streamlit as st

from tok.app import estimates, saved
from tok.app.jobs import recipes
from tok.app.sizes import result as sizes_result
from tok.app.state import view
from tok.app.train import form as training_form
from tok.app.widgets import job_status, pickers, show
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form

STARTS = {"new": "A new tokenizer", "existing": "An existing BPE"}

show.heading("Sizes", "See how compression grows with vocabulary size, and which size suits your model.")
form = Form()
with st.container(border=True), show.errors():
    first, second, third = st.columns(3, gap="medium")
    with first:
        picked = corpus_picker()
    with second:
        look = {"format_func": STARTS.get, "required": True}
        is_new = view.choice(st.segmented_control, "Start from", "start", list(STARTS), "new", **look) == "new"
        ref = None if is_new else pickers.tokenizer()
        if is_new:
            sizes = estimates.LARGEST_SIZES
            fitting = estimates.largest_size(picked.overview) if picked else sizes[0]
            with form.place("pattern"), st.container(horizontal=True):
                largest = view.choice(
                    st.selectbox, "Largest size", "largest", sizes, fitting, format_func="{:,}".format
                )
                pattern = training_form.pattern()
    with third:
        others = pickers.other_tokenizers("Others to show as points", "points", saved.at_hand("gpt2"))
        if picked and is_new:
            sample = training_form.estimate(picked)
            form.button("Draw the curve", partial(recipes.sizes_of_new, picked, largest, pattern, sample, others))
        elif picked and ref:
            form.button("Draw the curve", partial(recipes.sizes_of_existing, picked, ref, others))

advice = "A smaller BPE is the start of a larger one, so one training holds every size. Press Draw the curve."
job_status.outcome("sizes", sizes_result.result, "No curve yet", advice)
