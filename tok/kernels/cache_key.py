"""The key under which compiled kernels are cached on disk.

Numba watches only the file that defines a kernel, so it would miss an edit to a function, constant or named tuple that
the kernel imports. Kernels take these only from their own folder and from the shared ones, which a test enforces. The
key therefore covers every file there that the kernel's module imports, directly or through others.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

from tok.base.paths import PACKAGE

_SHARED_FOLDERS = ("kernels", "pretokens")
# Parsing the files would slow down the start of every command.
_FROM_IMPORT = re.compile(r"^ *from tok\.([\w.]+) import (\([^)]*\)|.+)", re.MULTILINE)


@cache
def cache_key(module_file: Path) -> str:
    """Return a digest that changes whenever the kernels of this module may compile to something else."""
    digest = hashlib.sha256()
    for path in sorted(watched_files(module_file)):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def watched_files(module_file: Path) -> set[Path]:
    """Return the module's own file, and those that it imports from its folder and from the shared folders."""
    module_file = module_file.resolve()
    folders = {module_file.parent, *(PACKAGE / name for name in _SHARED_FOLDERS)}
    watched = {module_file}
    unread = [module_file]
    while unread:
        for path in _imported_files(unread.pop()):
            if path.parent in folders and path not in watched:
                watched.add(path)
                unread.append(path)
    return watched


@cache
def _imported_files(module_file: Path) -> list[Path]:
    imported = []
    for module, names in _FROM_IMPORT.findall(module_file.read_text(encoding="utf-8")):
        path = PACKAGE.joinpath(*module.split("."))
        if path.is_dir():  # the names are modules of a package, or are defined in its __init__.py
            imported += [path / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names)]]
        else:
            imported.append(path.with_suffix(".py"))
    return [path for path in imported if path.is_file()]
