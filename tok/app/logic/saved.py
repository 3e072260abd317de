"""Lists, opens and adds the corpora, tokenizers and exports that are saved in the workspace."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tok.api import corpora, names
from tok.api.load import load
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import parse_json
from tok.base.ownership import MANIFEST_FILE, RECORD_FILE, written_tokenizer_files
from tok.base.paths import exists, permitted
from tok.base.redaction import redacted_record, shown
from tok.corpus.corpus import STANDARD_INPUT, Corpus
from tok.corpus.sources.listing import is_url
from tok.shards.manifest import read_manifest
from tok.tokenizer import saving
from tok.tokenizer.io import conversion
from tok.tokenizer.io.loading import MAIN_FILES, SIDE_FILES
from tok.tokenizer.published import reserved, shipped
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import refs, store


def corpus_names() -> list[str]:
    return [*store.names("corpora"), *corpora.SAMPLES]


def tokenizer_names() -> list[str]:
    return list(dict.fromkeys([*store.names("tokenizers"), shipped.DEMO, *reserved.NAMES]))


def default_tokenizer() -> str:
    """Return the user's newest tokenizer, or else a BPE that needs no network, since that suits every page."""
    candidates = [*store.names("tokenizers"), *available_offline("gpt2", "gpt-4o"), shipped.DEMO]
    return candidates[0]


def available_offline(*wanted: str) -> list[str]:
    return list(filter(reserved.is_at_hand, wanted))


def opened(ref: str) -> Tokenizer:
    """Load a tokenizer. The same object is returned for as long as its files are unchanged."""
    ref = refs.pin("tokenizers", ref)
    name = refs.current_name(ref)
    return _opened(ref, name, _modification_times(ref))


@lru_cache(8)
def _opened(ref: str, name: str, modification_times: object) -> Tokenizer:
    tokenizer = load(refs.argument(ref))
    tokenizer.name = name
    return tokenizer


def _modification_times(ref: str) -> object:
    if refs.is_reference(ref) or not _is_path(ref):
        return None
    path = permitted(ref if exists(ref) else ref.partition("@")[0])
    files = [path, *(path / name for name in (*MAIN_FILES, *SIDE_FILES))]
    return tuple(file.stat().st_mtime_ns for file in files if file.exists())


def _is_path(name: str) -> bool:
    return any(part and part not in reserved.NAMES and exists(part) for part in (name, name.partition("@")[0]))


def why_not_usable(ref: str) -> str | None:
    """Return why a tokenizer does not load, or None. One from the list is not tried, as that might download it."""
    try:
        if ref not in reserved.NAMES and refs.current_name(ref) not in store.names("tokenizers"):
            opened(ref)
    except TokError as error:
        return error.message
    return None


@explain_os_errors()
def tokenizer_record(ref: str) -> Mapping[str, Any]:
    """Return a tokenizer's training.json, or an empty dict if it has none."""
    base = refs.current_name(ref).partition("@")[0]
    if not store.has("tokenizers", base):
        return opened(ref).training if _is_path(ref) else {}
    path = store.folder("tokenizers", base) / RECORD_FILE
    return redacted_record(parse_json(path.read_bytes(), path))


def corpus(ref: str) -> Corpus:
    """Return a saved corpus with its sources in full, so that a command reads the same text from any folder."""
    name = refs.current_name(ref)
    if name in corpora.SAMPLES and not exists(name):
        return Corpus(name)
    if name not in corpus_names():
        raise TokError(f"There is no corpus {name!r} in the Library.")
    saved = corpora.saved_corpus(name)
    return Corpus(*saved.sources, **saved.options)


def corpus_as_read(ref: str, record: Mapping[str, Any]) -> Corpus:
    """Return a corpus as a result recorded it.

    The saved corpus supplies the uploads, which move when it is renamed, and the secrets that the record leaves out.
    """
    saved = corpus(ref).locations if store.has("corpora", refs.current_name(ref)) else []
    whole = {shown(location): location for location in saved}
    sources = saved if is_uploaded(ref) else [whole.get(source, source) for source in record["sources"]]
    return Corpus(*sources, **record["options"])


def is_uploaded(ref: str) -> bool:
    return (store.folder("corpora", refs.current_name(ref)) / store.UPLOADS).is_dir()


def unquoted(typed: str) -> str:
    """Strip the quotes and spaces that come with a pasted path."""
    return typed.strip().strip("\"'")


def absolute_source(typed: str) -> str:
    location = unquoted(typed)
    if location in ("", STANDARD_INPUT):
        raise TokError("Type the path of a file or folder, a glob, or a URL.")
    return location if is_url(location) else str(permitted(location))


def check_new_name(kind: store.Kind, name: str) -> Path:
    names.check_name(kind, name)
    if kind == "tokenizers" and name in names.promised_names():
        raise TokError(f"A running job is about to make {name!r}. Choose another name.")
    return store.check_unused(kind, name)


def add_corpus(name: str, source: Corpus, uploads: Mapping[str, bytes]) -> None:
    names.check_name("corpora", name)
    locations = [] if uploads else source.locations
    store.save_corpus(name, store.SavedCorpus(locations, source.options.changed()), uploads)


def add_tokenizer(name: str, tokenizer: Tokenizer) -> None:
    saving.write(check_new_name("tokenizers", name), conversion.converted(tokenizer, None), force=False)


def export_folder(name: str) -> Path | None:
    """Return an export's folder, or None for a damaged entry, which must not keep the others from opening."""
    try:
        return store.export_path(name)
    except TokError:
        return None


def export_name(folder: Path) -> str | None:
    return next((name for name in store.names("exports") if export_folder(name) == folder), None)


def add_export(folder: Path) -> None:
    if export_name(folder) is None:
        store.save_export(names.free_name("exports", folder.name), folder)


def fresh_export_folder(wanted: str) -> Path:
    """Return a folder that does not exist yet, and that no saved export refers to."""
    taken = set(map(export_folder, store.names("exports")))
    free_names = (name for name in names.numbered_names(wanted) if not store.has("exports", name))
    folders = map(store.default_export_path, free_names)
    return next(folder for folder in folders if folder not in taken and not folder.exists())


def has_model(name: str) -> bool:
    """Say whether a saved tokenizer has its model's weights beside it."""
    return store.has("tokenizers", name) and saving.holds_model(store.folder("tokenizers", name))


def download_url(kind: str, name: str) -> str:
    return f"/download/{kind}/{quote(name, safe='')}"


def downloadable(kind: str, name: str) -> dict[str, Path]:
    """Return the files of an export, an uploaded corpus or a model, by the names that they have in its download."""
    if kind == "exports" and store.has("exports", name):
        folder = permitted(store.export_path(name))
        paths = [folder / MANIFEST_FILE, *(folder / file.path for file in read_manifest(folder).every_file)]
    elif kind == "corpora" and store.has("corpora", name) and is_uploaded(name):  # Other entries may hold passwords.
        folder = store.folder("corpora", name)
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != store.IDENTITY_FILE)
    elif kind == "models" and has_model(name):
        folder = store.folder("tokenizers", name)
        written = written_tokenizer_files(folder)
        paths = sorted(path for path in folder.rglob("*") if path.relative_to(folder).as_posix() in written)
    else:
        raise TokError("The workspace has nothing of that name.")
    if missing := [path for path in paths if not permitted(path).is_file()]:
        raise TokError(f"{missing[0].name} is missing.")
    return {path.relative_to(folder).as_posix(): path for path in paths}
