"""The controls of training."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.app import estimates
from tok.app.held_out import Percentage, as_percentage
from tok.app.jobs.recipes import PickedCorpus, Typed
from tok.app.state import view
from tok.app.uploads import lines_of_words
from tok.app.widgets import pickers, show
from tok.app.widgets.form import Form
from tok.base.errors import TokError
from tok.base.units import duration, short
from tok.options.groups import USUAL_SEED, USUAL_VAL_FRAC, SplitOptions
from tok.options.training import MergingOptions
from tok.pretokens import patterns
from tok.tokenizer.presets import TRAINING_PRESETS
from tok.training.methods import METHODS

_MOST_MEGABYTES_OF_WORDS = 2
_AS_IN_TRAINING = "As in the tokenizer's training on this corpus, so that it has not seen this text."
_NOT_AS_IN_TRAINING = "Not the split of the tokenizer's training on this corpus, so it may have seen this text."


def pattern(default: str = "o200k") -> str:
    advice = "How text is split into pre-tokens, roughly words, which no token crosses. Or type a regular expression."
    named = list(patterns.NAMED)
    return view.choice(st.selectbox, "Split pattern", "pattern", named, default, accept_new_options=True, help=advice)


def new_tokenizer(form: Form, more: DeltaGenerator) -> None:
    with form.folded(more):
        preset = TRAINING_PRESETS.get(form.draw("preset", choices=list(TRAINING_PRESETS)))
    form.draw("vocab_size", unset=str(preset.vocab_size) if preset else "")
    with form.place("pattern"):
        form.typed["pattern"] = pattern(preset.pattern if preset else "o200k")
    with form.folded(more):
        form.draw("special", unset=" ".join(preset.special_tokens) if preset else "")


def extension(form: Form) -> str:
    """Return the words in the box. Without tokens to learn, the options of learning are left out."""
    add = form.draw("add", default="4000", unset="none: only the words and special tokens")
    words = _own_words(form)
    form.draw("special")
    if add and add.strip(" 0"):
        method(form)
    else:
        form.typed |= dict.fromkeys(["add", *(option.name for option in MergingOptions.declared())])
    return words


def _own_words(form: Form) -> str:
    with form.place("words"):
        advice = "Each becomes one token, with and without a space before it."
        words = view.text("Your own words, one per line", "own_words", lines=True, help=advice)
        key = f"words file {view.get('.uploads', 0)}"
        if file := st.file_uploader("Or upload a list of words", key=key, max_upload_size=_MOST_MEGABYTES_OF_WORDS):
            with form.errors():
                view.put("own_words", "\n".join([*words.splitlines(), *lines_of_words(file.getvalue(), file.name)]))
                view.put(".uploads", view.get(".uploads", 0) + 1)  # a new, empty uploader: the box holds the list
                st.rerun()
    if words.strip():
        form.typed["words"] = None  # which leaves out the field for a file on the server
    return words.strip()


def method(form: Form) -> None:
    """Its own options come with it, and no other method's."""
    titles = {name: each.title for name, each in METHODS.items()}
    with form.place("method"):
        name = view.choice(st.selectbox, "Method", "method", list(METHODS), "bpe", format_func=titles.get)
        show.small(METHODS[name].explanation)
    form.typed |= {option: None for each in METHODS.values() for option in each.own_options} | {"method": name}
    for option in METHODS[name].own_options:
        if option == "dev":
            with form.place("dev"):
                form.typed["dev"] = pickers.other_corpus("Parallel text", "dev", "none: even out bytes per token")
        else:
            form.draw(option)


def held_out(form: Form, picked: PickedCorpus | None, tokenizers: list[str]) -> dict[str, str]:
    """The share, as a percentage. It returns what the split's other fields mean when they are empty."""
    own = picked.own_split(*tokenizers) if picked else None
    usual = own.val_frac if own else USUAL_VAL_FRAC
    with form.place("val_frac", "held_out"):
        advice = "Text that is set aside for measuring, and never trained on. A small group holds out more, up to 10%."
        typed = view.text("Held out, %", "held_out", as_percentage(usual), help=advice)
        form.typed["val_frac"] = shown = Percentage(typed, usual)
        if picked and own:
            with suppress(TokError):  # the button says so, at the field
                asked = {"val_frac": shown.share(), "seed": view.get("seed"), "split_by": view.get("split_by")}
                own = picked.own_split(*tokenizers, asked=SplitOptions.from_words(asked))
                show.small(_AS_IN_TRAINING if own else _NOT_AS_IN_TRAINING)
    return {"seed": str(own.seed if own else USUAL_SEED), "split_by": own.by if own else "group"}


def estimate(picked: PickedCorpus, method: str = "bpe") -> Typed:
    """Shows roughly what training will take, and for a very large corpus proposes a sample."""
    expected, sample = estimates.estimate_training(picked.overview, method=method), None
    if proposed := expected.proposed_sample:
        advice = "This corpus is very large, and more text would change few merges. Export always takes everything."
        if view.field(st.checkbox, f"Train on a random sample of {short(proposed, 'B')}", "sampled", True, help=advice):
            expected, sample = estimates.estimate_training(picked.overview, proposed, method), proposed
    memory = short(float(f"{expected.memory_bytes:.1g}"), "B")
    show.small(f"Roughly {duration(expected.seconds)} and {memory} of memory.")
    return {"max_bytes": sample}
