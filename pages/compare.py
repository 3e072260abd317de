from functools import partial

import streamlit as st

from tok.options import OF_VERB
from tok.studio import recipes
from tok.ui import view
from tok.ui.forms import training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.results import comparison_result
from tok.ui.widgets import job_status, pickers, show
from tok.ui.widgets.form import Form, more_options
from tok.workspace import refs

SIDES = {"all": "All text", "val": "Held out", "train": "Training"}

show.heading("Compare", "Measure tokenizers on your corpus, overall and by group.")
form = Form(OF_VERB["compare"])
with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = corpus_picker()
    with right:
        chosen = pickers.tokenizers("Tokenizers", ["bytes" if pickers.leading_tokenizer() == "gpt2" else "gpt2"])
    trained = picked.first_trained(chosen) if picked else None
    languages = picked.survey.languages if picked else []
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        advice = "For translations of the same lines, a file a language, as in FLORES or `parallel-sample`."
        look = {"placeholder": "not parallel", "help": advice, "clearable": True}
        english = "eng_Latn" if "eng_Latn" in languages else None
        parallel = view.choice(st.selectbox, "Parallel text, against", "parallel", languages, english, **look)
        usual = "val" if picked and picked.own_split(*chosen) and not parallel else "all"
        look = {"format_func": SIDES.get, "required": True, "disabled": bool(parallel)}
        on = view.choice(st.segmented_control, "Measure on", "on", ["all"] if parallel else list(SIDES), usual, **look)
        rival = next((ref for ref in chosen if ref != trained), trained)
        baseline = view.choice(st.selectbox, "Baseline", "baseline", chosen, rival, format_func=refs.label)
    form.typed |= {"parallel": parallel, "on": on}
    if picked and picked.survey.holds_conversations:
        form.draw("chat")
    with form.folded(more_options()):
        form.draw_the_rest(3, training_form.held_out(form, picked, chosen))
    form.say_what_is_folded()
    if trained and on == "val":
        flattered = refs.label(trained)
        show.small(f"{flattered} was trained on this corpus, so the held-out text is measured: the rest flatters it.")
    if row.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start") and picked:
        form.start(partial(recipes.comparing, picked, chosen, baseline, form.typed))

advice = (
    "Choose a corpus and some tokenizers, and press Compare. "
    "Measurements are kept, so adding one later measures only that one."
)
job_status.outcome("compare", comparison_result.result, "Nothing compared yet", advice)
