"""A form is one value. Its button runs what is on screen, or nothing starts and the field at fault says why."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING
from itertools import groupby
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.app.field_names import field_name, in_app_words
from tok.app.jobs import submit
from tok.app.jobs.recipes import Recipe
from tok.app.state import view
from tok.app.widgets import show
from tok.base.errors import TokError, explain_os_errors
from tok.options.declaration import Option, OptionGroup

_MOST_WITHOUT_HEADINGS = 6


class Form:
    """Its fields are drawn from the declarations of its options. `typed` holds them as `from_words` takes them."""

    def __init__(self, groups: Sequence[type[OptionGroup]] = (), prefix: str = "", **given: Any) -> None:
        self._prefix, self._options = prefix, {option.name: option for group in groups for option in group.declared()}
        self._headings = {option.name: group.heading for group in groups for option in group.declared()}
        self._places: dict[str, tuple[DeltaGenerator, bool]] = {}
        self._is_folded = False
        self._folded_and_set: list[str] = []
        self.typed = dict(given)

    def place(self, name: str, key: str = "") -> DeltaGenerator:
        """For a field that the page draws itself, so that its faults are shown there. `key` is its key in the view."""
        if self._is_folded and view.get(key or self._prefix + name) not in (None, "False"):
            self._folded_and_set.append(name)
        self._places[name] = st.container(gap="xsmall"), self._is_folded
        return self._places[name][0]

    def draw(self, name: str, *, default: Any = None, choices: Sequence[str] = (), unset: str = "") -> Any:
        with self.place(name):
            self.typed[name] = value = _field(self._options[name], self._prefix + name, default, choices, unset)
        return value

    @contextmanager
    def folded(self, under: DeltaGenerator) -> Iterator[None]:
        self._is_folded = True
        with under:
            yield
        self._is_folded = False

    def say_what_is_folded(self) -> None:
        """Such values also come from a link, an old job or an earlier visit, and would run unseen."""
        if self._folded_and_set and not view.get("more", False):
            show.small(f"Set under More options: {', '.join(map(field_name, self._folded_and_set))}")

    def draw_the_rest(self, columns: int = 2, unset: Mapping[str, str] | None = None) -> None:
        """Every option that the form has not placed itself, so that a new one appears unasked."""
        rest = [option for option in self._options.values() if option.name not in self.typed]
        if len(rest) <= _MOST_WITHOUT_HEADINGS:
            self._draw_rows(rest, columns, unset or {})
            return
        for heading, options in groupby(rest, lambda option: self._headings[option.name]):
            if heading != OptionGroup.heading and len(set(self._headings.values())) > 1:
                st.markdown(f"**{heading}**")
            self._draw_rows(list(options), columns, unset or {})

    def _draw_rows(self, options: list[Option], columns: int, unset: Mapping[str, str]) -> None:
        options = sorted(options, key=lambda option: (option.kind is bool, option.is_repeated))
        for first in range(0, len(options), columns):
            for column, option in zip(st.columns(columns), options[first : first + columns], strict=False):
                with column:
                    self.draw(option.name, unset=unset.get(option.name, ""))

    @contextmanager
    def errors(self, title: str = "") -> Iterator[None]:
        try:
            with explain_os_errors():
                yield
        except TokError as error:
            place, is_folded = self._places.get(error.option or "", (None, True))
            if place:
                with place:
                    show.fault(error.message)
            if is_folded:
                show.notice("error", error.message, title)

    def button(self, label: str, make: Callable[[], Recipe], **look: Any) -> None:
        if st.button(label, **{"type": "primary", "width": "stretch", "key": "start", **look}):
            self.start(make)

    def start(self, make: Callable[[], Recipe]) -> None:
        with self.errors("Nothing was started"):
            view.put("job", job := submit.start(view.page(), view.whole(), make).id)
            st.session_state["last job"] = job
            view.reveal("outcome")
            st.rerun()
        view.reveal()


def more_options() -> DeltaGenerator:
    """Open again after a reload, so that nothing that was typed is out of sight."""
    return st.expander("More options", view.get("more", False), **view.showing("more", view.get("more", False)))


def _field(option: Option, key: str, default: Any, choices: Sequence[str], unset: str) -> Any:
    usual = None if option.default in (MISSING, None, ()) else option.to_words(option.default)[0]
    shared: dict[str, Any] = {"help": in_app_words(option.help)}
    if option.kind is bool:
        return view.field(st.checkbox, option.label, key, bool(default), **shared)
    shared["placeholder"] = unset or option.unset or usual or "none"
    if choices := list(choices or option.choices):
        return view.choice(st.selectbox, option.label, key, choices, default, **shared)
    if option.is_repeated:
        lines = view.text(f"{option.label}, one per line", key, default or "", lines=True, **shared).splitlines()
        return [line.strip() for line in lines if line.strip()] or None
    return view.text(option.label, key, default or "", **shared) or None
