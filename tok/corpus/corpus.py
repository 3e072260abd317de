"""What a corpus is: where its text lies, and how to read it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from tok.base.errors import TokError, excerpt, listed
from tok.base.frames import ArrowTable, how_to_run, unwrapped
from tok.base.messages import opt
from tok.base.redaction import printable, shown, starts_as_url
from tok.options.reading import ReadingOptions

STANDARD_INPUT = "-"

Location = str | os.PathLike[str]
Texts = Iterable[Any] | ArrowTable  # a corpus that Python holds


class Corpus:
    """Files, folders, globs, URLs or a saved name; or one table, column or iterable of documents or of tables.

        Corpus("data/", "more/*.jsonl.gz", text_column="meta.body")
        Corpus(["a first document", "a second one"])
        Corpus(dataset="roneneldan/TinyStories", max_docs=100_000)

    The keywords are the command line's corpus options. Nothing is read until the corpus is used.
    """

    def __init__(self, *sources: Location | Texts, **options: Any) -> None:
        self.locations: list[str] = []
        self.texts: Texts | None = None
        self.options = _reading_options(options)
        for source in map(unwrapped, sources):
            if isinstance(source, str | os.PathLike):
                self.locations.append(os.fspath(source))
            elif isinstance(source, Sequence) and source and isinstance(source[0], os.PathLike):
                self.locations += [os.fspath(path) for path in source]
            elif isinstance(source, ArrowTable) and len(sources) == 1:
                self.texts = source
            elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes) and len(sources) == 1:
                _refuse_file_names(source)
                self.texts = source
            else:
                raise _not_a_corpus(source)
        if bool(sources) == bool(self.options.dataset):
            raise TokError(f"Name either a corpus (files, folders, globs or `sample`) or a {opt('dataset')}.")
        if "" in self.locations:
            raise TokError("The corpus's path is empty.")
        for location in self.locations:
            _refuse_broken_login(location)

    @property
    def description(self) -> list[str]:
        return list(map(shown, self.locations)) or [self.options.dataset or "<Python iterable>"]

    def __repr__(self) -> str:
        options = [f"{name}={value!r}" for name, value in self.options.changed().items()]
        return f"Corpus({', '.join([*map(repr, self.description), *options])})"


def _not_a_corpus(source: object) -> TokError:
    message = "A corpus is any number of paths, or else one table or iterable of strings, dicts or tables"
    if isinstance(source, Mapping) and source:  # such as the splits that datasets.load_dataset returns
        return TokError(f"{message}, not {type(source).__name__}. Pick one entry, such as [{next(iter(source))!r}].")
    if advice := how_to_run(source):
        return TokError(f"{message}, not {type(source).__name__}. {advice}")
    return TokError(f"{message}.")


def _reading_options(given: dict[str, Any]) -> ReadingOptions:
    known = [option.name for option in ReadingOptions.declared()]
    if unknown := sorted(given.keys() - known):
        raise TokError(f"Unknown corpus option {unknown[0]!r}. The options are {listed(known)}.")
    options = ReadingOptions(**{name: value for name, value in given.items() if value is not None})
    return replace(options, include=_normalised(options.include), exclude=_normalised(options.exclude))


def _normalised(globs: Iterable[str]) -> tuple[str, ...]:
    return tuple(printable(glob).removeprefix("./").rstrip("/") for glob in globs)


def _refuse_broken_login(location: str) -> None:
    """Refuse a password with unescaped characters. A library would take some of it for the port, and quote that."""
    if starts_as_url(location) and "@" in location and "::" not in location.partition("@")[0]:
        try:
            urlsplit(location).port  # noqa: B018 (reading it checks it)
        except ValueError:
            raise TokError(
                f"The login or port of {shown(location)} cannot be read. In a password, write / as %2F, ? as %3F, "
                "# as %23, [ as %5B and ] as %5D."
            ) from None


def _refuse_file_names(texts: Iterable[Any]) -> None:
    """Refuse a list of file names, such as `glob.glob` gives. Training on it would succeed, and learn the names."""
    if isinstance(texts, Sequence) and texts and all(isinstance(text, str) and os.path.isfile(text) for text in texts):  # noqa: PTH113
        raise TokError(
            f"A list of strings is a list of documents, but these name files ({excerpt(texts[0])}). "
            "Write Corpus(*paths) to read the files, or Corpus(iter(texts)) to use the strings."
        )
