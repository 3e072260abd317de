"""Holds what a page shows as one value, its view, which is read from the URL on arrival and written back to it.

A view maps keys to lists of strings. Widgets show it and change it, and keep no state of their own (see `fields`).
A key that starts with a dot belongs to a dialog and stays out of the URL, as do the keys that a page hides.
"""

import functools
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from tok.app.jobs import migration
from tok.app.logic import addresses
from tok.app.logic.addresses import View
from tok.workspace import jobs, refs

_FOLLOWED_KEYS = ("job", "corpus", "t")  # If a URL lacks these, they come from what the user did last.
_SHARED_BY_MODES = ("mode", "corpus", "t")
_SCRIPT = Path(__file__).with_name("view.js").read_text(encoding="utf-8")


def arrive(name: str) -> bool:
    """Set up the view of a page before it is drawn. Return False if its URL names a long text that has expired."""
    state = st.session_state
    is_complete = True
    if name != state.get("page") or "next view" in state:
        migration.upgrade_jobs()
        views = state.setdefault("views", {})
        views[name], is_complete = _view_on_arrival(views.get(name, {}))
        state["page"] = name
        state["widgets"] = {}
    state["fields"] = {}
    apply_widget_changes()
    return is_complete


def _view_on_arrival(earlier: View) -> tuple[View, bool]:
    """Take the view from a link within the app, or else from the URL, or else from the last visit to the page."""
    asked, is_complete = addresses.view_of({key: st.query_params.get_all(key) for key in st.query_params})
    if "next view" in st.session_state or not asked:
        asked = st.session_state.pop("next view", {})
        if "job" not in asked:
            asked = _worth_keeping(earlier) | asked
    if list(asked) == ["job"] and (job := jobs.get(asked["job"][0])):
        asked = (job.context.view or {}) | asked
    return asked, is_complete


def _worth_keeping(earlier: View) -> View:
    return {
        key: values
        for key, values in earlier.items()
        if key not in _FOLLOWED_KEYS and not any(map(refs.is_gone, values))
    }


def page() -> str:
    return st.session_state["page"]


def _all() -> View:
    return st.session_state["views"][page()]


def whole() -> View:
    """Return all that the page shows, without the keys of dialogs and those that are hidden."""
    left_out = (".", *st.session_state.get(f"hidden on {page()}", ()))
    return {key: values for key, values in _all().items() if not key.startswith(left_out)}


def hide(*prefixes: str) -> None:
    """Keep the keys with these prefixes out of the URL until the next call. They stay in the session."""
    st.session_state[f"hidden on {page()}"] = prefixes


def raw(key: str) -> list[str] | None:
    """Return the strings that the view has for a key, or None if it has none."""
    return _all().get(key)


def get(key: str, default: Any = None) -> Any:
    """Return the value for a key, converted to the type of the default."""
    strings = raw(key)
    if strings is None:
        return default
    if isinstance(default, list):
        return [string for string in strings if string]
    last = strings[-1] if strings else ""
    if isinstance(default, bool):
        return last == "True"
    if isinstance(default, int):
        return int(last) if last.isdecimal() and len(last) < 18 else default
    if default is None:
        return last or None
    return last


def as_strings(value: Any) -> list[str]:
    """Convert a value into the form in which a view holds it."""
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return ["" if value is None else str(value)]


def put(key: str, value: Any) -> None:
    _all()[key] = as_strings(value)


def drop(*keys: str) -> None:
    for key in keys:
        _all().pop(key, None)


def replace(new: View) -> None:
    st.session_state["views"][page()] = dict(new)


def swap_settings(leaving: str, entering: str) -> None:
    """Give each mode of a page its own settings. Only the corpus and the tokenizer are shared."""
    put_aside = st.session_state.setdefault(f"modes of {page()}", {})
    put_aside[leaving] = {key: _all().pop(key) for key in list(_all()) if key not in _SHARED_BY_MODES}
    _all().update(put_aside.get(entering, {}))


def changed_since(earlier: View) -> list[str]:
    """Return the labels of the fields drawn so far that showed something else in an earlier view."""
    fields = st.session_state["fields"].items()
    return [label for key, (label, default) in fields if _all().get(key, default) != earlier.get(key, default)]


def clear_dialogs() -> None:
    drop(*(key for key in _all() if key.startswith(".")))


def apply_widget_changes() -> None:
    """Put every widget's change into the view, since Streamlit skips the callbacks of a run that is overtaken."""
    state = st.session_state
    for widget_key, (shown, on_change) in list(state["widgets"].items()):
        if widget_key in state and state[widget_key] != shown:
            value = state[widget_key]
            on_change(value)
            state["widgets"][widget_key] = value, on_change


def reveal(*keys: str) -> None:
    """Scroll to the first of the containers with these keys, or without keys to the first error message."""
    selector = ", ".join(f".st-key-{key}" for key in keys) or ".fault:not(details:not([open]) *), .notice.error"
    st.session_state["revealed"] = selector


def query() -> str:
    return addresses.query_of(whole())


def stamp() -> dict[str, Any]:
    """Number a component's data within the session. Calls that wait for its script to load come in any order."""
    state = st.session_state
    state["stamps"] = state.get("stamps", 0) + 1
    return {"session": state.setdefault("session name", secrets.token_hex(8)), "number": state["stamps"]}


def write_address(key: str, revealed: str | None = None) -> None:
    """Write the view to the URL from the browser. `st.query_params` would add a history entry for every keystroke."""
    component = st.components.v2.component("tok_address", js=_SCRIPT)
    with st.container(key=f"unseen {key}"):
        component(key=key, data={"page": page(), "query": query(), "revealed": revealed, **stamp()})


def fragment(part: Callable[..., None], run_every: float | None = None) -> Callable[..., None]:
    """Make a function a Streamlit fragment that keeps the view and the URL up to date when it reruns alone."""

    @functools.wraps(part)
    def with_address(*arguments: Any) -> None:
        apply_widget_changes()
        part(*arguments)
        write_address("address of a fragment", st.session_state.pop("revealed", None))

    return st.fragment(with_address, run_every=run_every)
