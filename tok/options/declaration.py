"""An option is declared once, as a field of a frozen dataclass. Its flag, help, form field and checks follow."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, get_args, get_origin, get_type_hints

from tok.base.arguments import conformed
from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import Wording, flag, quoted
from tok.base.units import byte_count, pairs, quantity, short, typed_bytes, without_separators


@dataclass(frozen=True)
class Option:
    help: str
    label: str = ""  # in the app; by default its name, in words
    unset: str = ""  # what leaving it out means, where the default is None
    choices: tuple[str, ...] = ()
    least: int | None = None
    below: int | None = None
    limit: int | None = None  # the most that Tok takes, from base/limits.py
    parse: Callable[[Any], Any] | None = None  # for values with a spelling of their own, such as 100M
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    # From the field:
    name: str = ""
    default: Any = None
    annotation: Any = None

    @property
    def kind(self) -> Any:
        """Its type, less None."""
        choices = get_args(self.annotation) if isinstance(self.annotation, UnionType) else [self.annotation]
        return next(choice for choice in choices if choice is not NoneType)

    @property
    def is_repeated(self) -> bool:
        return get_origin(self.kind) in (tuple, Mapping) and not self.parse

    @property
    def _holds_json(self) -> bool:
        return self.kind == Mapping[str, object]

    def checked(self, value: Any) -> Any:
        try:
            value = self.parse(value) if self.parse and value is not None else value
        except TokError as error:
            raise OptionError(self.name, f"cannot be read: {quoted(error)}") from None
        if (value := conformed(value, self.annotation, self.name)) is None:
            return None
        if self.choices and value not in self.choices:
            raise OptionError(self.name, f"is one of {listed(self.choices)}, not {value!r}.")
        if (self.least is not None and not value >= self.least) or (self.below is not None and value >= self.below):
            upper = "" if self.below is None else f" and below {self.below:,}"
            raise OptionError(self.name, f"must be at least {self.least}{upper}, not {value}.")
        if self.limit is not None and value > self.limit:
            raise OptionError(self.name, f"has a limit of {self.limit:,}, and {value:,} is more.")
        return value

    def from_words(self, typed: Any) -> Any:
        """From what a command line or a form holds: a string, or a list of them for a repeated option."""
        if get_origin(self.kind) is Mapping and isinstance(typed, list | tuple):
            if self._holds_json:
                return pairs(typed, self.name, self.metavar or "", _json_or_text, at_first=True)
            return pairs(typed, self.name, self.metavar or "", get_args(self.kind)[1])
        if self.kind in (int, float) and isinstance(typed, str) and not self.parse:
            try:
                return self.kind(without_separators(typed) if self.kind is int else typed)
            except ValueError:
                raise OptionError(self.name, f"takes a {'whole ' * (self.kind is int)}number, not {typed!r}.") from None
        return typed

    def to_words(self, value: Any) -> list[str]:
        if isinstance(value, Mapping):
            return [f"{key}={_json_words(item) if self._holds_json else item}" for key, item in value.items()]
        if isinstance(value, tuple):
            return list(value) if self.is_repeated else [",".join(map(str, value))]
        return [self._briefly(value) if self.parse and isinstance(value, int) else str(value)]

    def _briefly(self, number: int) -> str:
        brief = typed_bytes(number) if self.parse is byte_count else short(number)
        return brief if number >= 10**6 and quantity(brief) == number else str(number)


def _json_or_text(typed: str) -> Any:
    try:
        return json.loads(typed)
    except ValueError:
        return typed


def _json_words(value: Any) -> str:
    return value if isinstance(value, str) and _json_or_text(value) == value else json.dumps(value, ensure_ascii=False)


def option(default: Any, help: str, **details: Any) -> Any:
    """A field of an option group. The default of one that must be given is MISSING."""
    return field(default=default, metadata={"option": Option(Wording(help), **details)})


@dataclass(frozen=True)
class OptionGroup:
    heading: ClassVar[str] = "Options"  # in --help

    def __post_init__(self) -> None:
        for each in self.declared():
            object.__setattr__(self, each.name, each.checked(getattr(self, each.name)))

    @classmethod
    @cache
    def declared(cls) -> tuple[Option, ...]:
        annotations = get_type_hints(cls)

        def described() -> Iterator[Option]:
            for each in fields(cls):
                given, words = each.metadata["option"], each.name.replace("_", " ").capitalize()
                facts = {"name": each.name, "default": each.default, "annotation": annotations[each.name]}
                yield replace(given, label=given.label or words, **facts)

        return tuple(described())

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """From a verb's keywords, which must hold them all, so that none can be dropped on the way."""
        return cls(**{each.name: keywords[each.name] for each in cls.declared()})

    @classmethod
    def from_words(cls, typed: Mapping[str, Any]) -> Self:
        """Those that are absent or None keep their defaults."""
        given = [each for each in cls.declared() if typed.get(each.name) is not None]
        if lacking := [each for each in cls.declared() if each.default is MISSING and each not in given]:
            raise OptionError(lacking[0].name, "is needed.")
        return cls(**{each.name: each.from_words(typed[each.name]) for each in given})

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {each.name: value for each in self.declared() if (value := getattr(self, each.name)) != each.default}

    def flags(self) -> list[str]:
        """The same, as a command line has them."""
        words, changed = [], self.changed()
        for each in (each for each in self.declared() if each.name in changed):
            if each.kind is bool:
                words.append(flag(each.name))
            else:
                words += [word for text in each.to_words(changed[each.name]) for word in (flag(each.name), text)]
        return words

    def record(self) -> dict[str, Any]:
        """All of them, as a result stores them."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
