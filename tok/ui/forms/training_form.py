"""The controls of training. Each function gives options for a command, with None for what is usual."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.base.units import duration, short
from tok.studio import estimates, glossary
from tok.studio.recipes import Options, PickedCorpus
from tok.ui.widgets import show

_PATTERN_HELP = (
    "How text is cut into pieces before merging; no token crosses a cut. `o200k` (GPT-4o) keeps combining marks in "
    "their words. You can also type a regular expression."
)
_WEIGHTED_GROUPS_SHOWN = 20


def pattern(default: str = "o200k") -> str:
    named = list(glossary.PATTERNS)
    chosen = st.selectbox("Split pattern", named, named.index(default), accept_new_options=True, help=_PATTERN_HELP)
    return chosen or default


def new_tokenizer(more: DeltaGenerator) -> Options:
    """The rarer controls go into `more`."""
    preset_name = more.selectbox("Preset", list(glossary.TRAINING_PRESETS), None, placeholder="none")
    preset = glossary.TRAINING_PRESETS.get(preset_name or "")
    advice = "Not sure? The Sizes page shows every size from one run."
    size = st.number_input("Vocabulary size", 257, value=preset.vocab_size if preset else 32768, step=1024, help=advice)
    options: dict[str, Any] = {
        "preset": preset_name,
        "vocab_size": size,
        "pattern": pattern(preset.pattern if preset else "o200k"),
        "special": _specials(list(preset.specials) if preset else ["<|endoftext|>"]),
    }
    for role in ("bos", "eos", "pad"):
        options[f"{role}_token"] = more.text_input(f"{role.upper()} token", placeholder="optional")
    options["reserve"] = more.number_input("Reserved special tokens", 0, help="Spare ids, to rename later.") or None
    options["chat_template"] = more.text_input("Chat template file", placeholder="optional")
    return options


def _specials(usual: list[str]) -> list[str] | None:
    advice = "They take the first ids, in this order. With none, the usual ones are kept."
    typed = st.text_area("Special tokens, one a line", "\n".join(usual), "content", help=advice)
    specials = [line.strip() for line in typed.splitlines() if line.strip()]
    return None if specials == usual else specials


def new_size(verb: str) -> Options:
    if verb == "extend":
        return {"add": st.number_input("Tokens to add", 1, value=4000, step=500)}
    return {"vocab_size": st.number_input("Size to reach", 256, value=16384, step=1024)}


def counting(picked: PickedCorpus | None) -> Options:
    frequency = st.number_input("Minimum frequency of a pair", 1, value=2)
    return {"min_frequency": None if frequency == 2 else frequency, "weight": _weights(picked) if picked else None}


def _weights(picked: PickedCorpus) -> list[str]:
    groups = picked.survey.preview.groups.most_common(_WEIGHTED_GROUPS_SHOWN)
    if len(groups) < 2:
        return []
    show.small("Weights scale a group's counts, so that a small language gets its share of the vocabulary.")
    rows = [{"group": name, "weight": 1.0} for name, _ in groups]
    edited = st.data_editor(rows, hide_index=True, disabled=["group"], key=f"weights {picked.name}")
    return [f"{row['group']}={row['weight']:g}" for row in edited if row["weight"] not in (1, None)]


def held_out() -> Options:
    advice = "Never trained on, so that figures on it are honest."
    percent = st.number_input("Held out, %", 0.0, 90.0, 1.0, 0.5, format="%g", help=advice)
    return {"val_frac": None if percent == 1 else round(percent / 100, 6)}


def estimate(picked: PickedCorpus) -> Options:
    """Shows roughly what training will take, and for a very large corpus proposes a sample."""
    expected, sample = estimates.estimate_training(picked.survey), None
    if proposed := expected.proposed_sample:
        advice = "This corpus is very large, and more text would change few merges. Export always takes everything."
        if st.checkbox(f"Train on a seeded sample of {short(proposed, 'B')}", True, help=advice):
            expected, sample = estimates.estimate_training(picked.survey, proposed), proposed
    memory = short(float(f"{expected.memory_bytes:.1g}"), "B")
    show.small(f"Roughly {duration(expected.seconds)} and {memory} of memory.")
    return {"max_bytes": sample}
