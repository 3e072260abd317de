"""Draws the pickers of corpora, tokenizers and modes. A picker shows names, and returns references."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

import tok
from tok.app import navigation
from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import saved
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.app.widgets.progress_bar import progress_bar
from tok.workspace import jobs, refs, store

if TYPE_CHECKING:
    from tok.app.logic.corpus_overview import Overview

_TOKENIZER_HELP = (
    "Yours come first, then well-known ones, which are downloaded once, when first used. You can also type a path, "
    "a Hub id such as `openai-community/gpt2`, or `gpt2@16384` for a smaller cut of a BPE."
)
_MODE_STYLE: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
_ABOUT_SAMPLES = {"sample": ": Python's help and library code", "parallel-sample": ": model-written, in 12 languages"}


def load(ref: str) -> "tok.Tokenizer":
    with st.spinner("Opening the tokenizer…"):
        return saved.opened(ref)


@st.cache_resource(ttl=60, max_entries=8, show_spinner=False)
def _overview(description: str, _corpus: "tok.Corpus") -> "Overview":
    from tok.app.logic.corpus_overview import overview

    with progress_bar("Looking at the corpus…"):  # Sampling a corpus surveys it, which may take a while.
        return overview(_corpus)


def overview(corpus: "tok.Corpus", identity: str = "") -> "Overview":
    return _overview(identity + repr(corpus), corpus)


def _overview_for_counting(corpus: "tok.Corpus", identity: str) -> "Overview":
    """Look at a corpus as a count reads it, which skips the unreadable files of a repository."""
    from tok.corpus.repository import is_repository, skipping_faults

    try:
        return overview(corpus, identity)
    except tok.TokError:
        if not is_repository(corpus):
            raise
    return overview(skipping_faults(corpus), identity)


def mode(label: str, modes: Sequence[str], default: str | None = None, key: str = "mode") -> str:
    """Draw a switch between a few ways to use a page or a dialog."""
    return fields.choice(st.segmented_control, label, key, modes, default or modes[0], is_setting=False, **_MODE_STYLE)


def mode_with_own_settings(label: str, modes: Sequence[str]) -> str:
    """Draw a switch between modes whose fields share names and not meanings, as a new and a pruned size do."""
    current = view.get("mode") if view.get("mode") in modes else modes[0]

    def switch(new: str) -> None:
        view.swap_settings(current, new)
        view.put("mode", new)

    fields.draw(st.segmented_control, label, "mode", current, modes, default=modes[0], on_change=switch, **_MODE_STYLE)
    return current


def _pick(widget: Any, label: str, kind: store.Kind, key: str, default: Sequence[str], **options: Any) -> list[str]:
    """Draw a picker. Even its default goes into the view, since the newest item may be another after a reload."""
    chosen = list(dict.fromkeys(refs.pin(kind, each) for each in view.get(key, list(default))))
    limit = options.get("max_selections") if widget == st.multiselect else 1
    chosen = chosen[:limit]
    view.put(key, chosen)
    shown = {refs.label(ref): ref for ref in chosen}

    def remember(new: Any) -> None:
        picked = [name for name in view.as_strings(new) if name]
        view.put(key, [shown.get(name) or refs.pin(kind, saved.unquoted(name)) for name in picked])

    names = saved.corpus_names() if kind == "corpora" else saved.tokenizer_names()
    if kind == "tokenizers":
        options |= {"accept_new_options": True, "help": _TOKENIZER_HELP}
    value = list(shown) if widget == st.multiselect else next(iter(shown), None)
    choices = list(dict.fromkeys([*names, *shown]))
    fields.draw(widget, label, key, value, choices, default=chosen, on_change=remember, **options)
    return chosen


def _tokenizers(widget: Any, label: str, key: str, default: Sequence[str], **options: Any) -> tuple[list[str], bool]:
    """Return the chosen tokenizers, and whether all of them load. An error is shown under the picker."""
    with st.container(gap="xsmall"):
        chosen = _pick(widget, label, "tokenizers", key, default, **options)
        faults = list(filter(None, map(saved.why_not_usable, chosen)))
        for fault in faults:
            show.fault(fault)
    return chosen, not faults


def leading_tokenizer() -> str:
    """Return the tokenizer that was last made or used. It needs the network only if the user chose one that does."""
    if (job := jobs.get(st.session_state.get("last job", ""))) and job.made:
        del st.session_state["last job"]
        navigation.follow("tokenizer", job.made)
    return next(iter(navigation.followed("tokenizer")), None) or refs.pin("tokenizers", saved.default_tokenizer())


def tokenizer(label: str = "Tokenizer") -> str | None:
    """Draw the page's tokenizer picker. Return None, with the reason shown, if the tokenizer does not load."""
    chosen, is_usable = _tokenizers(st.selectbox, label, "t", [leading_tokenizer()])
    if not (chosen and is_usable):
        return None
    navigation.follow("tokenizer", chosen[0])
    return chosen[0]


def tokenizers(label: str, beside: Sequence[str] = (), most: int | None = None) -> list[str]:
    """Draw a picker of several, led by the tokenizer that follows the user. `beside` joins it on a first visit."""
    lead = leading_tokenizer()
    earlier = navigation.followed(view.page())
    is_lead_among_them = refs.label(lead) in map(refs.label, earlier)
    default = earlier if is_lead_among_them else [lead, *(earlier or beside)]
    chosen, are_usable = _tokenizers(st.multiselect, label, "t", default, max_selections=most, select_all=False)
    if chosen and are_usable:
        navigation.follow(view.page(), *chosen)
        navigation.follow("tokenizer", chosen[0])
    return chosen


def other_tokenizer(label: str, key: str, placeholder: str) -> str | None:
    chosen, _ = _tokenizers(st.selectbox, label, key, [], index=None, placeholder=placeholder)
    return chosen[0] if chosen else None


def other_tokenizers(label: str, key: str, default: Sequence[str]) -> list[str]:
    return _tokenizers(st.multiselect, label, key, default, select_all=False)[0]


def tokenizer_source(label: str, key: str, placeholder: str) -> str | None:
    """Draw a picker that does not try to load its tokenizer, which may need more options first."""
    chosen = _pick(st.selectbox, label, "tokenizers", key, [], index=None, placeholder=placeholder)
    return chosen[0] if chosen else None


def other_corpus(label: str, key: str, placeholder: str) -> str | None:
    chosen = _pick(st.selectbox, label, "corpora", key, [], index=None, placeholder=placeholder)
    return chosen[0] if chosen else None


def corpus(label: str, add_corpus: Callable[[], None], *, for_counting: bool = False) -> PickedCorpus | None:
    """Draw the page's corpus picker. Return None, with the reason shown, if the corpus cannot be read."""
    default = navigation.followed("corpus") or saved.corpus_names()[:1]
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
            chosen = _pick(st.selectbox, label, "corpora", "corpus", default) or default
            if st.button("Add", icon=":material/add:", help="Add your own text: a path, a URL or an upload."):
                view.clear_dialogs()
                add_corpus()
        with show.errors():
            ref = chosen[0]
            source = saved.corpus(ref)
            look_at = _overview_for_counting if for_counting else overview
            picked = PickedCorpus(ref, source, look_at(source, ref))
            show.small(picked.overview.description + _ABOUT_SAMPLES.get(ref, ""))
            navigation.follow("corpus", ref)
            return picked
    return None
