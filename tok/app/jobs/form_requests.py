"""A form's values become a request here. That checks them, so no job starts with a bad one."""

from collections.abc import Mapping
from typing import Any

from tok.app.logic import saved
from tok.app.logic.held_out import Percentage
from tok.workspace import refs
from tok.workspace.jobs import SomeRequest


def build(kind: type[SomeRequest], form: Mapping[str, Any], corpus: str | None = None, **values: Any) -> SomeRequest:
    """Build a request from a form, a reference to a saved corpus, and any values that the form does not hold."""
    typed = corpus_values(corpus) if corpus else {}
    for name, value in {**form, **values}.items():
        if isinstance(value, Percentage):
            typed[name] = value.share()
        elif value is not None:
            typed[name] = value
    return kind.from_words(typed)


def corpus_values(ref: str) -> dict[str, Any]:
    """Return a saved corpus's sources and reading options. Uploads stay a reference, as they move with its name."""
    corpus = saved.corpus(ref)
    sources = [ref] if refs.is_reference(ref) and saved.is_uploaded(ref) else corpus.locations
    return {"corpus": sources, **corpus.options.changed()}
