"""Says where Tok keeps its files, and where a shared server lets it read and write."""

import os
import platform
import sys
from pathlib import Path

from tok.base.errors import TokError
from tok.base.privacy import protect
from tok.base.redaction import shown, starts_as_url

DATA_ROOT_VARIABLE = "TOK_DATA_ROOT"  # The setting is kept in the environment, so that jobs inherit it.
ALLOWED_HOSTS_VARIABLE = "TOK_ALLOWED_HOSTS"
PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED_TEXTS = PACKAGE / "corpus" / "texts"
PARALLEL_SAMPLE = SHIPPED_TEXTS / "parallel"

APP_FOLDER = ".app"  # in the workspace, for the app's token
UPLOADS_FOLDER = ".uploads"  # in the workspace, for files that are not saved yet
_IN_WORKSPACE = (APP_FOLDER, UPLOADS_FOLDER, "corpora", "exports", "jobs", "measurements", "shards", "tokenizers")
_IN_CACHE = ("hub", "links", "samples", "surveys", "tokenizers", "views")


def app_folder() -> Path:
    """Return the folder of app.py and pages/, which is inside the package in a wheel and beside it in a checkout."""
    return PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent


def is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def home() -> Path:
    """Return the workspace, which holds what users make. It is private to its owner."""
    return _folder("TOK_HOME", "user_data_dir", _IN_WORKSPACE)


def cache() -> Path:
    """Return the folder for what can be fetched or computed again. It is private to its owner."""
    return _folder("TOK_CACHE", "user_cache_dir", _IN_CACHE)


def sample_folders() -> dict[str, Path]:
    """Return where each sample corpus lies, by its name. `sample` is written when it is first used."""
    return {"sample": cache() / "samples" / f"python-{platform.python_version()}", "parallel-sample": PARALLEL_SAMPLE}


def _folder(variable: str, platform_default: str, subfolders: tuple[str, ...]) -> Path:
    folder = os.environ.get(variable)
    if not folder:
        import platformdirs

        folder = getattr(platformdirs, platform_default)("tok")
    root = Path(folder).expanduser().resolve()
    protect(root, subfolders)  # This is done each time, since the folder may be deleted while the app runs.
    return root


def data_root() -> Path | None:
    """Return the folder that a shared server is confined to, if there is one."""
    root = os.environ.get(DATA_ROOT_VARIABLE)
    return Path(root).resolve() if root else None


def permitted(path: str | os.PathLike[str]) -> Path:
    """Return the absolute path. Raise if it, or a link along it, leads out of the data root."""
    text = os.fspath(path)
    if not text or "\0" in text:
        raise TokError("A path cannot be empty or hold a NUL character.")
    if starts_as_url(text):
        raise TokError(f"{shown(text)} is a URL, and only a corpus can be one. Give a path on this machine.")
    root = data_root()
    expanded = os.path.expanduser(text)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    absolute = _without_dots((root or Path.cwd()) / expanded)
    if root:
        real = _real(absolute)
        if not any(real.is_relative_to(folder) for folder in (root, home(), cache(), SHIPPED_TEXTS)):
            raise TokError(f"{path} is outside the data root. This server reads and writes only below {root}.")
        if real.is_relative_to(home() / APP_FOLDER):
            raise TokError(f"{path} holds the app's token. This server reads and writes only below {root}.")
    return absolute


def _without_dots(path: Path) -> Path:
    """Remove each `..`. Except on Windows, `link/..` is the parent of the link's target. Other links are kept."""
    if ".." not in path.parts or sys.platform == "win32":
        return Path(os.path.normpath(path))
    walked = Path()
    for name in path.parts:
        if name != "..":
            walked /= name
        elif os.path.islink(walked):  # noqa: PTH114
            walked = _real(walked).parent
        else:
            walked = walked.parent
    return walked


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve would raise on a loop of links.


def exists(location: str) -> bool:
    return os.path.exists(permitted(location))  # noqa: PTH110 (Path.exists raises on a name that is too long)


def permit_remote(source: str) -> None:
    """Raise if the server has a data root, which rules out remote sources."""
    if root := data_root():
        raise TokError(f"{source} is remote. This server reads only below {root}.")
