"""Draws the part of the export form that removes duplicates, and documents that share text with a benchmark."""

from dataclasses import replace

import streamlit as st

from tok.api.export import open_filters
from tok.app.logic import saved
from tok.app.state import fields, view
from tok.app.widgets.form import Form
from tok.base.errors import OptionError, blamed_on
from tok.base.redaction import without_secret
from tok.options.exporting import FilterOptions
from tok.shards.export.filters.filtering import Filters
from tok.workspace import refs


def draw(form: Form) -> bool:
    """Draw the checkboxes, and the fields that they ask for. Return whether the export is to be decontaminated."""
    _hide_secret_urls()
    left, right = st.columns(2)
    with left:
        form.draw("dedup")
    with right, st.container():
        help_text = "Leave out the documents that share a run of words with a benchmark."
        is_decontaminating = fields.field(st.checkbox, "Decontaminate", "decontaminating", False, help=help_text)
    if not is_decontaminating:
        form.typed |= dict.fromkeys(("decontaminate", "ngram"))
        return False
    benchmarks, words = st.columns([2, 1])
    with benchmarks:
        form.draw("decontaminate", unset="a path, a URL or a saved corpus")
    with words:
        form.draw("ngram")
    return True


def _hide_secret_urls() -> None:
    """Keep the benchmarks out of the page's address while one of them has a password or a signature."""
    typed = map(saved.unquoted, view.get("decontaminate", "").splitlines())
    if any(without_secret(line) != line for line in typed):
        view.hide("decontaminate")
    else:
        view.hide()


@blamed_on("decontaminate")
def settle_benchmarks(form: Form) -> None:
    """Replace each typed benchmark by what a job needs, to find it later and from any folder."""
    if not form.typed["decontaminate"]:
        raise OptionError("decontaminate", "is empty. Give the path of a benchmark's file or folder.")
    names = saved.corpus_names()
    form.typed["decontaminate"] = [
        refs.pin("corpora", typed) if typed in names else saved.absolute_source(typed)
        for typed in form.typed["decontaminate"]
    ]


def opened(form: Form) -> Filters:
    """Read the benchmarks, so that a fault in one shows before the export starts."""
    options = FilterOptions.from_words(form.typed)
    return _opened(replace(options, decontaminate=tuple(map(refs.current_name, options.decontaminate))))


@st.cache_resource(ttl=60, max_entries=2, show_spinner="Reading the benchmarks…")
def _opened(options: FilterOptions) -> Filters:
    return open_filters(options)
