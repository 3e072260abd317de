"""Draws the form that sweeps the sizes of a new or an existing BPE."""

from functools import partial

import streamlit as st

from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import saved, training_estimate
from tok.app.state import fields
from tok.app.widgets import pickers, training_fields
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form

_STARTS = {"new": "A new tokenizer", "existing": "An existing BPE"}


def draw() -> None:
    form = Form()
    first, second, third = st.columns(3, gap="medium")
    with first:
        picked = corpus_picker()
    with second:
        style = {"format_func": _STARTS.get, "required": True}
        is_new = fields.choice(st.segmented_control, "Start from", "start", list(_STARTS), "new", **style) == "new"
        if is_new:
            with form.place("pattern"), st.container(horizontal=True):
                largest = _largest_size(picked)
                pattern = training_fields.pattern()
        else:
            ref = pickers.tokenizer()
    with third:
        others = pickers.other_tokenizers("Others to show as points", "points", saved.available_offline("gpt2"))
        if picked and is_new:
            sample = training_fields.estimate(picked)
            form.button("Draw the curve", partial(recipes.sizes_of_new, picked, largest, pattern, sample, others))
        elif picked and ref:
            form.button("Draw the curve", partial(recipes.sizes_of_existing, picked, ref, others))


def _largest_size(picked: PickedCorpus | None) -> int:
    sizes = training_estimate.LARGEST_SIZES
    proposed = training_estimate.largest_size(picked.overview) if picked else sizes[0]
    return fields.choice(st.selectbox, "Largest size", "largest", sizes, proposed, format_func="{:,}".format)
