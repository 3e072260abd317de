"""What a corpus is: where its text lies, and how to read it."""

import codecs
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, get_type_hints

from tok.base.arguments import conformed
from tok.base.errors import TokError, excerpt, listed
from tok.base.spelling import printable, shown, unspelled
from tok.base.units import byte_count, quantity

FORMATS = ("text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "fasta")
QUOTINGS = ("none", "double")
STANDARD_INPUT = "-"
TABLE_OPTIONS = ("delimiter", "skip_rows", "quoting")
_COUNTS = {"max_docs": 1, "max_bytes": 1, "window": 1, "skip_rows": 0}  # with the least of each

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """The reading options, under the names that the command line gives them."""

    text_column: str = "text"
    group_column: str | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    keep_newlines: bool = False
    read_as: str | None = None
    max_docs: int | None = None
    max_bytes: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    uppercase: bool = False
    window: int | None = None
    on_error: str = "stop"
    dataset: str | None = None
    dataset_config: str | None = None
    dataset_split: str = "train"
    delimiter: str | None = None
    skip_rows: int | None = None
    quoting: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise TokError(f"Unknown --encoding {self.encoding!r}. Name a Python codec, such as cp1250.") from None
        if self.read_as not in (None, *FORMATS):
            raise TokError(f"Unknown --read-as {self.read_as!r}. The formats are {listed(FORMATS)}.")
        if self.on_error not in ("stop", "skip"):
            raise TokError(f"--on-error is stop or skip, not {self.on_error!r}.")
        if self.separator == "":
            raise TokError("--separator cannot be empty.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise TokError(rf"--delimiter is one character, such as ; or \t, and no quote: not {self.delimiter!r}.")
        if self.quoting not in (None, *QUOTINGS):
            raise TokError(f"--quoting is none or double, not {self.quoting!r}.")
        for name, least in _COUNTS.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise TokError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")

    @property
    def codec(self) -> codecs.CodecInfo:
        return codecs.lookup(self.encoding)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        globs = {name: tuple(map(printable, getattr(self, name))) for name in ("include", "exclude")}
        return {name: value for name, value in (asdict(self) | globs).items() if value != getattr(Options, name)}

    def fingerprinted(self) -> dict[str, Any]:
        """Stored fingerprints must go on matching, so an option that they do not cover counts only when it is set."""
        return {name: value for name, value in asdict(self).items() if name not in TABLE_OPTIONS or value is not None}


class Corpus:
    """Files, folders, globs, URLs or a name in the workspace; or one iterable of documents.

        Corpus("data/", "more/*.jsonl.gz", text_column="meta.body")
        Corpus(["a first document", "a second one"])
        Corpus(dataset="roneneldan/TinyStories", max_docs=100_000)

    The keywords are the command line's corpus options. Nothing is read until the corpus is used.
    """

    def __init__(self, *sources: Location | Iterable[str] | Iterable[os.PathLike[str]], **options: Any) -> None:
        self.locations: list[str] = []
        self.texts: Iterable[Any] | None = None
        self.options = _parse_options(options)
        for source in sources:
            if isinstance(source, str | os.PathLike):
                self.locations.append(os.fspath(source))
            elif isinstance(source, Sequence) and source and isinstance(source[0], os.PathLike):
                self.locations += [os.fspath(path) for path in source]
            elif hasattr(source, "to_dict") and hasattr(source, "columns") and len(sources) == 1:
                self.texts = source.to_dict("records")  # iterating over a DataFrame gives its column names
            elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes) and len(sources) == 1:
                _refuse_file_names(source)
                self.texts = source
            else:
                raise TokError(
                    "A corpus is any number of paths, or else one DataFrame or iterable of strings or dicts."
                )
        if bool(sources) == bool(self.options.dataset):
            raise TokError("Name either a corpus (files, folders, globs or `sample`) or a --dataset.")
        if "" in self.locations:
            raise TokError("The corpus's path is empty.")

    @property
    def description(self) -> list[str]:
        return list(map(shown, self.locations)) or [self.options.dataset or "<Python iterable>"]

    def __repr__(self) -> str:
        options = [f"{name}={value!r}" for name, value in self.options.changed().items()]
        return f"Corpus({', '.join([*map(repr, self.locations or self.description), *options])})"


def _parse_options(given: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    if unknown := sorted(given.keys() - known):
        raise TokError(f"Unknown corpus option {unknown[0]!r}. The options are {listed(known)}.")
    options = {name: value for name, value in given.items() if value is not None}
    for name in options.keys() & _COUNTS:
        options[name] = (byte_count if name == "max_bytes" else quantity)(options[name])
    kinds = get_type_hints(Options)
    options = {name: conformed(value, kinds[name], name) for name, value in options.items()}
    if options.get("delimiter") in (r"\t", "tab"):
        options["delimiter"] = "\t"
    for name in options.keys() & {"include", "exclude"}:
        options[name] = tuple(unspelled(glob).removeprefix("./").rstrip("/") for glob in options[name])
    return Options(**options)


def _refuse_file_names(texts: Iterable[Any]) -> None:
    """Training on the output of `glob.glob` would succeed, and learn file names."""
    if isinstance(texts, Sequence) and texts and all(isinstance(text, str) and os.path.isfile(text) for text in texts):  # noqa: PTH113
        raise TokError(
            f"A list of strings is a list of documents, but these name files ({excerpt(texts[0])}). "
            "Write Corpus(*paths) to read the files, or Corpus(iter(texts)) to use the strings."
        )
