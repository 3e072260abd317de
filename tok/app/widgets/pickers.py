"""Choosing a corpus or a tokenizer, the same way on every page. A picker shows names, and gives references."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

import tok
from tok.app import navigation, saved
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import view
from tok.app.widgets import show
from tok.app.widgets.progress_bar import progress_bar
from tok.workspace import jobs, refs, store

if TYPE_CHECKING:
    from tok.app.estimates import Overview

_TOKENIZER_HELP = (
    "Yours come first, then well-known ones, which are downloaded once, when first used. You can also type a path, "
    "a Hub id such as `openai-community/gpt2`, or `gpt2@16384` for a smaller cut of a BPE."
)
_MODE_LOOK: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
_ABOUT_SAMPLES = {"sample": ": Python's help and library code", "parallel-sample": ": model-written, in 12 languages"}


def load(ref: str) -> "tok.Tokenizer":
    with st.spinner("Opening the tokenizer…"):
        return saved.opened(ref)


@st.cache_resource(ttl=60, max_entries=8, show_spinner=False)
def _overview(description: str, _corpus: "tok.Corpus") -> "Overview":
    from tok.app.estimates import overview

    with progress_bar("Looking at the corpus…"):  # a sample is drawn by a survey
        return overview(_corpus)


def overview(corpus: "tok.Corpus", identity: str = "") -> "Overview":
    return _overview(identity + repr(corpus), corpus)


def _overview_for_counting(corpus: "tok.Corpus", identity: str) -> "Overview":
    """A count goes on past the files of a repository that cannot be read, so these must not block its form."""
    from tok.corpus.repository import is_repository, skipping_faults

    try:
        return overview(corpus, identity)
    except tok.TokError:
        if not is_repository(corpus):
            raise
    return overview(skipping_faults(corpus), identity)


def mode(label: str, modes: Sequence[str], default: str | None = None, key: str = "mode") -> str:
    """One of a few ways to use a page or a dialog."""
    return view.choice(st.segmented_control, label, key, modes, default or modes[0], is_setting=False, **_MODE_LOOK)


def mode_with_own_settings(label: str, modes: Sequence[str]) -> str:
    """For modes whose fields have the same names and other meanings, as the size of a new and a pruned tokenizer."""
    current = view.get("mode") if view.get("mode") in modes else modes[0]

    def switch(new: str) -> None:
        view.swap_settings(current, new)
        view.put("mode", new)

    view.draw(st.segmented_control, label, "mode", current, modes, default=modes[0], on_change=switch, **_MODE_LOOK)
    return current


def _pick(widget: Any, label: str, kind: store.Kind, key: str, default: Sequence[str], **options: Any) -> list[str]:
    """Even a default goes into the view, since the newest thing may be another after a reload."""
    chosen = list(dict.fromkeys(refs.pin(kind, each) for each in view.get(key, list(default))))
    chosen = chosen[: options.get("max_selections") if widget == st.multiselect else 1]
    view.put(key, chosen)
    shown = {refs.label(ref): ref for ref in chosen}

    def remember(new: Any) -> None:
        view.put(key, [shown.get(name) or refs.pin(kind, saved.unquoted(name)) for name in view.words_of(new) if name])

    names = saved.corpus_names() if kind == "corpora" else saved.tokenizer_names()
    if kind == "tokenizers":
        options |= {"accept_new_options": True, "help": _TOKENIZER_HELP}
    value = list(shown) if widget == st.multiselect else next(iter(shown), None)
    choices = list(dict.fromkeys([*names, *shown]))
    view.draw(widget, label, key, value, choices, default=chosen, on_change=remember, **options)
    return chosen


def _tokenizers(widget: Any, label: str, key: str, default: Sequence[str], **options: Any) -> tuple[list[str], bool]:
    """And whether all of them open. One that does not is explained where it was typed, and follows nobody."""
    with st.container(gap="xsmall"):
        chosen = _pick(widget, label, "tokenizers", key, default, **options)
        faults = list(filter(None, map(saved.why_not_usable, chosen)))
        for fault in faults:
            show.fault(fault)
    return chosen, not faults


def leading_tokenizer() -> str:
    """The one last made or used. Never one that needs the network, unless the user chose it."""
    if (job := jobs.get(st.session_state.get("last job", ""))) and job.made:
        del st.session_state["last job"]
        navigation.follow("tokenizer", job.made)
    return next(iter(navigation.followed("tokenizer")), None) or refs.pin("tokenizers", saved.default_tokenizer())


def tokenizer(label: str = "Tokenizer") -> str | None:
    """None, with the reason shown, where it does not open."""
    chosen, is_usable = _tokenizers(st.selectbox, label, "t", [leading_tokenizer()])
    if not (chosen and is_usable):
        return None
    navigation.follow("tokenizer", chosen[0])
    return chosen[0]


def tokenizers(label: str, beside: Sequence[str] = (), most: int | None = None) -> list[str]:
    """Several, led by the tokenizer that follows the user. `beside` is what first stands next to it."""
    lead, earlier = leading_tokenizer(), navigation.followed(view.page()) or beside
    default = earlier if refs.label(lead) in map(refs.label, navigation.followed(view.page())) else [lead, *earlier]
    chosen, are_usable = _tokenizers(st.multiselect, label, "t", default, max_selections=most, select_all=False)
    if chosen and are_usable:
        navigation.follow(view.page(), *chosen)
        navigation.follow("tokenizer", chosen[0])
    return chosen


def other_tokenizer(label: str, key: str, placeholder: str) -> str | None:
    return next(iter(_tokenizers(st.selectbox, label, key, [], index=None, placeholder=placeholder)[0]), None)


def other_tokenizers(label: str, key: str, default: Sequence[str]) -> list[str]:
    return _tokenizers(st.multiselect, label, key, default, select_all=False)[0]


def tokenizer_source(label: str, key: str, placeholder: str) -> str | None:
    """For one that may open only once more is said about it."""
    return next(iter(_pick(st.selectbox, label, "tokenizers", key, [], index=None, placeholder=placeholder)), None)


def other_corpus(label: str, key: str, placeholder: str) -> str | None:
    return next(iter(_pick(st.selectbox, label, "corpora", key, [], index=None, placeholder=placeholder)), None)


def corpus(label: str, add_corpus: Callable[[], None], *, for_counting: bool = False) -> PickedCorpus | None:
    """None, with the reason shown, where the corpus cannot be read."""
    default = navigation.followed("corpus") or saved.corpus_names()[:1]
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
            chosen = _pick(st.selectbox, label, "corpora", "corpus", default) or default
            if st.button("Add", icon=":material/add:", help="Add your own text: a path, a URL or an upload."):
                view.clear_dialogs()
                add_corpus()
        with show.errors():
            source = saved.corpus(ref := chosen[0])
            picked = PickedCorpus(ref, source, (_overview_for_counting if for_counting else overview)(source, ref))
            show.small(picked.overview.description + _ABOUT_SAMPLES.get(ref, ""))
            navigation.follow("corpus", ref)
            return picked
    return None
