"""What every verb gains as `tok.VERB`: progress in a notebook, and an error that says where a wrong keyword belongs."""

import functools
import inspect
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any

import tok
from tok.base.errors import TokError, listed
from tok.display.progress_bar import progress_in_notebook
from tok.options.reading import ReadingOptions
from tok.options.tokenizer_files import SavingOptions

# These verbs leave the saving of their tokenizer to the caller, where their commands do it.
_UNSAVED = {"train": "result", "extend": "result", "prune": "result", "choose": "result.tokenizer"}


def public(verb: Callable[..., Any]) -> Callable[..., Any]:
    known = inspect.signature(verb).parameters

    @functools.wraps(verb)
    def call(*positional: Any, **keywords: Any) -> Any:
        for keyword in keywords:
            if keyword not in known:
                advice = _where_it_belongs(keyword, verb.__name__, known)
                raise TokError(f"`tok.{verb.__name__}` has no keyword `{keyword}`. {advice}")
        with progress_in_notebook():
            return verb(*positional, **keywords)

    call.__module__ = "tok"  # This is where pickle will look for it.
    return call


def _where_it_belongs(keyword: str, verb: str, known: Collection[str]) -> str:
    reading = [option.name for option in ReadingOptions.declared()] if "corpus" in known else []
    if keyword in reading:
        return f"It says how to read the corpus, so give `tok.Corpus(..., {keyword}=...)` as the corpus."
    saving = [option.name for option in SavingOptions.declared()]
    if keyword in saving and verb in _UNSAVED:
        return f"It writes nothing. Call `{_UNSAVED[verb]}.save(folder)`, with `force=True` to replace an earlier one."
    if close := get_close_matches(keyword, [*known, *reading], 1, cutoff=0.8):
        return f"Did you mean `{close[0]}`{', on `tok.Corpus`' if close[0] in reading else ''}?"
    others = [f"`tok.{name}`" for name in tok.__all__ if name.islower() and keyword in _keywords_of(name)]
    own = f"The keywords of `tok.{verb}` are {listed(known, len(known))}."
    return f"It belongs to {listed(others)}. {own}" if others else own


def _keywords_of(verb: str) -> Collection[str]:
    return inspect.signature(getattr(tok, verb)).parameters
