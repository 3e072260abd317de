"""The output folder: who may write to it, what may be replaced, and how a finished export takes its place."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tok.base.errors import TokError
from tok.base.files import remove, to_json
from tok.corpus.split import SIDES
from tok.shards import manifest as manifests
from tok.shards.manifest import SHARDS_FOLDER, Manifest, read_manifest, shard_folder_files
from tok.tokenizer import folders
from tok.tokenizer.tokenizer import Tokenizer

WORK_FOLDER = ".tok-work"
_LOCK_FILE = ".tok-lock"
_PLACING = "placing"


@contextmanager
def exclusive(folder: Path) -> Iterator[Path]:
    """The work folder, kept after a failure so that the next attempt can resume."""
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise TokError(f"{folder} is a file, and an export is a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise TokError(f"Another export is writing to {folder}. Wait for it, or choose another folder.") from None
    with lock:
        yield folder / WORK_FOLDER
        remove(folder / WORK_FOLDER)


def check_output(folder: Path, prefix: str, tokenizer: Tokenizer, *, force: bool) -> None:
    if not (folder / WORK_FOLDER / _PLACING).exists():  # else what is there is an attempt that was cut short
        _check_replaceable(folder, prefix)
        if not force:
            _check_free(folder, tokenizer)


def _check_replaceable(folder: Path, prefix: str) -> None:
    """The shards folder is replaced whole, so it must hold nothing but shards, with or without --force."""
    shards, manifest = folder / SHARDS_FOLDER, folder / manifests.FILE_NAME
    if shards.is_symlink() or shards.is_file():
        raise TokError(
            f"{shards} is a link or a file, and would be replaced. Give the real folder's parent, or move it."
        )
    own = {folder / file.path for file in read_manifest(folder).every_file} if manifest.exists() else set()
    own |= {shards / f"{prefix}_{side}_000000.bin" for side in SIDES}  # as the Slayer script leaves them
    if stranger := next((path for path in shard_folder_files(folder) if path not in own), None):
        raise TokError(
            f"{stranger} is not from an export of Tok's, and would be lost. Move it, or choose another folder."
        )


def _check_free(folder: Path, tokenizer: Tokenizer) -> None:
    shards = folder / SHARDS_FOLDER
    if (folder / manifests.FILE_NAME).exists() or (shards.is_dir() and any(shards.iterdir())):
        raise TokError(f"{folder} already holds an export. Choose another folder, or replace it with --force.")
    if not _holds(folder, tokenizer):
        folders.check_free(folder, force=False)


def _holds(folder: Path, tokenizer: Tokenizer) -> bool:
    """People export into the tokenizer's own folder. Its files are then left as they are."""
    own = folder / tokenizer.family.file_name
    return own.is_file() and own.read_bytes() == tokenizer.family.data


def tokenizer_files(folder: Path, tokenizer: Tokenizer) -> dict[str, bytes]:
    files = tokenizer.files()
    if _holds(folder, tokenizer):
        files |= {name: (folder / name).read_bytes() for name in folders.FILE_NAMES if (folder / name).is_file()}
    return files


def put_in_place(staged: Path, folder: Path, manifest: Manifest) -> None:
    """Only renames from here on. The folder has no manifest meanwhile, and a marker lets a rerun finish the job."""
    (staged / manifests.FILE_NAME).write_bytes(to_json(manifest))
    staged.with_name(_PLACING).touch()
    (folder / manifests.FILE_NAME).unlink(missing_ok=True)
    if (folder / SHARDS_FOLDER).exists():
        remove(staged.with_name("replaced"))
        (folder / SHARDS_FOLDER).rename(staged.with_name("replaced"))
    for name in folders.FILE_NAMES:
        if not (staged / name).exists():
            (folder / name).unlink(missing_ok=True)
    for name in (SHARDS_FOLDER, *(file.path for file in manifest.tokenizer_files), manifests.FILE_NAME):
        (staged / name).replace(folder / name)
