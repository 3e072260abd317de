"""What every request can do: be built and checked, be stored, and spell its own command line."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

from tok.base.errors import TokError
from tok.options.declaration import Option, OptionGroup, unchecked
from tok.options.reading import ReadingOptions
from tok.options.tokenizer_files import SavingOptions
from tok.requests.argument import Argument


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that a verb is asked to do. Making a request checks it, as far as that needs no file to be opened.

    A field is an argument, an option group, or an object that only Python can give, which is never stored.
    A command line has the fields in their order here.
    """

    verb: ClassVar[str]

    def __post_init__(self) -> None:
        for name, argument in self.arguments().items():
            object.__setattr__(self, name, argument.checked(getattr(self, name)))
        self.validate()

    def validate(self) -> None:
        """Refuse fields that do not go together. A rule within one group belongs to that group."""

    @classmethod
    @cache
    def arguments(cls) -> dict[str, Argument]:
        return {
            each.name: replace(each.metadata["argument"], name=each.name, default=each.default)
            for each in fields(cls)
            if "argument" in each.metadata
        }

    @classmethod
    @cache
    def groups_by_field(cls) -> dict[str, type[OptionGroup]]:
        types = {each.name: each.type for each in fields(cls)}
        return {name: kind for name, kind in types.items() if isinstance(kind, type) and issubclass(kind, OptionGroup)}

    @classmethod
    def groups(cls) -> list[type[OptionGroup]]:
        """Return the groups whose options are keywords in Python and fields in a form. Saving is neither."""
        return [group for group in cls.groups_by_field().values() if group is not SavingOptions]

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        """Return every option by its name, those of reading and saving included."""
        groups = list(cls.groups_by_field().values())
        if "corpus" in cls.arguments():
            groups.append(ReadingOptions)
        return {option.name: option for group in groups for option in group.declared()}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], **other_fields: Any) -> Self:
        """Build the request from a Python verb's keywords, which must hold every argument and option."""
        values = {name: keywords[name] for name in cls.arguments()}
        for name, group in cls.groups_by_field().items():
            values[name] = group() if group is SavingOptions else group.from_keywords(keywords)
        return cls(**(values | other_fields))

    @classmethod
    def from_words(cls, typed: Mapping[str, Any]) -> Self:
        """Build the request from a command line or a form. What is absent or None keeps its default."""
        values = {name: argument.from_words(typed) for name, argument in cls.arguments().items()}
        for name, group in cls.groups_by_field().items():
            values[name] = group.from_words(typed)
        return cls(**values)

    def stored(self) -> dict[str, Any]:
        """Return all that differs from the defaults. The keys are the keywords, whatever group an option is in."""
        values: dict[str, Any] = {}
        for name, argument in self.arguments().items():
            values |= argument.stored(getattr(self, name))
        for name in self.groups_by_field():
            values |= getattr(self, name).changed()
        return values

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild a stored request without checking it again, so that a job opens even if it would be refused today."""
        if unknown := stored.keys() - cls.arguments().keys() - cls.declared().keys():
            raise TokError(f"`tok {cls.verb}` has no option {min(unknown)!r}.")
        values = {each.name: each.default for each in fields(cls) if each.default is not MISSING}
        for name, argument in cls.arguments().items():
            values[name] = argument.restore(stored)
        for name, group in cls.groups_by_field().items():
            values[name] = group.restore(stored)
        return unchecked(cls, values)

    def command(self) -> list[str]:
        """Spell the request as the words that follow `tok`."""
        words = [self.verb]
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name in self.arguments():
                words += self.arguments()[each.name].to_words(value)
            elif each.name in self.groups_by_field():
                words += value.flags()
        return words

    @property
    def saved_as(self) -> str | None:
        """The name under which it saves a new tokenizer in the workspace, if it does."""
        saving: SavingOptions | None = getattr(self, "saving", None)
        return saving.name if saving else None

    def names(self) -> Iterator[tuple[str, str]]:
        """Yield each value that may stand for something in the workspace, such as a tokenizer, after its keyword."""
        stored = self.stored()
        for key in self._keys_of_names():
            value = stored.get(key, [])
            for name in value if isinstance(value, list | tuple) else [value]:
                yield key, name

    def renamed(self, rename: Callable[[str, str], str]) -> Self:
        """Return a copy in which each of `names()` is replaced by `rename(keyword, name)`."""
        stored = self.stored()
        for key in self._keys_of_names():
            if isinstance(stored.get(key), list | tuple):
                stored[key] = [rename(key, name) for name in stored[key]]
            elif key in stored:
                stored[key] = rename(key, stored[key])
        return self.restore(stored)

    @classmethod
    def _keys_of_names(cls) -> list[str]:
        arguments = [name for name, each in cls.arguments().items() if each.kind in ("corpus", "tokenizer")]
        return arguments + [name for name, option in cls.declared().items() if option.is_saved_name]
