import streamlit as st

from tok.options import OF_VERB
from tok.studio import recipes
from tok.ui.forms import training_form
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.results import comparison_result
from tok.ui.widgets import job_status, pickers, show
from tok.ui.widgets.fields import Fields

SIDES = {"all": "All text", "val": "Held out", "train": "Training"}

show.heading("Compare", "Measure tokenizers on your corpus, overall and by group.")
job = job_status.current("compare")

with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = corpus_picker()
    with right:
        beside = "bytes" if pickers.current_tokenizer() == "gpt2" else "gpt2"
        chosen = pickers.tokenizers("Tokenizers", "compared", [beside])
    trained = picked.first_trained(chosen) if picked else None
    languages = picked.survey.languages if picked else []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parallel = st.selectbox(
            "Parallel text, against",
            languages,
            languages.index("eng_Latn") if "eng_Latn" in languages else None,
            placeholder="not parallel",
            help="For translations of the same lines, a file a language, as in FLORES or `parallel-sample`.",
        )
        on = st.segmented_control(
            "Measure on",
            list(SIDES),
            default="val" if picked and trained and picked.own_split(trained) and not parallel else "all",
            format_func=SIDES.__getitem__,
            required=True,
            disabled=bool(parallel),
        )
        baseline = st.selectbox("Baseline", chosen, min(1, len(chosen) - 1) if trained else 0)
        start = st.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start")
    fields = Fields("compare", OF_VERB["compare"], parallel=parallel, on="all" if parallel else on)
    with st.expander("More options"):
        training_form.held_out(fields)
        fields.draw_the_rest(3)
    if trained and on == "val":
        show.small(f"{trained} was trained on this corpus, so the held-out text is measured: the rest flatters it.")
    if start and picked and baseline:
        job_status.start(recipes.comparing(picked, chosen, baseline, fields.typed))

advice = (
    "Choose a corpus and some tokenizers, and press Compare. "
    "Measurements are kept, so adding one later measures only that one."
)
job_status.outcome(job, comparison_result.result, "Nothing compared yet", advice)
