"""What a page shows is one value, its view: read from the address before the page is drawn, and written back after.

A key that starts with a dot belongs to a dialog, and stays out of the address. So does what the page says it is hiding.
"""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from tok.app import addresses
from tok.app.addresses import View
from tok.app.jobs import migration
from tok.workspace import jobs, refs

Value = TypeVar("Value")

_FOLLOWING = ("job", "corpus", "t")  # where an address has none, they come from what the user did last
_SHARED_BY_MODES = ("mode", "corpus", "t")
_SCRIPT = Path(__file__).with_name("view.js").read_text(encoding="utf-8")


def arrive(name: str) -> bool:
    """False where a long text of the address is no longer kept."""
    state, is_whole = st.session_state, True
    if name != state.get("page") or "next view" in state:
        migration.upgrade_jobs()
        views = state.setdefault("views", {})
        asked, is_whole = addresses.view_of({key: st.query_params.get_all(key) for key in st.query_params})
        if "next view" in state or not asked:
            asked = state.pop("next view", {})
            asked = asked if "job" in asked else _worth_keeping(views.get(name, {})) | asked
        if list(asked) == ["job"] and (job := jobs.get(asked["job"][0])):
            asked = (job.context.view or {}) | asked
        state["page"], views[name], state["widgets"] = name, asked, {}
    state["fields"] = {}
    _take_changes()
    return is_whole


def _worth_keeping(earlier: View) -> View:
    return {key: kept for key, kept in earlier.items() if key not in _FOLLOWING and not any(map(refs.is_gone, kept))}


def page() -> str:
    return st.session_state["page"]


def _all() -> View:
    return st.session_state["views"][page()]


def whole() -> View:
    """All that the page shows."""
    left_out = (".", *st.session_state.get(f"hidden on {page()}", ()))
    return {key: values for key, values in _all().items() if not key.startswith(left_out)}


def hide(*prefixes: str) -> None:
    """Keys that start so are out of sight, until the next call. They stay in the session, and out of links."""
    st.session_state[f"hidden on {page()}"] = prefixes


def get(key: str, default: Any = None) -> Any:
    """Of the default's type."""
    if (words := _all().get(key)) is None:
        return default
    if isinstance(default, list):
        return list(filter(None, words))
    word = words[-1] if words else ""
    if isinstance(default, bool):
        return word == "True"
    if isinstance(default, int):
        return int(word) if word.isdecimal() and len(word) < 18 else default
    return word if default is not None else word or None


def words_of(value: Any) -> list[str]:
    return list(map(str, value)) if isinstance(value, list | tuple) else ["" if value is None else str(value)]


def put(key: str, value: Any) -> None:
    _all()[key] = words_of(value)


def drop(*keys: str) -> None:
    for key in keys:
        _all().pop(key, None)


def replace(new: View) -> None:
    st.session_state["views"][page()] = dict(new)


def swap_settings(leaving: str, entering: str) -> None:
    """Give each mode of a page its own settings. Only the corpus and the tokenizer go along."""
    put_aside = st.session_state.setdefault(f"modes of {page()}", {})
    put_aside[leaving] = {key: _all().pop(key) for key in list(_all()) if key not in _SHARED_BY_MODES}
    _all().update(put_aside.get(entering, {}))


def changed_since(earlier: View) -> list[str]:
    """Return the labels of the fields drawn so far that showed something else in an earlier view."""
    fields = st.session_state["fields"].items()
    return [label for key, (label, default) in fields if _all().get(key, default) != earlier.get(key, default)]


def clear_dialogs() -> None:
    drop(*(key for key in _all() if key.startswith(".")))


