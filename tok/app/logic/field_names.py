"""Rewrites messages so that they call each option by the label of its field in the app."""

from itertools import chain

from tok.app.logic.held_out import as_percentage
from tok.base.messages import Mention, Wording
from tok.options.declaration import OptionGroup
from tok.options.reading import ReadingOptions
from tok.requests.by_verb import REQUESTS

_GROUPS: list[type[OptionGroup]] = [ReadingOptions, *chain.from_iterable(each.groups() for each in REQUESTS.values())]
_LABELS = {option.name: option.label for group in reversed(_GROUPS) for option in group.declared()} | {
    "force": "Replace an earlier export",
    "val_frac": "Held out, %",
}
SPLIT_LABELS = {"all": "All text", "val": "Held out", "train": "Training"}


def field_name(option: str, value: str = "") -> str:
    label = _LABELS.get(option) or option.replace("_", " ").capitalize()
    return f"“{label}: {value}”" if value else f"“{label}”"


def in_app_words(message: str) -> str:
    """Replace the options that a `Wording` holds as data by their labels. All other text stays as it is."""
    return Wording(message).render(_as_field)


def _as_field(mention: Mention) -> str:
    name, value = mention
    if name == "val_frac" and value is not None:
        return field_name(name, as_percentage(value))  # The field takes a percentage.
    if name == "on" and value is not None:
        return field_name(name, SPLIT_LABELS[value])
    return field_name(name, mention.typed)
