"""The named things of the workspace. Each is a folder, `TOK_HOME/KIND/NAME`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tok.base.errors import TokError, explain_os_errors
from tok.base.files import digest, read_record, remove, to_json, write_file
from tok.base.ownership import MANIFEST_FILE
from tok.base.paths import home

Kind = Literal["corpora", "tokenizers", "exports"]

UPLOADS = "files"
IDENTITY_FILE = ".identity.json"
# A folder holds a saved thing only once this file is in it.
_MARKERS = {"corpora": "corpus.json", "tokenizers": "training.json", "exports": "export.json"}
_FORBIDDEN = re.compile(r"[/\\@\x00-\x1f\ud800-\udfff]|^[.\s-]|\s$")


@dataclass
class SavedCorpus:
    sources: list[str]  # absolute paths and URLs; none where the files were uploaded into its own folder
    options: dict[str, Any] = field(default_factory=dict)
    version: int = 1


@dataclass
class SavedExport:
    path: str  # trainers' configurations name it, so renaming the entry never moves it
    version: int = 1


@dataclass
class _Identity:
    id: str
    content: str  # a digest, which tells a thing that was replaced in its folder from the earlier one
    version: int = 1


def is_name(name: str) -> bool:
    return bool(name) and not _FORBIDDEN.search(name) and len(name.encode()) <= 120


def folder(kind: Kind, name: str) -> Path:
    if not is_name(name):
        raise TokError(
            f"{name!r} cannot be a name. Use up to 120 characters, with no / or @, no dot or dash first, "
            "and no space at either end."
        )
    return home() / kind / name


def has(kind: Kind, name: str) -> bool:
    return is_name(name) and (folder(kind, name) / _MARKERS[kind]).exists()


def names(kind: Kind) -> list[str]:
    """Return the names of the saved things of one kind, the newest first."""
    markers = sorted((home() / kind).glob(f"*/{_MARKERS[kind]}"), key=lambda marker: -marker.stat().st_mtime_ns)
    return [marker.parent.name for marker in markers if is_name(marker.parent.name)]


@explain_os_errors()
def identity(kind: Kind, name: str) -> str:
    """Return an id that a saved thing keeps when it is renamed, and loses when it is replaced.

    It is derived from the thing's content and time of writing, so that processes agree on it. Then it is stored, so
    that a copy of the workspace has it too.
    """
    marker = folder(kind, name) / _MARKERS[kind]
    identity_file = folder(kind, name) / IDENTITY_FILE
    content = marker.read_bytes()
    if kind == "exports":
        with suppress(TokError, OSError):
            content += (export_path(name) / MANIFEST_FILE).read_bytes()
    with suppress(TokError):
        kept = read_record(_Identity, identity_file)
        if kept.content == digest(content):
            return kept.id
    new = _Identity(id=digest(content, marker.stat().st_mtime_ns)[:10], content=digest(content))
    with suppress(OSError):
        write_file(identity_file, to_json(new))
    return new.id


def check_unused(kind: Kind, name: str) -> Path:
    if has(kind, name):
        raise TokError(f"The name {name!r} is taken. Choose another, or delete that one in the Library.")
    return folder(kind, name)


@explain_os_errors()
def rename(kind: Kind, name: str, new_name: str) -> None:
    folder(kind, name).rename(check_unused(kind, new_name))


@explain_os_errors()
def delete(kind: Kind, name: str) -> None:
    """Delete only what lies in the workspace. A corpus's files elsewhere stay, as does an export in a user's folder."""
    with suppress(TokError):  # a damaged entry names no folder
        if kind == "exports" and owns(path := export_path(name)):
            remove(path)
    remove(folder(kind, name))


def owns(export: Path) -> bool:
    """Whether the export's shards lie in the workspace."""
    return export.parent == default_export_path("any").parent


@explain_os_errors()
def save_corpus(name: str, corpus: SavedCorpus, uploads: Mapping[str, bytes] | None = None) -> None:
    own = check_unused("corpora", name)
    remove(own)
    for file_name, data in (uploads or {}).items():
        write_file(own / UPLOADS / Path(file_name).name, data)
    write_file(own / _MARKERS["corpora"], to_json(corpus), private=True)  # a URL may hold a password


def corpus(name: str) -> SavedCorpus:
    own = folder("corpora", name)
    saved = read_record(SavedCorpus, own / _MARKERS["corpora"])
    return SavedCorpus([str(own / UPLOADS)], saved.options) if (own / UPLOADS).is_dir() else saved


def default_export_path(name: str) -> Path:
    return home() / "shards" / name


@explain_os_errors()
def save_export(name: str, path: Path) -> None:
    write_file(folder("exports", name) / _MARKERS["exports"], to_json(SavedExport(str(path))))


def export_path(name: str) -> Path:
    return Path(read_record(SavedExport, folder("exports", name) / _MARKERS["exports"]).path)
