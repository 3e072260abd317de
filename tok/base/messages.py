"""Builds messages that name options, which the command line shows as flags, Python as keywords and the app as fields.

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

# A placeholder lies between two delimiters. They are random and stay in the process, so no user's text has one.
_DELIMITER = f"<{os.urandom(16).hex()}>"

# These are the options that Python passes to `tok.Corpus`. Declaring those options fills the set.
CORPUS_KEYWORDS: set[str] = set()


class Mention(NamedTuple):
    """An option in a message, with the value that it has or should have, as Python would give it."""

    name: str
    value: Any = None

    @property
    def typed(self) -> str:
        """The value as it is typed after a flag or into a field, which is empty for a switch."""
        if isinstance(self.value, Mapping):
            return ", ".join(f"{key}={item}" for key, item in self.value.items())
        return "" if self.value is None or self.value is True else str(self.value)


class Wording(str):
    """A message whose text names options as flags, and which also keeps those options as data."""

    parts: tuple[str | Mention, ...]

    def __new__(cls, text: str) -> Self:
        if isinstance(text, cls):
            return text
        parts: list[Any] = text.split(_DELIMITER)
        parts[1::2] = [json.loads(placeholder) for placeholder in parts[1::2]]
        return cls.from_parts(parts)

    @classmethod
    def from_parts(cls, parts: Iterable[Any]) -> Self:
        """Build a message from its parts, each of which is either text or an option's name and value."""
        parsed = tuple(part if isinstance(part, str) else Mention(*part) for part in parts if part)
        message = super().__new__(cls, _joined(parsed, _as_flag))
        message.parts = parsed
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, (self.parts,)

    @property
    def names_options(self) -> bool:
        return any(isinstance(part, Mention) for part in self.parts)

    def render(self, render_option: Callable[[Mention], str]) -> str:
        """Return the text with each option written as the given function writes it."""
        return _joined(self.parts, render_option)

    @property
    def in_python_words(self) -> str:
        return self.render(_as_keyword)


def opt(name: str, value: Any = None) -> str:
    """Name an option in a message's f-string. The value of a switch is True."""
    return f"{_DELIMITER}{json.dumps([name, value])}{_DELIMITER}"


def quoted(message: object) -> str:
    """Put a message or an error into another message's f-string, without losing its options."""
    wording = getattr(message, "message", message)
    if isinstance(wording, Wording):
        return wording.render(lambda mention: opt(*mention))
    return str(message)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _joined(parts: Iterable[str | Mention], render_option: Callable[[Mention], str]) -> str:
    return "".join(part if isinstance(part, str) else render_option(part) for part in parts)


def _as_flag(mention: Mention) -> str:
    return f"{flag(mention.name)} {shlex.quote(mention.typed)}" if mention.typed else flag(mention.name)


def _as_keyword(mention: Mention) -> str:
    name, value = mention
    if value is None:
        return f"`tok.Corpus({name}=...)`" if name in CORPUS_KEYWORDS else f"`{name}`"
    literal = json.dumps(value, ensure_ascii=False) if isinstance(value, str | dict) else repr(value)
    keyword = f"{name}={literal}"
    return f"`tok.Corpus({keyword})`" if name in CORPUS_KEYWORDS else f"`{keyword}`"


def messages_in(value: object) -> Iterator[Wording]:
    """Yield the messages that name options, anywhere in a record. JSON would keep only their text."""
    if isinstance(value, Wording):
        if value.names_options:
            yield value
    elif isinstance(value, dict):
        yield from messages_in([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            if type(each) not in (str, int, float):  # which most of a record is
                yield from messages_in(each)
    elif dataclasses.is_dataclass(value):
        yield from messages_in([getattr(value, field.name) for field in dataclasses.fields(value)])


def with_messages(record: Value, messages: Iterable[Wording]) -> Value:
    """Return the record with each string that equals one of these messages replaced by that message."""
    by_text: dict[str, Wording] = {message: message for message in messages}

    def restore(value: Any) -> Any:
        if isinstance(value, str):
            return by_text.get(value, value)
        if type(value) is dict:
            return {restore(key): restore(each) for key, each in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(restore, value))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = [field.name for field in dataclasses.fields(value) if field.init]
            return dataclasses.replace(value, **{name: restore(getattr(value, name)) for name in fields})
        return value

    return restore(record) if by_text else record
