"""References, by which jobs, links and pickers hold a saved thing.

Unlike a name, a reference survives a rename, and a later thing of the same name does not inherit it. It is a string
such as `@t3f9c02b7e1/mine`: the kind, the identity, and the name when the reference was taken. A vocabulary size may
follow, as in `mine@1024`. Any other string, such as `gpt2` or a path, stands for itself.
"""

import re

from tok.base.errors import TokError
from tok.base.paths import exists
from tok.workspace import store
from tok.workspace.store import Kind

_REFERENCE = re.compile(r"@(?P<kind>[cte])(?P<identity>[0-9a-f]*)/(?P<name>[^@/]+)(?P<size>@.*)?")
_KINDS: dict[str, Kind] = {"c": "corpora", "t": "tokenizers", "e": "exports"}
_NOUNS = {"c": "corpus", "t": "tokenizer", "e": "export"}


class Gone(TokError):
    """What a reference stood for has been deleted or replaced."""


def is_reference(value: object) -> bool:
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def pin(kind: Kind, name: str) -> str:
    """Return a reference to the saved thing that has this name, or the name itself if there is none."""
    base, at, size = name.partition("@")
    if not store.has(kind, base):
        return name
    return f"@{kind[0]}{store.identity(kind, base)}/{base}{at}{size}"


def promise(name: str) -> str:
    """Return a reference to a tokenizer that a job has yet to make. It has no identity."""
    return f"@t/{name}"


def lost(kind: Kind, name: str) -> str:
    """Return a reference to something that is already gone."""
    return f"@{kind[0]}0/{name}"


def current_name(ref: str) -> str:
    """Return the name that the thing has today, or raise `Gone`."""
    parts = _REFERENCE.fullmatch(ref)
    if not parts or not parts["identity"]:
        return first_name(ref)
    kind = _KINDS[parts["kind"]]
    for name in (parts["name"], *store.names(kind)):
        if store.has(kind, name) and store.identity(kind, name) == parts["identity"]:
            return name + (parts["size"] or "")
    raise Gone(f"The {_NOUNS[parts['kind']]} {parts['name']} is gone: it has been deleted or replaced.")


def first_name(ref: str) -> str:
    """Return the name that the thing had when the reference was taken."""
    parts = _REFERENCE.fullmatch(ref)
    if not parts:
        return ref
    return parts["name"] + (parts["size"] or "")


def is_gone(ref: str) -> bool:
    try:
        current_name(ref)
    except Gone:
        return True
    return False


def last_name(ref: str) -> str:
    """Return the last name that the thing is known to have had, even if it is gone."""
    return first_name(ref) if is_gone(ref) else current_name(ref)


def label(ref: str) -> str:
    """Return the name to show, which says so if the thing is gone."""
    return f"{first_name(ref)} (gone)" if is_gone(ref) else current_name(ref)


def is_to(ref: str, kind: Kind, name: str) -> bool:
    """Whether this is a reference to the saved thing that has this name today."""
    if not ref.startswith(f"@{kind[0]}") or is_gone(ref):
        return False
    return current_name(ref).partition("@")[0] == name


def what_became_of(ref: str) -> str | None:
    """Say in a sentence that the thing was renamed or is gone. Return None if it is unchanged."""
    try:
        old, new = first_name(ref), current_name(ref)
    except Gone as gone:
        return gone.message
    return None if old == new else f"The {_NOUNS[ref[1]]} {old} is now called {new}."


def argument(ref: str) -> str:
    """Return the word by which a command finds the thing.

    That is the folder of a corpus's uploads, or a tokenizer's name. Where a path would hide that name, it is the
    tokenizer's folder.
    """
    if not is_reference(ref):
        return ref
    name, at, size = last_name(ref).partition("@")
    if _KINDS[ref[1]] == "corpora":
        return str(store.folder("corpora", name) / store.UPLOADS)
    location = store.folder("tokenizers", name) if exists(name) else name
    return f"{location}{at}{size}"
