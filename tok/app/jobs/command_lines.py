"""The app's choices as `tok` commands. The arguments that run are also the ones that are shown."""

from collections.abc import Iterable, Mapping
from typing import Any

from tok.app import saved
from tok.app.held_out import Percentage
from tok.base.messages import flag
from tok.options import OF_VERB
from tok.options.declaration import OptionGroup
from tok.workspace import refs
from tok.workspace.jobs import as_typed, spelled

_LONGEST_TEXT = 500


def command(
    verb: str, *named: str, corpus: str | None = None, tokenizers: Iterable[str] = (), **options: Any
) -> list[str]:
    """The verb's own options are checked here, as typed or as values, so that a job never starts with a bad one."""
    words = [verb, *named, *(corpus_arguments(corpus) if corpus else ())]
    for ref in tokenizers:
        words += ["-t", ref]
    for group in checked_groups(verb, options):
        words += group.flags()
        options = {name: value for name, value in options.items() if not hasattr(group, name)}
    for name, value in options.items():
        words += [] if value is None or value is False else [flag(name)] if value is True else [flag(name), str(value)]
    return words


def checked_groups(verb: str, typed: Mapping[str, Any]) -> list[OptionGroup]:
    typed = {name: value.share() if isinstance(value, Percentage) else value for name, value in typed.items()}
    return [group.from_words(typed) for group in OF_VERB.get(verb, ())]


def line(verb: str, *named: str, **options: Any) -> str:
    words = command(verb, *named, **options)
    return as_typed(spelled(words, [*named, *options.get("tokenizers", ())]))


def encoding(tokenizer: str, text: str, allow_special: bool) -> str:
    options = {"tokenizers": [tokenizer], "allow_special": allow_special, "json": True}
    return line("encode", "FILE", **options) if len(text) > _LONGEST_TEXT else line("encode", **options, text=text)


def corpus_arguments(ref: str, *before_each: str) -> list[str]:
    """Only uploaded files move when their corpus is renamed."""
    corpus = saved.corpus(ref)
    sources = [ref] if refs.is_reference(ref) and saved.is_uploaded(ref) else corpus.locations
    return [*(word for source in sources for word in (*before_each, source)), *corpus.options.flags()]
