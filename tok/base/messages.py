"""Messages that name options. The command line spells an option as a flag, Python as a keyword, the app as a field.

    raise TokError(f"{place}: {quoted(error)} To pass over such rows, use {opt('on_error', 'skip')}.")

`opt` and `quoted` leave placeholders in an f-string, and the `Wording` around it turns them into data at once.
Errors, `progress.note`, `progress.warn` and an option's help make that `Wording` themselves.
"""

import dataclasses
import json
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeVar

Value = TypeVar("Value")

# A placeholder lies between two of these. It is random and never leaves the process, so no user's text holds it.
_EDGE = f"<{os.urandom(16).hex()}>"

CORPUS_KEYWORDS: set[str] = set()  # the options that Python gives to `tok.Corpus`; their declaration fills it


class Mention(NamedTuple):
    """An option in a message, with the value that it has or should have, as Python would give it."""

    name: str
    value: Any = None

    @property
    def typed(self) -> str:
        """The value as it is typed after a flag or into a field. A switch has none."""
        if isinstance(self.value, Mapping):
            return ", ".join(f"{key}={item}" for key, item in self.value.items())
        return "" if self.value is None or self.value is True else str(self.value)


class Wording(str):
    """A string in the command line's words, which also keeps its options as data."""

    parts: tuple[str | Mention, ...]

    def __new__(cls, text: str) -> Self:
        if isinstance(text, cls):
            return text
        pieces = enumerate(text.split(_EDGE))
        return cls.from_parts(json.loads(piece) if index % 2 else piece for index, piece in pieces)

    @classmethod
    def from_parts(cls, parts: Iterable[Any]) -> Self:
        """Each part is text, or an option's name and value."""
        typed = tuple(part if isinstance(part, str) else Mention(*part) for part in parts if part)
        message = super().__new__(cls, _joined(typed, _as_flag))
        message.parts = typed
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, (self.parts,)

    @property
    def names_options(self) -> bool:
        return any(isinstance(part, Mention) for part in self.parts)

    def spelled(self, spell: Callable[[Mention], str]) -> str:
        return _joined(self.parts, spell)

    @property
    def in_python_words(self) -> str:
        return self.spelled(_as_keyword)


def opt(name: str, value: Any = None) -> str:
    """Name an option in a message's f-string. The value of a switch is True."""
    return f"{_EDGE}{json.dumps([name, value])}{_EDGE}"


def quoted(message: object) -> str:
    """Put a message or an error into another message's f-string, without losing its options."""
    held = getattr(message, "message", message)
    return held.spelled(lambda mention: opt(*mention)) if isinstance(held, Wording) else str(message)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _joined(parts: Iterable[str | Mention], spell: Callable[[Mention], str]) -> str:
    return "".join(part if isinstance(part, str) else spell(part) for part in parts)


def _as_flag(mention: Mention) -> str:
    return f"{flag(mention.name)} {shlex.quote(mention.typed)}" if mention.typed else flag(mention.name)


def _as_keyword(mention: Mention) -> str:
    name, value = mention
    if value is None:
        return f"`tok.Corpus({name}=...)`" if name in CORPUS_KEYWORDS else f"`{name}`"
    literal = json.dumps(value, ensure_ascii=False) if isinstance(value, str | dict) else repr(value)
    return f"`tok.Corpus({name}={literal})`" if name in CORPUS_KEYWORDS else f"`{name}={literal}`"


def messages_in(value: object) -> Iterator[Wording]:
    """The messages that name options, anywhere in a record. JSON keeps only their text, so they are stored apart."""
    if isinstance(value, Wording):
        if value.names_options:
            yield value
    elif isinstance(value, dict):
        yield from messages_in([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from messages_in(each)
    elif dataclasses.is_dataclass(value):
        yield from messages_in([getattr(value, field.name) for field in dataclasses.fields(value)])


def with_messages(record: Value, messages: Iterable[Wording]) -> Value:
    """The record, in which each string that is the whole text of one of these messages is that message again."""
    by_text: dict[str, Wording] = {message: message for message in messages}

    def restored(value: Any) -> Any:
        if isinstance(value, str):
            return by_text.get(value, value)
        if type(value) is dict:
            return {restored(key): restored(each) for key, each in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(restored, value))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = [field.name for field in dataclasses.fields(value) if field.init]
            return dataclasses.replace(value, **{name: restored(getattr(value, name)) for name in fields})
        return value

    return restored(record) if by_text else record
