"""Draws the forms of a comparison and of a count, which start from the same corpus and tokenizers."""

from functools import partial

import streamlit as st

from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic.field_names import SPLIT_LABELS
from tok.app.state import fields
from tok.app.widgets import chat_form, show, training_fields
from tok.app.widgets.form import Form, more_options
from tok.requests.measuring import CompareRequest, CountRequest
from tok.workspace import refs


def comparison(picked: PickedCorpus | None, chosen: list[str]) -> None:
    form = Form(CompareRequest.groups())
    trained = picked.first_trained(chosen) if picked else None
    languages = picked.overview.languages if picked else []
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        help_text = (
            "If the files are line-by-line translations, as in FLORES, pick the language to compare the others with."
        )
        style = {"placeholder": "not parallel", "help": help_text, "clearable": True}
        english = "eng_Latn" if picked and picked.ref == "parallel-sample" else None  # File names alone prove nothing.
        parallel = fields.choice(
            st.selectbox, "Parallel text: reference language", "parallel", languages, english, **style
        )
        usual = "val" if picked and picked.own_split(*chosen) and not parallel else "all"
        style = {"format_func": SPLIT_LABELS.get, "required": True, "disabled": bool(parallel)}
        on = fields.choice(
            st.segmented_control, "Measure on", "on", ["all"] if parallel else list(SPLIT_LABELS), usual, **style
        )
        first_other = next((ref for ref in chosen if ref != trained), trained)
        baseline = fields.choice(st.selectbox, "Baseline", "baseline", chosen, first_other, format_func=refs.label)
    form.typed |= {"parallel": parallel, "on": on}
    chat_form.for_measuring(form, picked)
    with form.folded(more_options()):
        form.draw_the_rest(3, training_fields.held_out(form, picked, chosen))
    form.say_what_is_folded()
    if trained and on == "val":
        name = refs.label(trained)
        show.small(f"{name} was trained on this corpus, so only held-out text is measured, to be fair.")
    if row.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start") and picked:
        form.start(partial(recipes.comparing, picked, chosen, baseline, form.typed))


def count(picked: PickedCorpus | None, chosen: list[str]) -> None:
    form = Form(CountRequest.groups(), limit=None)  # The limit is asked for beside the result.
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        form.draw("by", default="file")
        form.draw("seq_len")
    chat_form.for_measuring(form, picked)
    with form.folded(more_options()):
        form.draw_the_rest(3)
    form.say_what_is_folded()
    if row.button("Count", type="primary", disabled=not (picked and chosen), width=160, key="start") and picked:
        form.start(partial(recipes.counting_tokens, picked, chosen, form.typed))
