"""A form's fields, drawn from the declarations of its options."""

from collections.abc import Sequence
from dataclasses import MISSING
from typing import Any

import streamlit as st

from tok.options.declaration import Option, OptionGroup
from tok.studio.field_names import in_app_words


class Fields:
    """`typed` holds what is on screen, as the groups' `from_words` takes it."""

    def __init__(self, key: str, groups: Sequence[type[OptionGroup]], **given: Any) -> None:
        self._key, self._options = key, {option.name: option for group in groups for option in group.declared()}
        self.typed = dict(given)

    def draw(self, name: str, *, default: Any = None, choices: Sequence[str] = (), unset: str = "") -> Any:
        self.typed[name] = value = _field(self._options[name], f"{self._key} {name}", default, choices, unset)
        return value

    def draw_the_rest(self, columns: int = 2) -> None:
        """Every option that the form has not placed itself, so that a new one appears unasked."""
        rest = [option for option in self._options.values() if option.name not in self.typed]
        rest.sort(key=lambda option: (option.kind is bool, option.is_repeated))
        for first in range(0, len(rest), columns):
            for column, option in zip(st.columns(columns), rest[first : first + columns], strict=False):
                with column:
                    self.draw(option.name)


def _field(option: Option, key: str, default: Any, choices: Sequence[str], unset: str) -> Any:
    usual = None if option.default in (MISSING, None, ()) else option.to_words(option.default)[0]
    shared: dict[str, Any] = {"key": key, "help": in_app_words(option.help)}
    if option.kind is bool:
        return st.checkbox(option.label, bool(default), **shared)
    shared["placeholder"] = unset or option.unset or usual or "none"
    if choices := list(choices or option.choices):
        return st.selectbox(option.label, choices, choices.index(default) if default else None, **shared)
    if option.is_repeated:
        lines = st.text_area(f"{option.label}, one a line", default or "", "content", **shared).splitlines()
        return [line.strip() for line in lines if line.strip()] or None
    return st.text_input(option.label, default or "", **shared) or None