def showing(key: str, shown: Any, on_change: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """A widget's keywords, with which it shows `shown`, and puts what the user makes of it into the view."""
    state, own = st.session_state, f"{page()} {key}"
    if own not in state or state[own] != shown:  # setting it again would undo what is being typed
        state[own] = shown
    state["widgets"][own] = shown, on_change or functools.partial(put, key)
    return {"key": own, "on_change": _take_changes}


def draw(
    widget: Callable[..., Any],
    label: str,
    key: str,
    shown: Any,
    *more: Any,
    default: Any,
    on_change: Callable[[Any], None] | None = None,
    is_setting: bool = True,
    **options: Any,
) -> None:
    """Draw a field, which shows `default` while the view has no value for it. A setting bears on the page's job."""
    if is_setting and not key.startswith("."):
        st.session_state["fields"][key] = label, words_of(default)
    if widget.__name__ == "selectbox" and options.get("accept_new_options"):
        options["format_func"] = _label_that_is_never_typed(key, shown)
    options = _starting_at(widget, shown, more) | options
    widget(label, *more, persist_state="session", **showing(key, shown, on_change), **options)


def _starting_at(widget: Callable[..., Any], shown: Any, more: Sequence[Any]) -> dict[str, Any]:
    """Make what is shown the widget's own default.

    Streamlit sends a value from the session only once. Where the next run overtakes that, a widget that was away, as a
    result is while its job runs, comes back at its default, and reports that as the user's choice.
    """
    kind = widget.__name__  # it may be a method of a column
    if kind == "selectbox":
        return {"index": list(more[0]).index(shown)} if shown in more[0] else {}
    if kind in ("multiselect", "pills", "segmented_control"):
        return {"default": shown}
    return {"value": shown}


def _label_that_is_never_typed(key: str, shown: str | None) -> Callable[[str], str]:
    """Once typed text equals the chosen label, Streamlit starts it afresh, so gpt2-pruned would become -pruned."""
    state, own = st.session_state, f"{page()} {key}"
    if state.get(f"labelled {own}") != shown:  # a typed choice is its own label until the browser is given this one
        state[own] = state[f"labelled {own}"] = shown
    return "{} ".format


def _take_changes() -> None:
    """Of every widget: Streamlit skips the callbacks of a run that the next one overtakes."""
    state = st.session_state
    for own, (shown, on_change) in list(state["widgets"].items()):
        if own in state and (value := state[own]) != shown:
            on_change(value)
            state["widgets"][own] = value, on_change


def field(widget: Callable[..., Any], label: str, key: str, default: Value, *more: Any, **options: Any) -> Value:
    """While it holds its default it is not in the view, so a suggestion goes on following the form."""
    value = get(key, default)

    def remember(new: Value) -> None:
        if new == default:
            drop(key)
        else:
            put(key, new)

    draw(widget, label, key, value, *more, default=default, on_change=remember, **options)
    return value


def text(label: str, key: str, default: str = "", *, lines: bool = False, **options: Any) -> str:
    if lines:
        return field(st.text_area, label, key, default, height="content", **options)
    return field(st.text_input, label, key, default, **{"live": "400ms", **options})


def choice(widget: Callable[..., Any], label: str, key: str, of: Sequence[Any], default: Any, **options: Any) -> Any:
    """One of the choices, or several if the default is a list. An address that names no such choice has no effect."""
    known, words = {str(each): each for each in of}, _all().get(key)
    if words is None:
        value = default
    elif isinstance(default, list):
        value = [known[word] for word in words if word in known]
    else:
        word = words[-1] if words else ""
        value = known.get(word, word if word and options.get("accept_new_options") else default if word else None)
    if options.pop("clearable", False) or (widget == st.selectbox and default is None):
        options["index"] = None
    elif value is None:
        value = default
    if options.get("accept_new_options") and value and value not in of:
        of = [*of, value]
    draw(widget, label, key, value, of, default=default, **options)
    return value


def reveal(*keys: str) -> None:
    """Scrolls to the answer to a click: the first of these containers, or with none, the first fault."""
    selector = ", ".join(f".st-key-{key}" for key in keys) or ".fault:not(details:not([open]) *), .notice.error"
    st.session_state["revealed"] = selector


def query() -> str:
    return addresses.query_of(whole())


def write_address(key: str, revealed: str | None = None) -> None:
    """In the browser, since Streamlit would add every keystroke to the history that Back goes through."""
    component = st.components.v2.component("tok_address", js=_SCRIPT)
    with st.container(key=f"unseen {key}"):
        component(key=key, data={"page": page(), "query": query(), "revealed": revealed, "at": time.time()})


def fragment(part: Callable[..., None], run_every: float | None = None) -> Callable[..., None]:
    """A part of a page that is drawn again on its own."""

    @functools.wraps(part)
    def with_address(*arguments: Any) -> None:
        _take_changes()
        part(*arguments)
        write_address("address of a fragment", st.session_state.pop("revealed", None))

    return st.fragment(with_address, run_every=run_every)
