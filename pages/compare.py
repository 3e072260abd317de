import streamlit as st

from tok.api import library
from tok.ui import comparison, pickers, running, show, training

SIDES = {"all": "All text", "val": "Held out", "train": "Training"}

show.heading("Compare", "Measure tokenizers on your corpus, overall and by group.")

job = running.current("compare")

with st.container(border=True), show.errors():
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picked = pickers.corpus()
    with right:
        chosen = pickers.tokenizers(
            "Tokenizers", "compared", ["gpt2", "bytes"] if pickers.current_tokenizer() == "gpt2" else ["gpt2"]
        )
    trained = [name for name in chosen if picked and picked.survey.is_training_text_of(library.tokenizer_record(name))]
    split = training.split_of(trained[0]) if trained else {}
    languages = sorted({file.name.partition(".")[0] for file in picked.survey.plan.files}) if picked else []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        parallel = st.selectbox(
            "Parallel text, against",
            languages if len(languages) > 1 else [],
            languages.index("eng_Latn") if "eng_Latn" in languages and len(languages) > 1 else None,
            placeholder="not parallel",
            help="For translations of the same lines, a file a language, as in FLORES or `parallel-sample`.",
        )
        default = "val" if trained and not parallel and split.get("val_frac") != 0 else "all"
        on = st.segmented_control(
            "Measure on",
            list(SIDES),
            default=default,
            format_func=SIDES.__getitem__,
            required=True,
            disabled=bool(parallel),
        )
        baseline = st.selectbox("Baseline", chosen, min(1, len(chosen) - 1) if trained else 0)
        budget = st.text_input(
            "Token budget", "10G", help="The training budget that the rare share is worked out for.", width=130
        )
        start = st.button("Compare", type="primary", disabled=not (picked and chosen), width=160, key="start")
    if trained and on == "val":
        show.small(
            f"{trained[0]} was trained on this corpus, so the held-out text is measured: the rest would flatter it."
        )
    if start and picked and baseline:
        options = {"parallel": parallel} if parallel else {"on": on, **split} if on != "all" else {}
        options |= {
            "baseline": baseline != chosen[0] and library.tokenizer_reference(baseline),
            "token_budget": budget != "10G" and budget,
        }
        command = running.command("compare", corpus=picked.corpus, tokenizers=chosen, **options)
        running.start("compare", f"Comparing on {picked.name}", [command], corpus=picked.name, tokenizers=chosen)

if not job:
    show.empty(
        "Nothing compared yet",
        "Choose a corpus and some tokenizers, and press Compare. Measurements are kept, "
        "so adding one later measures only that one.",
    )
elif running.finished(job):
    comparison.result(job)
    running.details(job)
