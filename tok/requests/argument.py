"""A request's arguments are its fields that lie in no option group: above all, the corpus and the tokenizers."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tok.base.arguments import conformed
from tok.base.errors import TokError
from tok.base.frames import ArrowTable
from tok.corpus.corpus import Corpus, Location
from tok.options.declaration import unchecked
from tok.options.reading import ReadingOptions

if TYPE_CHECKING:
    from tok.tokenizer.io.objects import LibraryObject
    from tok.tokenizer.tokenizer import Tokenizer

CorpusLike = Corpus | Location | Iterable[str] | ArrowTable
TokenizerLike: TypeAlias = "Tokenizer | Location | LibraryObject"
Kind = Literal["corpus", "tokenizer", "path", "text", "switch"]

_PLAIN_TYPES = {"path": Location, "text": str, "switch": bool}
_CORPUS_HELP = "Files, folders, globs, URLs, a saved name, `sample`, or - for standard input."


@dataclass(frozen=True)
class Argument:
    """All that is known about one argument. A corpus brings the reading options along."""

    kind: Kind
    help: str
    flags: tuple[str, ...] = ()  # none for a positional argument; a generated command uses the first
    metavar: str | None = None
    is_repeated: bool = False
    heading: str = "Options"  # in --help
    # These two come from the dataclass field.
    name: str = ""
    default: Any = None

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    @property
    def takes_many(self) -> bool:
        """Whether a command line may give it several values, as it may a corpus's sources."""
        return self.is_repeated or self.kind == "corpus"

    def checked(self, value: Any) -> Any:
        """Return the value in the form that a request holds, or raise an error that names the argument."""
        if value is None and self.default is None:
            return None
        if not self.is_repeated:
            return self._checked_item(value)
        if isinstance(value, Mapping):
            advice = ' To name one in results, write "NAME=TOKENIZER".' if self.kind == "tokenizer" else ""
            raise TokError(f"`{self.name}` takes a list, not a dict.{advice}")
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        items = tuple(map(self._checked_item, value if is_list else [value]))
        if self.is_required and not items:
            raise TokError(f"Name at least one {self.kind}.")
        return items

    def _checked_item(self, value: Any) -> Any:
        if self.kind == "corpus":
            given = conformed(value, CorpusLike, self.name)
            return given if isinstance(given, Corpus) else Corpus(given)
        if self.kind != "tokenizer":
            return conformed(value, _PLAIN_TYPES[self.kind], self.name)
        if isinstance(value, str):
            return value
        # A command has only strings, and need not wait for NumPy.
        from tok.tokenizer.io.objects import LibraryObject
        from tok.tokenizer.tokenizer import Tokenizer

        return conformed(value, Tokenizer | Location | LibraryObject, self.name)

    def from_words(self, typed: Mapping[str, Any]) -> Any:
        """Take the argument from a command line or a form, where a corpus is a list of locations."""
        value = typed.get(self.name)
        if self.kind == "corpus":
            reading = ReadingOptions.values_in(typed)
            if value or self.is_required or ReadingOptions.restore(reading).changed():
                return Corpus(*(value or ()), **reading)
            return None
        return self.default if value is None and not self.is_required else value

    def stored(self, value: Any) -> dict[str, Any]:
        """Return the JSON values, by name, that stand for the argument. Its default needs none."""
        if value == self.default:
            return {}
        if self.kind == "corpus":
            return {self.name: list(value.locations), **value.options.changed()}
        if self.kind == "switch":
            return {self.name: value}
        return {self.name: list(map(os.fspath, value)) if self.is_repeated else os.fspath(value)}

    def restore(self, stored: Mapping[str, Any]) -> Any:
        """Take the argument from stored values. Only its type is checked."""
        if self.name not in stored and not self.is_required:
            return self.default
        if self.kind == "corpus":
            locations = list(conformed(stored.get(self.name, ()), tuple[str, ...], self.name))
            reading = ReadingOptions.restore(stored)
            return unchecked(Corpus, {"locations": locations, "texts": None, "options": reading})
        value = stored.get(self.name)
        if self.kind == "switch":
            return conformed(value, bool, self.name)
        return conformed(value, tuple[str, ...] if self.is_repeated else str, self.name)

    def to_words(self, value: Any) -> list[str]:
        """Spell the argument as the words of a command line."""
        if value == self.default:
            return []
        if self.kind == "switch":
            return [self.flags[0]]
        if self.kind == "corpus":
            return [*self._after_flags(value.locations), *value.options.flags()]
        return self._after_flags(value if self.is_repeated else [value])

    def _after_flags(self, items: Iterable[Location]) -> list[str]:
        words = []
        for item in items:
            words += [*self.flags[:1], os.fspath(item)]
        return words


def argument(kind: Kind, help: str, *flags: str, default: Any = MISSING, **details: Any) -> Any:
    """Declare a field of a request. Without flags it is positional, and without a default it must be given."""
    return field(default=default, metadata={"argument": Argument(kind, help, flags, **details)})


def corpus_argument(*flags: str, default: Any = MISSING) -> Any:
    return argument("corpus", _CORPUS_HELP, *flags, default=default, metavar="CORPUS")


def tokenizer_argument() -> Any:
    return argument("tokenizer", "A name, a path or OWNER/NAME on the Hub.", metavar="TOKENIZER")


def tokenizer_flag(help: str = "A name, a path or OWNER/NAME; NAME@N is its first N tokens.", **details: Any) -> Any:
    return argument("tokenizer", help, "-t", "--tokenizer", **details)
