"""A name is a label. Jobs, links and pickers hold a saved thing by a reference, which a rename does not break and a
later thing of the same name does not inherit.

A reference is a string, `@t3f9c02b7e1/mine`: kind, identity, and the name when it was taken. A cut may follow, as in a
name. Any other string, such as `gpt2` or a path, stands for itself.
"""

import re

from tok.base.errors import TokError
from tok.base.paths import exists
from tok.workspace import store
from tok.workspace.store import Kind

_REFERENCE = re.compile(r"@(?P<kind>[cte])(?P<identity>[0-9a-f]*)/(?P<name>[^@/]+)(?P<cut>@.*)?")
_KINDS: dict[str, Kind] = {"c": "corpora", "t": "tokenizers", "e": "exports"}
_NOUNS = {"c": "corpus", "t": "tokenizer", "e": "export"}


class Gone(TokError):
    """What a reference stood for has been deleted or replaced."""


def is_reference(value: object) -> bool:
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def pin(kind: Kind, name: str) -> str:
    """A reference to what has this name now, if that is a saved thing."""
    base, at, size = name.partition("@")
    return f"@{kind[0]}{store.identity(kind, base)}/{base}{at}{size}" if store.has(kind, base) else name


def promise(name: str) -> str:
    """To a tokenizer that a job has yet to make."""
    return f"@t/{name}"


def lost(kind: Kind, name: str) -> str:
    return f"@{kind[0]}0/{name}"


def current_name(ref: str) -> str:
    if not (parts := _REFERENCE.fullmatch(ref)) or not parts["identity"]:
        return first_name(ref)
    kind = _KINDS[parts["kind"]]
    for name in (parts["name"], *store.names(kind)):
        if store.has(kind, name) and store.identity(kind, name) == parts["identity"]:
            return name + (parts["cut"] or "")
    raise Gone(f"The {_NOUNS[parts['kind']]} {parts['name']} is gone: it has been deleted or replaced.")


def first_name(ref: str) -> str:
    return parts["name"] + (parts["cut"] or "") if (parts := _REFERENCE.fullmatch(ref)) else ref


def is_gone(ref: str) -> bool:
    try:
        current_name(ref)
    except Gone:
        return True
    return False


def last_name(ref: str) -> str:
    return first_name(ref) if is_gone(ref) else current_name(ref)


def label(ref: str) -> str:
    return f"{first_name(ref)} (gone)" if is_gone(ref) else current_name(ref)


def is_to(ref: str, kind: Kind, name: str) -> bool:
    return ref[:2] == f"@{kind[0]}" and not is_gone(ref) and current_name(ref).partition("@")[0] == name


def what_became_of(ref: str) -> str | None:
    """A sentence, unless it is as it was."""
    try:
        old, new = first_name(ref), current_name(ref)
    except Gone as gone:
        return gone.message
    return None if old == new else f"The {_NOUNS[ref[1]]} {old} is now called {new}."


def argument(ref: str) -> str:
    """How a command names it: a corpus by its uploaded files, and a tokenizer by a name, unless a path has that too."""
    if not is_reference(ref):
        return ref
    name, at, size = last_name(ref).partition("@")
    if _KINDS[ref[1]] == "corpora":
        return str(store.folder("corpora", name) / store.UPLOADS)
    return f"{store.folder('tokenizers', name) if exists(name) else name}{at}{size}"
