"""The workspace as the app uses it: listing, adding, and naming things on a command line."""

import io
import tempfile
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from tok.api import names
from tok.api.load import load
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import parse_json, sha256_of
from tok.base.ownership import MANIFEST_FILE, RECORD_FILE
from tok.base.paths import exists, home, permitted
from tok.corpus.corpus import STANDARD_INPUT, Corpus
from tok.corpus.sources.listing import is_url
from tok.shards.manifest import read_manifest
from tok.tokenizer import folders
from tok.tokenizer.formats import conversion
from tok.tokenizer.formats.tiktoken_ranks import looks_like_ranks
from tok.tokenizer.published import reserved
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import jobs, store


def corpus_names() -> list[str]:
    return [*store.names("corpora"), *names.SAMPLES]


def tokenizer_names() -> list[str]:
    return [*store.names("tokenizers"), *reserved.NAMES]


def tokenizers_at_hand() -> list[str]:
    """Those that open with no network, the user's newest first."""
    return [*store.names("tokenizers"), *at_hand(*reserved.NAMES)]


def at_hand(*wanted: str) -> list[str]:
    return list(filter(reserved.is_at_hand, wanted))


def tokenizer_reference(name: str) -> str:
    """How a command names it: a saved name would lose to a file or folder of that name."""
    base, at, size = name.partition("@")
    is_shadowed = store.has("tokenizers", base) and exists(base)
    return f"{store.folder('tokenizers', base)}{at}{size}" if is_shadowed else name


def opened(name: str) -> Tokenizer:
    """The same object for as long as the tokenizer is unchanged."""
    return _opened(name, _stamp(name))


@lru_cache(8)
def _opened(name: str, stamp: object) -> Tokenizer:
    tokenizer = load(tokenizer_reference(name))
    tokenizer.name = name
    return tokenizer


def _stamp(name: str) -> object:
    base = name.partition("@")[0]
    if store.has("tokenizers", base):
        return store.modified("tokenizers", base)
    return permitted(base).stat().st_mtime_ns if base not in reserved.NAMES and exists(base) else None


def current_name(name: str, sha256: str) -> str:
    """What the tokenizer that a result was made with is called now."""
    if name in reserved.NAMES or "/" in name or store.has("tokenizers", name.partition("@")[0]) or exists(name):
        return name
    for saved in store.names("tokenizers"):
        if (path := store.folder("tokenizers", saved) / "tokenizer.json").exists() and sha256_of(path) == sha256:
            return saved
    if "@" in name:
        return name
    raise TokError(f"The tokenizer {name} has been deleted since. Start again above.")


@explain_os_errors()
def tokenizer_record(name: str) -> dict[str, Any]:
    """A saved tokenizer's training.json; empty for any other."""
    if not store.has("tokenizers", base := name.partition("@")[0]):
        return {}
    path = store.folder("tokenizers", base) / RECORD_FILE
    return parse_json(path.read_bytes(), path)


def corpus(name: str) -> Corpus:
    """A saved corpus, spelled out so that a command reads the same text from any folder."""
    if name in names.SAMPLES and not exists(name):
        return Corpus(name)
    saved = names.saved_corpus(name)
    return Corpus(*saved.sources, **saved.options)


def absolute_source(typed: str) -> str:
    """Paths get pasted with quotes and spaces around them."""
    location = typed.strip().strip("\"'")
    if not location or location == STANDARD_INPUT:
        raise TokError("Type the path of a file or folder, a glob, or a URL.")
    return location if is_url(location) else str(permitted(location))


def add_corpus(name: str, source: Corpus, uploads: Mapping[str, bytes]) -> None:
    names.check_name("corpora", name)
    store.save_corpus(name, store.SavedCorpus([] if uploads else source.locations, source.options.changed()), uploads)


def scratch_folder(uploads: Mapping[str, bytes]) -> "tempfile.TemporaryDirectory[str]":
    """Uploaded files, on disk for as long as the result is referred to."""
    with explain_os_errors():
        home().mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".upload-", dir=home())
        for name, data in uploads.items():
            Path(scratch.name, Path(name).name).write_bytes(data)
    return scratch


def needs_pattern(source: str) -> bool:
    if not (exists(source) and permitted(source).is_file()):
        return False
    with permitted(source).open("rb") as file:
        return looks_like_ranks(file.read(4000))


def add_tokenizer(name: str, tokenizer: Tokenizer) -> None:
    names.check_name("tokenizers", name)
    folders.write(store.check_unused("tokenizers", name), conversion.converted(tokenizer, None), force=False)


def export_folder(name: str) -> Path | None:
    """None for a damaged entry, which must not keep the others from opening."""
    try:
        return store.export_path(name)
    except TokError:
        return None


def export_name(folder: Path) -> str | None:
    return next((name for name in store.names("exports") if export_folder(name) == folder), None)


def add_export(folder: Path) -> None:
    if export_name(folder) is None:
        store.save_export(names.free_name("exports", folder.name), folder)


def export_jobs() -> dict[Path | None, str]:
    """By folder, the id of the newest job that wrote to it."""
    return {Path(job.context["folder"]): job.id for job in reversed(list(jobs.every())) if job.kind == "export"}


def rename(kind: store.Kind, name: str, new_name: str) -> None:
    names.check_name(kind, new_name)
    store.rename(kind, name, new_name)


def zipped(tokenizer: Tokenizer, to: str | None) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in conversion.converted(tokenizer, to).items():
            archive.writestr(name, data)
    return file.getvalue()


def describe(kind: store.Kind, name: str) -> tuple[str, bool]:
    """A line about a saved thing, and whether it is whole. A damaged one must still be listed, to be deleted."""
    try:
        if kind == "corpora":
            sources = store.corpus(name).sources
            is_uploaded = sources == [str(store.folder(kind, name) / store.UPLOADS)]
            return "uploaded" if is_uploaded else ", ".join(sources), True
        if kind == "tokenizers":
            record = tokenizer_record(name)
            origin = f" from {record['source']}" if "source" in record else ""
            return f"{record['vocab_size']:,} entries · {record['kind']}{origin}", True
        if not ((path := store.export_path(name)) / MANIFEST_FILE).exists():
            return f"not finished, or moved · {path}", False
        manifest = read_manifest(path)
        return f"{manifest.format} · {sum(side.tokens for side in manifest.splits.values()):,} tokens · {path}", True
    except (TokError, KeyError, TypeError) as error:
        return f"damaged: {error}", False


def downloadable(kind: str, name: str) -> dict[str, Path]:
    """The files of something in the workspace, by the names they have in its download."""
    if kind == "exports" and store.has("exports", name):
        folder = permitted(store.export_path(name))
        paths = [folder / MANIFEST_FILE, *(folder / file.path for file in read_manifest(folder).every_file)]
    elif kind == "corpora" and store.has("corpora", name):
        folder = store.folder("corpora", name)
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
    else:
        raise TokError("The workspace has nothing of that name.")
    if missing := [path for path in paths if not permitted(path).is_file()]:
        raise TokError(f"{missing[0].name} is missing.")
    return {path.relative_to(folder).as_posix(): path for path in paths}
