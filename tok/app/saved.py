"""The workspace as the app uses it: listing, adding, and naming things on a command line."""

import io
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from tok.api import corpora, names
from tok.api.load import load
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import parse_json
from tok.base.messages import Wording, quoted
from tok.base.ownership import MANIFEST_FILE, RECORD_FILE
from tok.base.paths import exists, permitted
from tok.base.redaction import redacted_record, shown
from tok.corpus.corpus import STANDARD_INPUT, Corpus
from tok.corpus.sources.listing import is_url
from tok.requests.shards import ExportRequest
from tok.shards.manifest import read_manifest
from tok.tokenizer import saving
from tok.tokenizer.io import conversion
from tok.tokenizer.io.loading import MAIN_FILES, SIDE_FILES
from tok.tokenizer.published import reserved, shipped
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import jobs, refs, store


def corpus_names() -> list[str]:
    return [*store.names("corpora"), *corpora.SAMPLES]


def tokenizer_names() -> list[str]:
    return list(dict.fromkeys([*store.names("tokenizers"), shipped.DEMO, *reserved.NAMES]))


def default_tokenizer() -> str:
    """The user's newest, else one that needs no network and suits every page, as BERT's, for one, does not."""
    return next(iter([*store.names("tokenizers"), *at_hand("gpt2", "gpt-4o")]), shipped.DEMO)


def at_hand(*wanted: str) -> list[str]:
    return list(filter(reserved.is_at_hand, wanted))


def opened(ref: str) -> Tokenizer:
    """The same object for as long as the tokenizer is unchanged."""
    name = refs.current_name(ref := refs.pin("tokenizers", ref))
    return _opened(ref, name, _stamp(ref))


@lru_cache(8)
def _opened(ref: str, name: str, stamp: object) -> Tokenizer:
    tokenizer = load(refs.argument(ref))
    tokenizer.name = name
    return tokenizer


def _stamp(ref: str) -> object:
    if refs.is_reference(ref) or not _is_path(ref):
        return None
    path = permitted(ref if exists(ref) else ref.partition("@")[0])
    return tuple(
        file.stat().st_mtime_ns
        for file in (path, *(path / name for name in (*MAIN_FILES, *SIDE_FILES)))
        if file.exists()
    )


def _is_path(name: str) -> bool:
    return any(part and part not in reserved.NAMES and exists(part) for part in (name, name.partition("@")[0]))


def why_not_usable(ref: str) -> str | None:
    """Without opening those that were picked from a list, which might mean a download."""
    try:
        if ref not in reserved.NAMES and refs.current_name(ref) not in store.names("tokenizers"):
            opened(ref)
    except TokError as error:
        return error.message
    return None


@explain_os_errors()
def tokenizer_record(ref: str) -> Mapping[str, Any]:
    """Its training.json; empty for a tokenizer that has none."""
    if not store.has("tokenizers", base := refs.current_name(ref).partition("@")[0]):
        return opened(ref).training if _is_path(ref) else {}
    path = store.folder("tokenizers", base) / RECORD_FILE
    return redacted_record(parse_json(path.read_bytes(), path))


def corpus(ref: str) -> Corpus:
    """A saved corpus, spelled out so that a command reads the same text from any folder."""
    if (name := refs.current_name(ref)) in corpora.SAMPLES and not exists(name):
        return Corpus(name)
    if name not in corpus_names():
        raise TokError(f"There is no corpus {name!r} in the Library.")
    saved = corpora.saved_corpus(name)
    return Corpus(*saved.sources, **saved.options)


def corpus_as_read(ref: str, record: Mapping[str, Any]) -> Corpus:
    """As a result recorded it, but for uploads, which move with the name, and for URLs, whose secrets it left out."""
    saved = corpus(ref).locations if store.has("corpora", refs.current_name(ref)) else []
    whole = {shown(location): location for location in saved}
    sources = saved if is_uploaded(ref) else [whole.get(source, source) for source in record["sources"]]
    return Corpus(*sources, **record["options"])


def is_uploaded(ref: str) -> bool:
    return (store.folder("corpora", refs.current_name(ref)) / store.UPLOADS).is_dir()


def unquoted(typed: str) -> str:
    """Paths get pasted with quotes and spaces around them."""
    return typed.strip().strip("\"'")


def absolute_source(typed: str) -> str:
    if (location := unquoted(typed)) in ("", STANDARD_INPUT):
        raise TokError("Type the path of a file or folder, a glob, or a URL.")
    return location if is_url(location) else str(permitted(location))


def check_new_name(kind: store.Kind, name: str) -> Path:
    names.check_name(kind, name)
    if kind == "tokenizers" and name in names.promised_names():
        raise TokError(f"A running job is about to make {name!r}. Choose another name.")
    return store.check_unused(kind, name)


def add_corpus(name: str, source: Corpus, uploads: Mapping[str, bytes]) -> None:
    names.check_name("corpora", name)
    store.save_corpus(name, store.SavedCorpus([] if uploads else source.locations, source.options.changed()), uploads)


def add_tokenizer(name: str, tokenizer: Tokenizer) -> None:
    saving.write(check_new_name("tokenizers", name), conversion.converted(tokenizer, None), force=False)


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


def fresh_export_folder(wanted: str) -> Path:
    """One that no entry names, under whatever name, and that holds nothing."""
    taken = set(map(export_folder, store.names("exports")))
    folders = (store.default_export_path(n) for n in names.numbered_names(wanted) if not store.has("exports", n))
    return next(folder for folder in folders if folder not in taken and not folder.exists())


def export_jobs() -> dict[Path | None, jobs.Job]:
    """By folder, the newest job that finished writing it, else of the newest that began to."""
    exports = sorted(
        (job for job in jobs.every() if job.kind == "export"), key=lambda j: (j.finished_steps > 0, j.created)
    )
    return {job.request(ExportRequest).folder: job for job in exports}


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def describe(kind: store.Kind, name: str) -> tuple[str, bool]:
    """A line about a saved thing, and whether it is whole. A damaged one must still be listed, to be deleted."""
    try:
        if kind == "corpora":
            sources = store.corpus(name).sources
            return "uploaded" if is_uploaded(name) else ", ".join(map(shown, sources)), True
        if kind == "tokenizers":
            record = tokenizer_record(name)
            origin = f" from {record['source']}" if "source" in record else ""
            return f"{record['vocab_size']:,} tokens · {record['kind']}{origin}", True
        if not ((path := store.export_path(name)) / MANIFEST_FILE).exists():
            return f"not finished, or moved · {path}", False
        manifest = read_manifest(path)
        return f"{manifest.format} · {sum(side.tokens for side in manifest.splits.values()):,} tokens · {path}", True
    except (TokError, KeyError, TypeError) as error:
        return Wording(f"damaged: {quoted(error)}"), False


def downloadable(kind: str, name: str) -> dict[str, Path]:
    """The files of something in the workspace, by the names they have in its download."""
    if kind == "exports" and store.has("exports", name):
        folder = permitted(store.export_path(name))
        paths = [folder / MANIFEST_FILE, *(folder / file.path for file in read_manifest(folder).every_file)]
    elif kind == "corpora" and store.has("corpora", name) and is_uploaded(name):  # another's entry may hold a password
        folder = store.folder("corpora", name)
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != store.IDENTITY_FILE)
    else:
        raise TokError("The workspace has nothing of that name.")
    if missing := [path for path in paths if not permitted(path).is_file()]:
        raise TokError(f"{missing[0].name} is missing.")
    return {path.relative_to(folder).as_posix(): path for path in paths}
