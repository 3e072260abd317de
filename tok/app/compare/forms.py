"""The forms of a comparison and of a count, which start from the same corpus and tokenizers."""

from functools import partial

import streamlit as st

from tok.app.field_names import SPLIT_LABELS
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import view
from tok.app.train import form as training_form
from tok.app.widgets import chat_form, show
from tok.app.widgets.form import Form, more_options
from tok.requests.measuring import CompareRequest, CountRequest
from tok.workspace import refs


def comparison(picked: PickedCorpus | None, chosen: list[str]) -> None:
    form = Form(CompareRequest.groups())
    trained = picked.first_trained(chosen) if picked else None
    languages = picked.overview.languages if picked else []
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        advice = (
            "If the files are line-by-line translations, as in FLORES, pick the language to compare the others with."
        )
        look = {"placeholder": "not parallel", "help": advice, "clearable": True}
        english = "eng_Latn" if picked and picked.ref == "parallel-sample" else None  # names alone prove nothing
        parallel = view.choice(
            st.selectbox, "Parallel text: reference language", "parallel", languages, english, **look
        )
        usual = "val" if picked and picked.own_split(*chosen) and not parallel else "all"
        look = {"format_func": SPLIT_LABELS.get, "required": True, "disabled": bool(parallel)}
        on = view.choice(
            st.segmented_control, "Measure on", "on", ["all"] if parallel else list(SPLIT_LABELS), usual, **look
        )
        rival = next((ref for ref in chosen if ref != trained), trained)
        baseline = view.choice(st.selectbox, "Baseline", "baseline", chosen, rival, format_func=refs.label)
    form.typed |= {"parallel": parallel, "on": on}
    chat_form.for_measuring(form, picked)
    with form.folded(more_options()):
        form.draw_the_rest(3, training_form.held_out(form, picked, chosen))
    form.say_what_is_folded()
    if trained and on == "val":
        flattered = refs.label(trained)
        show.small(f"{flattered} was trained on this corpus, so only held-out text is measured, to be fair.")
    if row.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start") and picked:
        form.start(partial(recipes.comparing, picked, chosen, baseline, form.typed))


def count(picked: PickedCorpus | None, chosen: list[str]) -> None:
    form = Form(CountRequest.groups(), limit=None)  # the result holds any limit against its counts
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        form.draw("by", default="file")
        form.draw("seq_len")
    chat_form.for_measuring(form, picked)
    with form.folded(more_options()):
        form.draw_the_rest(3)
    form.say_what_is_folded()
    if row.button("Count", type="primary", disabled=not (picked and chosen), width=160, key="start") and picked:
        form.start(partial(recipes.counting_tokens, picked, chosen, form.typed))
