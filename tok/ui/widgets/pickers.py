"""Choosing a corpus or a tokenizer, the same way on every page."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

import tok
from tok.studio import library
from tok.studio.recipes import PickedCorpus
from tok.ui import navigation
from tok.ui.widgets import show

if TYPE_CHECKING:
    from tok.studio.estimates import Survey

_TOKENIZER_HELP = (
    "Yours come first, then well-known ones, which are downloaded once, when first used. You can also type a path, "
    "a Hub id such as `openai-community/gpt2`, or `gpt2@16384` for a smaller cut of a BPE."
)
_ANY: dict[str, Any] = {"accept_new_options": True, "help": _TOKENIZER_HELP}
_ABOUT_SAMPLES = {"sample": ": Python's help and library code", "parallel-sample": ": model-written, in 12 languages"}


def load(name: str) -> "tok.Tokenizer":
    with st.spinner("Opening the tokenizer…"):
        return library.opened(name)


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Looking at the corpus…")
def _survey(description: str, _corpus: "tok.Corpus") -> "Survey":
    from tok.studio.estimates import survey

    return survey(_corpus)


def survey(corpus: "tok.Corpus") -> "Survey":
    return _survey(repr(corpus), corpus)


def current_tokenizer() -> str:
    """Never one that needs the network, unless the user chose it."""
    return navigation.chosen("tokenizer") or library.tokenizers_at_hand()[0]


def current_corpus() -> str:
    names = library.corpus_names()
    return navigation.chosen("corpus") if navigation.chosen("corpus") in names else names[0]


def mode(label: str, modes: Sequence[str], default: str | None = None, **options: Any) -> str:
    """One of a few ways to use a page or a dialog."""
    first = default or modes[0]
    return st.segmented_control(label, modes, default=first, required=True, label_visibility="collapsed", **options)


def suggested(label: str, suggestion: str, key: str) -> str:
    """A text box whose suggestion follows the form, until the user types something else."""
    state = st.session_state
    if state.get(key, "") in ("", state.get(f"{key} suggestion")):
        state[key] = suggestion
    state[f"{key} suggestion"] = suggestion
    return st.text_input(label, key=key)


def _following(key: str, value: Any, what: str) -> dict[str, Any]:
    """Makes a widget show a shared choice, and change it."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: navigation.choose(**{what: st.session_state[key]})}


def _options(first: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*library.tokenizer_names(), *first]))


def tokenizer(label: str = "Tokenizer") -> str:
    name = current_tokenizer()
    following = _following("tokenizer picker", name, "tokenizer")
    return st.selectbox(label, _options([name]), **following, **_ANY) or name


def other_tokenizer(label: str, key: str, placeholder: str) -> str | None:
    return st.selectbox(label, _options([]), None, key=key, placeholder=placeholder, persist_state="session", **_ANY)


def other_tokenizers(label: str, key: str, default: Sequence[str]) -> list[str]:
    return st.multiselect(label, _options(default), default, key=key, select_all=False, persist_state="session", **_ANY)


def tokenizers(label: str, what: str, beside: Sequence[str] = (), most: int | None = None) -> list[str]:
    """Several, led by the tokenizer that follows the user. `beside` is what first stands next to it."""
    lead, names = current_tokenizer(), navigation.chosen(what)
    if names is None or (names and lead not in names and navigation.chosen("tokenizer")):
        names = list(dict.fromkeys([lead, *(beside if names is None else names)]))[:most]
    key = f"{what} picker"
    st.session_state[key] = names

    def remember() -> None:
        picked = st.session_state[key]
        navigation.choose(**{what: picked}, tokenizer=picked[0] if picked else lead)

    options = _options(names)
    return st.multiselect(label, options, key=key, on_change=remember, max_selections=most, select_all=False, **_ANY)


def corpus(label: str, add_corpus: Callable[[], None]) -> PickedCorpus | None:
    """None, with the reason shown, where the corpus cannot be read."""
    names, name = library.corpus_names(), current_corpus()
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
            st.selectbox(label, names, **_following("corpus picker", name, "corpus"))
            if st.button("Add", icon=":material/add:", help="Add your own text: a path, a URL or an upload."):
                add_corpus()
        with show.errors():
            picked = PickedCorpus(name, source := library.corpus(name), survey(source))
            show.small(picked.survey.description + _ABOUT_SAMPLES.get(name, ""))
            return picked
    return None
