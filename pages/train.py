from typing import Any

import streamlit as st

from tok.api import choices, library, names
from tok.ui import pickers, running, show, training
from tok.workspace import store

MODES = {
    "New": ("train", "Train", "bpe", "A byte-level BPE from nothing. It can spell any text, so it never loses any."),
    "Extend": (
        "extend",
        "Extend",
        "extended",
        "Add tokens for a new language or domain. Every old id keeps its meaning.",
    ),
    "Prune": ("prune", "Prune", "pruned", "Remove the tokens that this corpus needs least. The result stays lossless."),
}

show.heading("Train", "Make a tokenizer from your corpus, or adapt an existing one to it.")
job = running.current("train")
form, outcome = st.columns([2, 3], gap="large")

with form, st.container(border=True):
    mode = st.segmented_control("What to do", list(MODES), default="New", required=True, label_visibility="collapsed")
    verb, action, suffix, explanation = MODES[mode]
    show.small(explanation)
    picked, source, second = pickers.corpus(), None, None
    main, more = st.container(), st.expander("More options")
    options: dict[str, Any]
    if mode == "New":
        preset = more.selectbox("Preset", list(choices.TRAINING_PRESETS), None, placeholder="none")
        with main:
            options = training.new_tokenizer_options(preset)
        with more:
            options |= training.role_options()
    else:
        with main:
            source = pickers.tokenizer("Start from")
            if mode == "Extend":
                options = {"add": st.number_input("Tokens to add", 1, value=4000, step=500)}
            else:
                options = {"vocab_size": st.number_input("Size to reach", 256, value=16384, step=1024)}
            second = st.selectbox(
                "Also measure on", library.corpus_names(), None, placeholder="a corpus that should not get worse"
            )
    with more:
        options |= training.held_out_option() | (training.counting_options(picked) if mode != "Prune" else {})
    stem = names.short_name(source) if source else picked.name if picked else "my"
    name = pickers.suggested("Name", names.free_name("tokenizers", f"{stem}-{suffix}"), "new name")
    if picked and mode != "Prune":
        options |= training.estimate(picked)
    if st.button(action, type="primary", width="stretch", disabled=not picked, key="start") and picked:
        with show.errors():
            names.check_name("tokenizers", name)
            store.check_unused("tokenizers", name)
            if source:
                pickers.load(source).as_bpe(f"be {suffix}", byte_level=True)
            named = [library.tokenizer_reference(source)] if source else []
            commands = [running.command(verb, *named, corpus=picked.corpus, **options, name=name)]
            if source and second:
                commands.append(running.command("compare", corpus=library.corpus(second), tokenizers=[source, name]))
            running.start(
                "train", f"Making {name}", commands, name=name, corpus=picked.name, source=source, second=second
            )

with outcome:
    if not job:
        show.empty(
            "Nothing trained yet",
            "Choose a corpus and press Train. The sample takes seconds; Add points Tok at your own text.",
        )
    elif running.finished(job):
        training.result(job)
        running.details(job)
