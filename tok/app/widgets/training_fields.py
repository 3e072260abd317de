"""Draws the fields about training that several pages share: the split pattern, the held-out share and the estimate."""

from contextlib import suppress

import streamlit as st

from tok.app.jobs.recipes import PickedCorpus, Typed
from tok.app.logic.held_out import Percentage, as_percentage
from tok.app.logic.training_estimate import estimate_training
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.app.widgets.form import Form
from tok.base.errors import TokError
from tok.base.units import duration, short
from tok.options.split import USUAL_SEED, USUAL_VAL_FRAC, SplitOptions
from tok.pretokens import patterns
from tok.training.blank import NO_PATTERN

_AS_IN_TRAINING = "As in the tokenizer's training on this corpus, so that the same documents are held out."
_NOT_AS_IN_TRAINING = "Not the split of the tokenizer's training on this corpus, so it may have seen this text."


def pattern(default: str = "o200k", *, offers_none: bool = False) -> str:
    help_text = (
        "How text is split into pre-tokens, roughly words, which no token crosses. Or type a regular expression."
    )
    named = list(patterns.NAMED)
    if offers_none:
        named.append(NO_PATTERN)
        help_text += " With none, the tokenizer can be downloaded as a SentencePiece model."
    return fields.choice(
        st.selectbox, "Split pattern", "pattern", named, default, accept_new_options=True, help=help_text
    )


def held_out(form: Form, picked: PickedCorpus | None, tokenizers: list[str]) -> dict[str, str]:
    """Draw the held-out percentage. Return what the split's other fields mean when they are empty."""
    training_split = picked.own_split(*tokenizers) if picked else None
    usual = training_split.val_frac if training_split else USUAL_VAL_FRAC
    with form.place("val_frac", "held_out"):
        help_text = (
            "Text that is set aside for measuring, and never trained on. A small group holds out more, up to 10%."
        )
        typed = fields.text("Held out, %", "held_out", as_percentage(usual), help=help_text)
        percentage = Percentage(typed, usual)
        form.typed["val_frac"] = percentage
        if picked and training_split:
            with suppress(TokError):  # Pressing the button shows the error at its field.
                asked = {"val_frac": percentage.share(), "seed": view.get("seed"), "split_by": view.get("split_by")}
                training_split = picked.own_split(*tokenizers, asked=SplitOptions.from_words(asked))
                show.small(_AS_IN_TRAINING if training_split else _NOT_AS_IN_TRAINING)
    if training_split:
        return {"seed": str(training_split.seed), "split_by": training_split.by}
    return {"seed": str(USUAL_SEED), "split_by": "group"}


def estimate(picked: PickedCorpus, method: str = "bpe") -> Typed:
    """Show roughly what training will take. For a very large corpus offer a sample, and return its option."""
    expected = estimate_training(picked.overview, method=method)
    sample = None
    if proposed := expected.proposed_sample:
        help_text = "This corpus is very large, and more text would change few merges. Export always takes everything."
        if fields.field(
            st.checkbox, f"Train on a random sample of {short(proposed, 'B')}", "sampled", True, help=help_text
        ):
            sample = proposed
            expected = estimate_training(picked.overview, sample, method)
    memory = short(float(f"{expected.memory_bytes:.1g}"), "B")
    show.small(f"Roughly {duration(expected.seconds)} and {memory} of memory.")
    return {"max_bytes": sample}
