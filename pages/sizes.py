import streamlit as st

from tok.api import estimates, library, recipes
from tok.ui import navigation, pickers, running, show, sizes, training_form

NEW, EXISTING = "A new tokenizer", "An existing BPE"

show.heading("Sizes", "Every vocabulary size from one run, exactly, and the one that suits your model.")
job = running.current("sizes")

with st.container(border=True), show.errors():
    first, second, third = st.columns(3, gap="medium")
    with first:
        picked = pickers.corpus()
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
                running.start(recipes.sizes_of_new(picked, largest, pattern, sample, others))
            pickers.load(name).as_bpe("be cut to smaller sizes")
            running.start(recipes.sizes_of_existing(picked, name, others))

advice = "A smaller BPE is the start of a larger one, so one training holds every size. Press Draw the curve."
running.outcome(job, sizes.result, "No curve yet", advice)
