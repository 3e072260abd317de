"""How every result takes its place in a folder.

It is staged in a hidden folder, and one rename commits it. Before that, the earlier result is whole. After it, only
renames are left, and if the process dies, the next one to read or write the folder makes them.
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
_JOURNAL = ".tok-placing"  # outlives the renames, so that a command that was killed may be run again
_COMMITTED, _STALE = f"{_JOURNAL}/files", f"{_JOURNAL}/stale.json"


class Occupied(TokError):
    """The folder holds another result, or is about to."""


def was_interrupted(folder: Path) -> bool:
    return (folder / _JOURNAL).exists()


def check_replaceable(folder: Path, in_the_way: list[str], *, force: bool) -> None:
    """Before the work starts. What an interrupted command left can only be judged once the work is done."""
    if folder.exists() and not folder.is_dir():
        raise TokError(f"{folder} is a file, and the result is a folder.")
    if not was_interrupted(folder):
        _check(folder, in_the_way, force=force)


def _check(folder: Path, in_the_way: list[str], *, force: bool) -> None:
    check_own(folder, in_the_way)
    if in_the_way and not force:
        what = "an export" if MANIFEST_FILE in in_the_way else "a tokenizer"
        raise Occupied(
            f"{folder} already holds {what}. Choose another name or folder, or replace it with {opt('force', True)}."
        )


def present(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if os.path.lexists(folder / name)]


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Keeps other writers out, and gives an empty folder to stage files in. Its parent may hold work to resume."""
    staged = folder / WORK_FOLDER / "staged"
    with _locked(folder):
        _finish(folder)
        remove(staged)
        staged.mkdir()
        try:
            yield staged
        finally:
            remove(staged)
    with suppress(OSError):
        (folder / _JOURNAL).rmdir()


def place(staged: Path, folder: Path, in_the_way: list[str], *, force: bool) -> None:
    """Inside `writing`: the staged files come, and those in their way go."""
    new = {path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()}
    old = sorted({*in_the_way, *present(folder, new)})
    is_repeated = was_interrupted(folder) and set(old) == new
    if is_repeated and all(filecmp.cmp(staged / name, folder / name, shallow=False) for name in new):
        return
    _check(folder, old, force=force)
    # A tokenizer's files are swapped where they lie. Shards and their manifest go first, so that no trainer sees a mix.
    stale = [name for name in old if name not in new or "/" in name or name == MANIFEST_FILE]
    (folder / _JOURNAL).mkdir(exist_ok=True)
    (folder / _STALE).write_bytes(to_json(stale))
    staged.rename(folder / _COMMITTED)
    _finish(folder)


@explain_os_errors()
def settle(folder: Path) -> None:
    """For readers: see a committed result into its place."""
    while (folder / _COMMITTED).exists():
        try:
            with _locked(folder):
                _finish(folder)
        except Occupied:  # its writer is alive, and moments from done
            time.sleep(0.05)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = folder / WORK_FOLDER / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(blocking=False)
        path.stat()  # its last holder may have just removed it
    except (Timeout, FileNotFoundError):
        raise Occupied(
            f"Another export or save is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()


def _finish(folder: Path) -> None:
    committed, stale = folder / _COMMITTED, folder / _STALE
    if not committed.exists():
        stale.unlink(missing_ok=True)
        return
    if stale.exists():
        for name in parse_json(stale.read_bytes(), stale):
            (path := _inside(folder, name)).unlink(missing_ok=True)
            with suppress(OSError):  # only folders that this leaves empty; `folder` holds the journal
                os.removedirs(path.parent)
        stale.unlink()
    _move_into(folder, folder, committed)


def _move_into(top: Path, target: Path, source: Path) -> None:
    """The records go last: they are what says that a result is there."""
    for path in sorted(source.iterdir(), key=lambda path: (path.name == MANIFEST_FILE, path.name == RECORD_FILE)):
        if path.is_dir() and (target / path.name).is_dir():
            _move_into(top, target / path.name, path)
        else:
            _inside(top, path).replace(_inside(top, target / path.name))
    source.rmdir()


def _inside(folder: Path, name: str | Path) -> Path:
    """A folder may come from anyone, and its journal must not reach beyond it."""
    if not (path := folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise TokError(f"{folder / _JOURNAL} is damaged: it leads to {path}, outside the folder. Delete it.")
    return path
