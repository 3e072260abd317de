"""Draws a form from the declarations of its options. Its button starts a job, or the field at fault says why not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING
from itertools import groupby
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.app.jobs import submit
from tok.app.jobs.recipes import Recipe
from tok.app.logic.field_names import field_name, in_app_words
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.base.errors import TokError, explain_os_errors
from tok.options.declaration import Option, OptionGroup

_MAX_FIELDS_WITHOUT_HEADINGS = 6


class Form:
    """A form whose fields come from option groups. `typed` holds their values as `from_words` takes them."""

    def __init__(self, groups: Sequence[type[OptionGroup]] = (), prefix: str = "", **given: Any) -> None:
        self._prefix = prefix
        self._options = {option.name: option for group in groups for option in group.declared()}
        self._headings = {option.name: group.heading for group in groups for option in group.declared()}
        self._places: dict[str, tuple[DeltaGenerator, bool]] = {}
        self._is_folded = False
        self._folded_and_set: list[str] = []
        self.typed = dict(given)

    def place(self, name: str, key: str = "") -> DeltaGenerator:
        """Return a container for an option's field, where its errors are shown. `key` is its key in the view."""
        if self._is_folded and view.get(key or self._prefix + name) not in (None, "False"):
            self._folded_and_set.append(name)
        container = st.container(gap="xsmall")
        self._places[name] = container, self._is_folded
        return container

    def draw(self, name: str, *, default: Any = None, choices: Sequence[str] = (), unset: str = "") -> Any:
        """Draw an option's field and return its value. `unset` says what an empty field means."""
        with self.place(name):
            self.typed[name] = _field(self._options[name], self._prefix + name, default, choices, unset)
        return self.typed[name]

    @contextmanager
    def folded(self, under: DeltaGenerator) -> Iterator[None]:
        """Draw the block's fields inside the More options expander."""
        self._is_folded = True
        with under:
            yield
        self._is_folded = False

    def say_what_is_folded(self) -> None:
        """Name the options that are set out of sight, as they may be by a link, an old job or an earlier visit."""
        if self._folded_and_set and not view.get("more", False):
            show.small(f"Set under More options: {', '.join(map(field_name, self._folded_and_set))}")

    def draw_the_rest(self, columns: int = 2, unset: Mapping[str, str] | None = None) -> None:
        """Draw every option that the form has not drawn itself, so that a new option appears without more code."""
        rest = [option for option in self._options.values() if option.name not in self.typed]
        if len(rest) <= _MAX_FIELDS_WITHOUT_HEADINGS:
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
        """Show an error of the block at its option's field, and as a notice if that field is not in sight."""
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

    def button(self, label: str, make: Callable[[], Recipe], **style: Any) -> None:
        if st.button(label, **{"type": "primary", "width": "stretch", "key": "start", **style}):
            self.start(make)

    def start(self, make: Callable[[], Recipe]) -> None:
        with self.errors("Nothing was started"):
            job = submit.start(view.page(), view.whole(), make)
            view.put("job", job.id)
            st.session_state["last job"] = job.id
            view.reveal("outcome")
            st.rerun()
        view.reveal()


def more_options() -> DeltaGenerator:
    """Return the More options expander. It stays open after a reload, so that nothing that was typed is hidden."""
    is_open = view.get("more", False)
    return st.expander("More options", is_open, **fields.binding("more", is_open))


def _field(option: Option, key: str, default: Any, choices: Sequence[str], unset: str) -> Any:
    usual = None if option.default in (MISSING, None, ()) else option.to_words(option.default)[0]
    shared: dict[str, Any] = {"help": in_app_words(option.help)}
    if option.kind is bool:
        return fields.field(st.checkbox, option.label, key, bool(default), **shared)
    shared["placeholder"] = unset or option.unset or usual or "none"
    if choices := list(choices or option.choices):
        return fields.choice(st.selectbox, option.label, key, choices, default, **shared)
    if option.is_repeated:
        lines = fields.text(f"{option.label}, one per line", key, default or "", lines=True, **shared).splitlines()
        return [line.strip() for line in lines if line.strip()] or None
    return fields.text(option.label, key, default or "", **shared) or None
