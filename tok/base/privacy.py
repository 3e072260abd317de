"""Keeps the other accounts of a machine out of the folders where Tok stores things."""

import os
import stat
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def is_private(path: Path) -> bool:
    """Whether the path exists and only this account may open it. On Windows, the user's profile ensures the latter."""
    try:
        status = path.stat()
    except OSError:
        return False
    return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & _GROUP_AND_OTHERS)


def make_private(folder: Path) -> None:
    """Create the folder for its owner alone, or close an existing one. Another account's folder stays as it is."""
    with suppress(OSError):  # A read-only workspace can still be read, and a later write reports the cause.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform != "win32" and status.st_uid == os.geteuid() and status.st_mode & _GROUP_AND_OTHERS:
            folder.chmod(stat.S_IMODE(status.st_mode) & ~_GROUP_AND_OTHERS)


def protect(root: Path, subfolders: Collection[str]) -> None:
    """Make private all that Tok keeps below `root`, in these subfolders.

    The root may have other uses too, as /tmp or a team's folder has. Then only the subfolders are closed.
    """
    if is_private(root):
        return
    if not _has_other_uses(root, subfolders):
        make_private(root)
    if not is_private(root):
        for name in subfolders:
            make_private(root / name)


def _has_other_uses(root: Path, subfolders: Collection[str]) -> bool:
    try:
        is_for_everyone = bool(root.stat().st_mode & stat.S_ISVTX)
        return is_for_everyone or any(path.name not in subfolders for path in root.iterdir())
    except OSError:
        return False
