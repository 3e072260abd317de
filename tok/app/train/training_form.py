"""Draws the form that trains a new tokenizer, or extends or prunes an existing one."""

from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.api import names
from tok.app.jobs import recipes
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import saved
from tok.app.logic.uploads import lines_of_words
from tok.app.state import fields, view
from tok.app.widgets import pickers, show, training_fields
from tok.app.widgets.corpus_form import corpus_picker
from tok.app.widgets.form import Form, more_options
from tok.options.training import MergingOptions
from tok.requests.by_verb import REQUESTS
from tok.tokenizer.presets import TRAINING_PRESETS
from tok.training.methods import METHODS
from tok.training.methods.method import Method
from tok.workspace import refs

_MAX_WORD_LIST_MEGABYTES = 2


class Mode(NamedTuple):
    verb: str
    name_suffix: str
    explanation: str


MODES = {
    "New": Mode("train", "bpe", "A new tokenizer. The usual method is BPE over bytes, which never loses text."),
    "Extend": Mode("extend", "extended", "Add tokens for a new language or domain. Every old id keeps its meaning."),
    "Prune": Mode("prune", "pruned", "Remove the tokens that this corpus needs least. No text becomes unknown."),
}


def mode_switch() -> Mode:
    return MODES[pickers.mode_with_own_settings("What to do", list(MODES))]


def draw(mode: Mode) -> None:
    show.small(mode.explanation)
    picked = corpus_picker()
    form = Form(REQUESTS[mode.verb].groups())
    main = st.container(gap="xsmall")
    more = more_options()

    base = second_corpus = None
    words = ""
    with main:
        if mode.verb == "train":
            _new_tokenizer_fields(form, more)
        else:
            base = pickers.tokenizer("Start from")
            form.draw("model", unset="optional: its Hub id or folder, to adapt its weights too")
            if mode.verb == "extend":
                words = _extension_fields(form, base)
            else:
                names_tokens = view.get("remove") or view.get("remove_ids")
                form.draw("vocab_size", default=None if names_tokens else "16384")
            second_corpus = pickers.other_corpus("Also measure on", "second", "a corpus that should not get worse")
    with form.folded(more):
        split_defaults = training_fields.held_out(form, picked, [base] if base else [])
        form.draw_the_rest(2, split_defaults)
    form.say_what_is_folded()

    suffix = form.typed["method"] if mode.verb == "train" else mode.name_suffix
    with form.place("name"):
        name = fields.text("Name", "name", _suggested_name(picked, base, suffix))
    if picked and (base or mode.verb == "train"):
        options = dict(form.typed)
        if method := form.typed.get("method"):
            options |= training_fields.estimate(picked, method)
        recipe = partial(recipes.training, mode.verb, picked, name, options, base, second_corpus, words)
        form.button(mode.verb.title(), recipe)


def _suggested_name(picked: PickedCorpus | None, base: str | None, suffix: str) -> str:
    stem = picked.name if picked else "my"
    if base:
        stem = names.short_name(refs.last_name(base))
    return names.free_name("tokenizers", f"{stem}-{suffix}")


def _new_tokenizer_fields(form: Form, more: DeltaGenerator) -> None:
    with form.folded(more):
        preset = TRAINING_PRESETS.get(form.draw("preset", choices=list(TRAINING_PRESETS)))
    form.draw("vocab_size", unset=str(preset.vocab_size) if preset else "")
    method = _method_fields(form, list(METHODS))
    with form.place("pattern"):
        usual = method.usual_pattern or (preset.pattern if preset else "o200k")
        form.typed["pattern"] = training_fields.pattern(usual, offers_none=method.allows_no_pattern)
    with form.folded(more):
        form.draw("special", unset=" ".join(preset.special_tokens) if preset else "")
        form.draw("added_token", unset=" ".join(preset.added_tokens) if preset else "")


def _extension_fields(form: Form, base: str | None) -> str:
    """Draw the fields of an extension, and return the typed words. Merge options appear only if tokens are learned."""
    add = form.draw("add", default="4000", unset="none: only the words and special tokens")
    words = _own_words(form)
    form.draw("special")
    if not (add and add.strip(" 0")):
        for_learning = ["add", "script", "keep_marks", *(option.name for option in MergingOptions.declared())]
        form.typed |= dict.fromkeys(for_learning)
    elif base is None or saved.opened(base).backend.is_byte_level:
        _method_fields(form, [name for name, method in METHODS.items() if method.can_extend])
    else:  # Its model type decides how tokens are learned.
        own_options = [option for method in METHODS.values() for option in method.own_options]
        form.typed |= dict.fromkeys(["method", "keep_marks", *own_options])
    return words


def _own_words(form: Form) -> str:
    with form.place("words"):
        help_text = "Each becomes one token, with and without a space before it."
        words = fields.text("Your own words, one per line", "own_words", lines=True, help=help_text)
        key = f"words file {view.get('.uploads', 0)}"
        if file := st.file_uploader("Or upload a list of words", key=key, max_upload_size=_MAX_WORD_LIST_MEGABYTES):
            with form.errors():
                view.put("own_words", "\n".join([*words.splitlines(), *lines_of_words(file.getvalue(), file.name)]))
                view.put(".uploads", view.get(".uploads", 0) + 1)  # The text box holds the list, so empty the uploader.
                st.rerun()
    if words.strip():
        form.typed["words"] = None  # This leaves out the field for a file on the server.
    return words.strip()


def _method_fields(form: Form, offered: list[str]) -> type[Method]:
    """Draw the choice of method, with the options of that method and of no other."""
    titles = {name: each.title for name, each in METHODS.items()}
    with form.place("method"):
        name = fields.choice(st.selectbox, "Method", "method", offered, "bpe", format_func=titles.get)
        show.small(METHODS[name].explanation)
    form.typed |= {option: None for each in METHODS.values() for option in each.own_options}
    form.typed["method"] = name
    for option in METHODS[name].own_options:
        if option == "dev":
            with form.place("dev"):
                form.typed["dev"] = pickers.other_corpus("Parallel text", "dev", "none: even out bytes per token")
        else:
            form.draw(option)
    return METHODS[name]
