"""Replaces the result in a folder atomically.

The new files are staged in a hidden folder, and one rename commits them. Before that, the earlier result is whole.
After it only renames are left, and if the process dies, the next one to read or write the folder completes them.
"""

import filecmp
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tok.base.errors import TokError, explain_os_errors
from tok.base.files import parse_json, remove, to_json
from tok.base.messages import opt
from tok.base.ownership import MANIFEST_FILE, RECORD_FILE, check_own

WORK_FOLDER = ".tok-work"
_JOURNAL = ".tok-placing"  # It outlives the renames, so that a command that was killed can be run again.
_COMMITTED = f"{_JOURNAL}/files"
_STALE = f"{_JOURNAL}/stale.json"


class FolderInUse(TokError):
    """The folder holds another result, or another process is writing one to it."""


def was_interrupted(folder: Path) -> bool:
    return (folder / _JOURNAL).exists()


def check_replaceable(folder: Path, replaced: list[str], *, force: bool) -> None:
    """Check before the work starts that these files may be replaced.

    What an interrupted command left can only be judged once the work is done, so `commit` checks that.
    """
    if folder.exists() and not folder.is_dir():
        raise TokError(f"{folder} is a file, and the result is a folder.")
    if not was_interrupted(folder):
        _check_may_replace(folder, replaced, force=force)


def _check_may_replace(folder: Path, replaced: list[str], *, force: bool) -> None:
    check_own(folder, replaced)
    if replaced and not force:
        what = "an export" if MANIFEST_FILE in replaced else "a tokenizer"
        raise FolderInUse(
            f"{folder} already holds {what}. Choose another name or folder, or replace it with {opt('force', True)}."
        )


def existing(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if os.path.lexists(folder / name)]


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Lock the folder, and yield an empty folder to stage files in. Its parent may hold work to resume."""
    staged = folder / WORK_FOLDER / "staged"
    with _locked(folder):
        _apply_journal(folder)
        remove(staged)
        staged.mkdir()
        try:
            yield staged
        finally:
            remove(staged)
    with suppress(OSError):
        (folder / _JOURNAL).rmdir()


def commit(staged: Path, folder: Path, replaced: list[str], *, force: bool) -> None:
    """Move the staged files into the folder, and delete those that they replace. Call this inside `writing`."""
    new = {path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()}
    old = sorted({*replaced, *existing(folder, new)})
    is_repeated = was_interrupted(folder) and set(old) == new
    if is_repeated and all(filecmp.cmp(staged / name, folder / name, shallow=False) for name in new):
        return
    _check_may_replace(folder, old, force=force)
    # Tokenizer files are replaced in place. Old shards and their manifest are deleted first, so no trainer sees a mix.
    stale = [name for name in old if name not in new or "/" in name or name == MANIFEST_FILE]
    (folder / _JOURNAL).mkdir(exist_ok=True)
    (folder / _STALE).write_bytes(to_json(stale))
    staged.rename(folder / _COMMITTED)
    _apply_journal(folder)


@explain_os_errors()
def finish_interrupted(folder: Path) -> None:
    """Complete any commit that is under way or was interrupted. Call this before reading the folder."""
    while (folder / _COMMITTED).exists():
        try:
            with _locked(folder):
                _apply_journal(folder)
        except FolderInUse:  # Its writer is alive, and about to finish.
            time.sleep(0.05)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = folder / WORK_FOLDER / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(blocking=False)
        path.stat()  # The lock's last holder may have just removed the file.
    except (Timeout, FileNotFoundError):
        raise FolderInUse(
            f"Another export or save is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()


def _apply_journal(folder: Path) -> None:
    committed = folder / _COMMITTED
    stale = folder / _STALE
    if not committed.exists():
        stale.unlink(missing_ok=True)
        return
    if stale.exists():
        for name in parse_json(stale.read_bytes(), stale):
            path = _inside(folder, name)
            path.unlink(missing_ok=True)
            with suppress(OSError):  # This removes only empty folders, and `folder` still holds the journal.
                os.removedirs(path.parent)
        stale.unlink()
    _move_into(folder, folder, committed)


def _move_into(top: Path, target: Path, source: Path) -> None:
    """Move a tree of files. The records go last, since they are what says that a result is there."""
    for path in sorted(source.iterdir(), key=lambda path: (path.name == MANIFEST_FILE, path.name == RECORD_FILE)):
        if path.is_dir() and (target / path.name).is_dir():
            _move_into(top, target / path.name, path)
        else:
            _inside(top, path).replace(_inside(top, target / path.name))
    source.rmdir()


def _inside(folder: Path, name: str | Path) -> Path:
    """Return the path, or raise if it leaves the folder. A folder may come from anyone, and so may its journal."""
    if not (path := folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise TokError(f"{folder / _JOURNAL} is damaged: it leads to {path}, outside the folder. Delete it.")
    return path
