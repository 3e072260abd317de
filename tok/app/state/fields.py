"""Draws input widgets that show a key of the page's view, and put the user's changes back into it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from tok.app.state import view

Value = TypeVar("Value")


def field(widget: Callable[..., Any], label: str, key: str, default: Value, *arguments: Any, **options: Any) -> Value:
    """Draw a widget and return its value. A default stays out of the view, so a suggestion keeps following the form."""
    value = view.get(key, default)

    def remember(new: Value) -> None:
        if new == default:
            view.drop(key)
        else:
            view.put(key, new)

    draw(widget, label, key, value, *arguments, default=default, on_change=remember, **options)
    return value


def text(label: str, key: str, default: str = "", *, lines: bool = False, **options: Any) -> str:
    """Draw a text field, or with `lines` a text area."""
    if lines:
        return field(st.text_area, label, key, default, height="content", **options)
    options.setdefault("live", "400ms")
    return field(st.text_input, label, key, default, **options)


def choice(
    widget: Callable[..., Any], label: str, key: str, choices: Sequence[Any], default: Any, **options: Any
) -> Any:
    """Draw a widget that picks one of the choices, or several if the default is a list."""
    accepts_new = options.get("accept_new_options", False)
    value = _chosen(key, choices, default, accepts_new=accepts_new)
    is_clearable = options.pop("clearable", False) or (widget == st.selectbox and default is None)
    if is_clearable:
        options["index"] = None
    elif value is None:
        value = default
    if accepts_new and value and value not in choices:
        choices = [*choices, value]
    draw(widget, label, key, value, choices, default=default, **options)
    return value


def _chosen(key: str, choices: Sequence[Any], default: Any, *, accepts_new: bool) -> Any:
    """Return the choice that the view names. A URL that names an unknown choice has no effect."""
    names = view.raw(key)
    if names is None:
        return default
    by_name = {str(each): each for each in choices}
    if isinstance(default, list):
        return [by_name[name] for name in names if name in by_name]
    name = names[-1] if names else ""
    if name in by_name:
        return by_name[name]
    if not name:
        return None
    return name if accepts_new else default


def draw(
    widget: Callable[..., Any],
    label: str,
    key: str,
    shown: Any,
    *arguments: Any,
    default: Any,
    on_change: Callable[[Any], None] | None = None,
    is_setting: bool = True,
    **options: Any,
) -> None:
    """Draw a widget that shows `shown`. A setting affects the page's job, so changing it makes a result outdated.

    `default` is what the widget shows while the view has no value for its key.
    """
    if is_setting and not key.startswith("."):
        st.session_state["fields"][key] = label, view.as_strings(default)
    if widget.__name__ == "selectbox" and options.get("accept_new_options"):
        options["format_func"] = _label_with_trailing_space(key, shown)
    elif widget.__name__ == "selectbox" and shown is not None and options.get("format_func"):
        _send_again_if_relabelled(key, shown, options["format_func"](shown))
    options = _initial_value(widget, shown, arguments) | options
    widget(label, *arguments, persist_state="session", **binding(key, shown, on_change), **options)


def binding(key: str, shown: Any, on_change: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """Return the keywords that make a widget show `shown`, and put the user's change into the view."""
    state = st.session_state
    widget_key = _widget_key(key)
    if widget_key not in state or state[widget_key] != shown:  # Setting it again would undo what is being typed.
        state[widget_key] = shown
    state["widgets"][widget_key] = shown, on_change or functools.partial(view.put, key)
    return {"key": widget_key, "on_change": view.apply_widget_changes}


def _widget_key(key: str) -> str:
    return f"{view.page()} {key}"


def _initial_value(widget: Callable[..., Any], shown: Any, arguments: Sequence[Any]) -> dict[str, Any]:
    """Return the keyword that makes what is shown the widget's own default.

    Streamlit sends a value from the session only once. If the next run overtakes that, a widget that was not drawn for
    a while comes back at its default, and reports that as the user's choice.
    """
    kind = widget.__name__  # The widget may be a method of a column, so it is known by its name.
    if kind == "selectbox":
        choices = list(arguments[0])
        return {"index": choices.index(shown)} if shown in choices else {}
    if kind in ("multiselect", "pills", "segmented_control"):
        return {"default": shown}
    return {"value": shown}


def _send_again_if_relabelled(key: str, shown: Any, label: str) -> None:
    """Send a choice to the browser again if its label has changed. It would report the old label as a new choice."""
    state = st.session_state
    widget_key = _widget_key(key)
    earlier, earlier_label = state.get(f"label of {widget_key}", (None, None))
    if earlier == shown and earlier_label != label:
        state[widget_key] = shown
    state[f"label of {widget_key}"] = shown, label


def _label_with_trailing_space(key: str, shown: str | None) -> Callable[[str], str]:
    """Return a formatter whose labels nobody types.

    Streamlit clears typed text as soon as it equals the chosen label, so gpt2-pruned would become -pruned.
    """
    state = st.session_state
    widget_key = _widget_key(key)
    # A typed choice is its own label until the value is sent to the browser again.
    if state.get(f"labelled {widget_key}") != shown:
        state[widget_key] = shown
        state[f"labelled {widget_key}"] = shown
    return "{} ".format
