import streamlit as st

from tok.studio import estimates, library, recipes
from tok.ui import navigation
from tok.ui.forms import training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.results import sizes_result
from tok.ui.widgets import job_status, pickers, show

NEW, EXISTING = "A new tokenizer", "An existing BPE"

show.heading("Sizes", "Every vocabulary size from one run, exactly, and the one that suits your model.")
job = job_status.current("sizes")

with st.container(border=True), show.errors():
    first, second, third = st.columns(3, gap="medium")
    with first:
        picked = corpus_picker()
    with second:
        usual = EXISTING if navigation.chosen("sizes_of_existing") else NEW
        is_new = st.segmented_control("Start from", [NEW, EXISTING], default=usual, required=True) == NEW
        if is_new:
            fitting = estimates.LARGEST_SIZES.index(estimates.largest_size(picked.survey)) if picked else 0
            with st.container(horizontal=True):
                largest = st.selectbox("Largest size", estimates.LARGEST_SIZES, fitting, format_func="{:,}".format)
                pattern = training_form.pattern()
        else:
            name = pickers.tokenizer()
    with third:
        others = pickers.other_tokenizers("Others to show as points", "points", library.at_hand("gpt2"))
        sample = training_form.estimate(picked) if picked and is_new else {}
        if st.button("Draw the curve", type="primary", width="stretch", disabled=not picked) and picked:
            if is_new:
                job_status.start(recipes.sizes_of_new(picked, largest, pattern, sample, others))
            pickers.load(name).as_bpe("be cut to smaller sizes")
            job_status.start(recipes.sizes_of_existing(picked, name, others))

advice = "A smaller BPE is the start of a larger one, so one training holds every size. Press Draw the curve."
job_status.outcome(job, sizes_result.result, "No curve yet", advice)
