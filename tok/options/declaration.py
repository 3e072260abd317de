"""An option is declared once, as a field of a frozen dataclass. Its flag, help, form field and checks follow."""

import json
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

from tok.base.arguments import conformed
from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import Wording, flag, quoted
from tok.base.units import byte_count, pairs, quantity, short, typed_bytes, without_separators

Instance = TypeVar("Instance")


@dataclass(frozen=True)
class Option:
    """All that is known about one option."""

    help: str
    label: str = ""  # the label of its field in the app; by default its name, in words
    unset: str = ""  # what leaving it out means, where the default is None
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    below: int | None = None  # an upper bound that the value may not reach
    limit: int | None = None  # the most that Tok takes, from base/limits.py
    parse: Callable[[Any], Any] | None = None  # for values with a spelling of their own, such as 100M
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    is_saved_name: bool = False  # it may name something in the workspace, which a job follows through renames
    # These three come from the dataclass field.
    name: str = ""
    default: Any = None
    annotation: Any = None

    @property
    def kind(self) -> Any:
        """The option's type, without None."""
        types = get_args(self.annotation) if isinstance(self.annotation, UnionType) else [self.annotation]
        return next(each for each in types if each is not NoneType)

    @property
    def is_repeated(self) -> bool:
        """Whether its flag is given once for each item."""
        return get_origin(self.kind) in (tuple, Mapping) and not self.parse

    @property
    def _holds_json(self) -> bool:
        return self.kind == Mapping[str, object]

    def checked(self, value: Any) -> Any:
        """Return the value in the declared type, or raise an error that names the option."""
        value = conformed(self._parsed(value), self.annotation, self.name)
        if value is None:
            return None
        if self.choices and value not in self.choices:
            raise OptionError(self.name, f"is one of {listed(self.choices)}, not {value!r}.")
        is_too_small = self.minimum is not None and not value >= self.minimum  # which is true of NaN too
        is_too_large = self.below is not None and value >= self.below
        if is_too_small or is_too_large:
            upper = "" if self.below is None else f" and below {self.below:,}"
            raise OptionError(self.name, f"must be at least {self.minimum}{upper}, not {value}.")
        if self.limit is not None and value > self.limit:
            raise OptionError(self.name, f"has a limit of {self.limit:,}, and {value:,} is more.")
        return value

    def _parsed(self, value: Any) -> Any:
        if self.parse is None or value is None:
            return value
        try:
            return self.parse(value)
        except TokError as error:
            raise OptionError(self.name, f"cannot be read: {quoted(error)}") from None
        except TypeError:  # the check of its type, which comes next, says what it takes
            return value

    def from_words(self, typed: Any) -> Any:
        """Convert what a command line or a form holds: a string, or a list of them for a repeated option."""
        if get_origin(self.kind) is Mapping and isinstance(typed, list | tuple):
            if self._holds_json:
                return pairs(typed, self.name, self.metavar or "", _json_or_text, at_first=True)
            return pairs(typed, self.name, self.metavar or "", get_args(self.kind)[1])
        if self.kind in (int, float) and isinstance(typed, str) and not self.parse:
            return self._number(typed)
        return typed

    def _number(self, typed: str) -> int | float:
        try:
            return int(without_separators(typed)) if self.kind is int else float(typed)
        except ValueError:
            wanted = "a whole number" if self.kind is int else "a number"
            raise OptionError(self.name, f"takes {wanted}, not {typed!r}.") from None

    def to_words(self, value: Any) -> list[str]:
        """Spell a value as it is typed, with one word for each time that the flag is given."""
        if isinstance(value, Mapping):
            spell = _json_as_typed if self._holds_json else str
            return [f"{key}={spell(item)}" for key, item in value.items()]
        if isinstance(value, tuple):
            items = [str(item) for item in value]
            return items if self.is_repeated else [",".join(items)]
        if self.parse and isinstance(value, int):
            return [self._abbreviated(value)]
        return [str(value)]

    def _abbreviated(self, number: int) -> str:
        """Write a million or more like 124M, where that is exact."""
        abbreviation = typed_bytes(number) if self.parse is byte_count else short(number)
        return abbreviation if number >= 10**6 and quantity(abbreviation) == number else str(number)


def _json_or_text(typed: str) -> Any:
    try:
        return json.loads(typed)
    except ValueError:
        return typed


def _json_as_typed(value: Any) -> str:
    """Quote a string only if it would otherwise be read as JSON."""
    if isinstance(value, str) and _json_or_text(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False)


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a field of an option group. The default of one that must be given is MISSING."""
    return field(default=default, metadata={"option": Option(Wording(help), **details)})


def unchecked(kind: type[Instance], attributes: Mapping[str, Any]) -> Instance:
    """Make an instance without running its constructor, and so without its checks."""
    instance = object.__new__(kind)
    vars(instance).update(attributes)
    return instance


@dataclass(frozen=True)
class OptionGroup:
    """Options that belong together. A group is checked when it is made, and those that matter most come first."""

    heading: ClassVar[str] = "Options"  # in --help and in forms

    def __post_init__(self) -> None:
        for each in self.declared():
            object.__setattr__(self, each.name, each.checked(getattr(self, each.name)))
        self.validate()

    def validate(self) -> None:
        """Refuse what the declarations cannot express, such as two options that do not go together."""

    @classmethod
    @cache
    def declared(cls) -> tuple[Option, ...]:
        annotations = get_type_hints(cls)
        options = []
        for each in fields(cls):
            given = each.metadata["option"]
            label = given.label or each.name.replace("_", " ").capitalize()
            annotation = annotations[each.name]
            options.append(replace(given, label=label, name=each.name, default=each.default, annotation=annotation))
        return tuple(options)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Take the group from a verb's keywords. They must hold every option, so that none is dropped on the way."""
        return cls(**{each.name: keywords[each.name] for each in cls.declared()})

    @classmethod
    def from_words(cls, typed: Mapping[str, Any]) -> Self:
        """Take the group from a command line or a form. An option that is absent or None keeps its default."""
        return cls(**cls.values_in(typed))

    @classmethod
    def values_in(cls, typed: Mapping[str, Any]) -> dict[str, Any]:
        """Convert those of the group's options that were typed, without checking their values."""
        values = {}
        for each in cls.declared():
            if typed.get(each.name) is not None:
                values[each.name] = each.from_words(typed[each.name])
            elif each.default is MISSING:
                raise OptionError(each.name, "is needed.")
        return values

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """Take the group from stored values, unchecked: a job must open even if its values would be refused today."""
        values = {}
        for each in cls.declared():
            value = stored.get(each.name, each.default)
            values[each.name] = tuple(value) if isinstance(value, list) else value
        return unchecked(cls, values)

    def changed(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        defaults = {each.name: each.default for each in self.declared()}
        return {name: getattr(self, name) for name in defaults if getattr(self, name) != defaults[name]}

    def flags(self) -> list[str]:
        """Spell the options that differ from their defaults, as the words of a command line."""
        changed = self.changed()
        words = []
        for each in self.declared():
            if each.name not in changed:
                continue
            if each.kind is bool:
                words.append(flag(each.name))
            else:
                for text in each.to_words(changed[each.name]):
                    words += [flag(each.name), text]
        return words

    def record(self) -> dict[str, Any]:
        """Return every option, as a result stores them."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
