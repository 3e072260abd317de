"""The controls of training."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.base.units import duration, short
from tok.pieces import patterns
from tok.studio import estimates
from tok.studio.recipes import PickedCorpus, Typed
from tok.tokenizer.presets import TRAINING_PRESETS
from tok.ui.widgets import show
from tok.ui.widgets.fields import Fields


def pattern(default: str = "o200k") -> str:
    advice = "How text is cut into pieces; no token crosses a cut. You can also type a regular expression."
    named = list(patterns.NAMED)
    return st.selectbox("Split pattern", named, named.index(default), accept_new_options=True, help=advice) or default


def new_tokenizer(fields: Fields, more: DeltaGenerator) -> None:
    with more:
        preset = TRAINING_PRESETS.get(fields.draw("preset", choices=list(TRAINING_PRESETS)))
    fields.draw("vocab_size", unset=str(preset.vocab_size) if preset else "")
    fields.typed["pattern"] = pattern(preset.pattern if preset else "o200k")
    fields.draw("special", unset=" ".join(preset.specials) if preset else "")


def held_out(fields: Fields) -> None:
    advice = "Never trained on, so that figures on it are honest."
    percent = st.number_input("Held out, %", 0.0, 90.0, 1.0, 0.5, format="%g", help=advice)
    fields.typed["val_frac"] = None if percent == 1 else round(percent / 100, 6)


def estimate(picked: PickedCorpus) -> Typed:
    """Shows roughly what training will take, and for a very large corpus proposes a sample."""
    expected, sample = estimates.estimate_training(picked.survey), None
    if proposed := expected.proposed_sample:
        advice = "This corpus is very large, and more text would change few merges. Export always takes everything."
        if st.checkbox(f"Train on a seeded sample of {short(proposed, 'B')}", True, help=advice):
            expected, sample = estimates.estimate_training(picked.survey, proposed), proposed
    memory = short(float(f"{expected.memory_bytes:.1g}"), "B")
    show.small(f"Roughly {duration(expected.seconds)} and {memory} of memory.")
    return {"max_bytes": sample}
