import streamlit as st

from tok.api import choices, library, names
from tok.ui import navigation, pickers, running, show, sizes, training

STARTS = ["A new tokenizer", "An existing BPE"]
LARGEST_SIZES = [2**power for power in range(12, 19)]
BYTES_A_TOKEN_LEARNED = 200  # below this much text for each entry, a corpus runs out of pairs

show.heading("Sizes", "Every vocabulary size from one run, exactly, and the one that suits your model.")
job = running.current("sizes")

with st.container(border=True), show.errors():
    first, second, third = st.columns(3, gap="medium")
    with first:
        picked = pickers.corpus()
    with second:
        start = st.segmented_control(
            "Start from", STARTS, default=navigation.chosen("sizes_from", STARTS[0]), required=True
        )
        if start == STARTS[0]:
            text_bytes = picked.survey.preview.text_bytes if picked else 0
            fitting = [
                size for size in LARGEST_SIZES[:-1] if size * BYTES_A_TOKEN_LEARNED <= text_bytes
            ] or LARGEST_SIZES[:1]
            with st.container(horizontal=True):
                largest = st.selectbox("Largest size", LARGEST_SIZES, len(fitting) - 1, format_func="{:,}".format)
                pattern = training.pattern()
            name = names.free_name("tokenizers", f"{picked.name[:22] if picked else 'my'}-{largest}")
        else:
            name = pickers.tokenizer()
    with third:
        others = pickers.other_tokenizers(
            "Others to show as points", "points", [n for n in ["gpt2"] if not library.needs_download(n)]
        )
        sample = training.estimate(picked) if picked and start == STARTS[0] else {}
        if st.button("Draw the curve", type="primary", width="stretch", disabled=not picked) and picked:
            commands, split = [], training.split_of(name)
            if start != STARTS[0]:
                pickers.load(name).as_bpe("be cut to smaller sizes")
            else:
                commands.append(
                    running.command(
                        "train", corpus=picked.corpus, vocab_size=largest, pattern=pattern, name=name, **sample
                    )
                )
            held_out = bool(commands) or (
                picked.survey.is_training_text_of(library.tokenizer_record(name)) and split.get("val_frac") != 0
            )
            measuring = {"corpus": picked.corpus, **sample, **({"on": "val", **split} if held_out else {})}
            commands.append(
                running.command("sweep", tokenizers=[name], **measuring, with_train=held_out, step=choices.STEP)
            )
            sweep_step = len(commands) - 1
            if others:
                commands.append(running.command("compare", tokenizers=others, **measuring))
            running.start(
                "sizes",
                f"Measuring every size of {name}",
                commands,
                name=name,
                corpus=picked.name,
                sweep_step=sweep_step,
            )

if not job:
    show.empty(
        "No curve yet",
        "A smaller BPE is the start of a larger one, so one training holds every size. Press Draw the curve.",
    )
elif running.finished(job):
    sizes.result(job)
    running.details(job)
