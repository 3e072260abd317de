import streamlit as st

from tok.api.compare import DEFAULT_TOKEN_BUDGET
from tok.studio import recipes
from tok.ui.results import comparison_result
from tok.ui.widgets import job_status, pickers, show

SIDES = {"all": "All text", "val": "Held out", "train": "Training"}

show.heading("Compare", "Measure tokenizers on your corpus, overall and by group.")
job = job_status.current("compare")

with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = pickers.corpus()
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
        about_budget = "The training budget that the rare share is worked out for."
        budget = st.text_input("Token budget", DEFAULT_TOKEN_BUDGET, help=about_budget, width=130)
        start = st.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start")
    if trained and on == "val":
        show.small(f"{trained} was trained on this corpus, so the held-out text is measured: the rest flatters it.")
    if start and picked and baseline:
        options = {"parallel": parallel, "token_budget": None if budget == DEFAULT_TOKEN_BUDGET else budget}
        job_status.start(recipes.comparing(picked, chosen, "all" if parallel else on, baseline, options))

advice = (
    "Choose a corpus and some tokenizers, and press Compare. "
    "Measurements are kept, so adding one later measures only that one."
)
job_status.outcome(job, comparison_result.result, "Nothing compared yet", advice)
