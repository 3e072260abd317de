"""Draws the form that sweeps the sizes of a new or an existing tokenizer, or of several methods."""

from functools import partial

import streamlit as st

from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import saved, training_estimate
from tok.app.state import fields
from tok.app.widgets import pickers, show, training_fields
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form
from tok.options.measuring import CURVE_METHODS, SweepOptions

_STARTS = {"new": "A new BPE", "existing": "An existing tokenizer", "methods": "Several methods"}
_FIRST_METHODS = ["bpe", "unigram", "sentencepiece", "wordpiece"]


def draw() -> None:
    form = Form([SweepOptions])
    first, second, third = st.columns([3, 4, 3], gap="medium")
    with first:
        picked = corpus_picker()
    with second:
        style = {"format_func": _STARTS.get, "required": True}
        start = fields.choice(st.segmented_control, "Start from", "start", list(_STARTS), "new", **style)
        if start == "new":
            with form.place("pattern"), st.container(horizontal=True):
                largest = _largest_size(picked)
                pattern = training_fields.pattern()
        elif start == "existing":
            ref = pickers.tokenizer()
        else:
            _method_fields(form, picked)
    with third:
        usual_points = [] if start == "methods" else saved.available_offline("gpt2")
        others = pickers.other_tokenizers("Others to show as points", "points", usual_points)
        bound = form.draw("bound")
        if bound:
            show.small("On a large corpus, the bound adds about half a minute for each size.")
        if not picked:
            return
        if start == "new":
            sample = training_fields.estimate(picked)
            recipe = partial(recipes.sizes_of_new, picked, largest, pattern, sample, others, bound=bound)
            form.button("Draw the curve", recipe)
        elif start == "methods":
            form.button("Draw the curves", partial(recipes.sizes_of_methods, picked, dict(form.typed), others))
        elif ref:
            form.button("Draw the curve", partial(recipes.sizes_of_existing, picked, ref, others, bound=bound))


def _proposed_size(picked: PickedCorpus | None) -> int:
    return training_estimate.largest_size(picked.overview) if picked else training_estimate.LARGEST_SIZES[0]


def _largest_size(picked: PickedCorpus | None) -> int:
    sizes = training_estimate.LARGEST_SIZES
    return fields.choice(
        st.selectbox, "Largest size", "largest", sizes, _proposed_size(picked), format_func="{:,}".format
    )


def _method_fields(form: Form, picked: PickedCorpus | None) -> None:
    with form.place("method"):
        help_text = "Each is trained at each size, on the same pre-tokens. min-tokens is slow, and needs much text."
        style = {"selection_mode": "multi", "help": help_text}
        form.typed["method"] = fields.choice(st.pills, "Methods", "method", CURVE_METHODS, _FIRST_METHODS, **style)
    left, right = st.columns(2)
    with left:
        largest = _proposed_size(picked)
        form.draw("sizes", default=f"{largest // 4}, {largest // 2}, {largest}", unset="2048, 8192, 32768")
    with right, form.place("pattern"):
        form.typed["pattern"] = training_fields.pattern()
