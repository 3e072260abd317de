"""The app's choices as `tok` commands. The arguments that run are also the ones that are shown."""

from collections.abc import Iterable
from typing import Any

from tok.corpus.corpus import Corpus
from tok.studio.library import tokenizer_reference
from tok.workspace.jobs import as_typed

_LONGEST_TEXT = 500


def command(
    verb: str, *named: str, corpus: Corpus | None = None, tokenizers: Iterable[str] = (), **options: Any
) -> list[str]:
    words = [verb, *named, *(corpus_arguments(corpus) if corpus else ())]
    for name in tokenizers:
        words += ["-t", tokenizer_reference(name)]
    return words + _flags(options)


def line(verb: str, *named: str, **options: Any) -> str:
    return as_typed(command(verb, *named, **options))


def encoding(tokenizer: str, text: str, allow_special: bool) -> str:
    options = {"tokenizers": [tokenizer], "allow_special": allow_special, "json": True}
    return line("encode", "FILE", **options) if len(text) > _LONGEST_TEXT else line("encode", **options, text=text)


def corpus_arguments(corpus: Corpus) -> list[str]:
    return [*corpus.locations, *_flags(corpus.options.changed())]


def _flags(options: dict[str, Any]) -> list[str]:
    """Options that are None, False or empty are left out."""
    words = []
    for option, value in options.items():
        flag = f"--{option.replace('_', '-')}"
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is not None and item is not False and item != "":
                words += [flag] if item is True else [flag, str(item)]
    return words
