"""Where Tok keeps things, and where a shared server lets it read and write."""

import os
import sys
from pathlib import Path

from tok.base.errors import TokError
from tok.base.privacy import protect
from tok.base.spelling import shown, starts_as_url

DATA_ROOT_VARIABLE = "TOK_DATA_ROOT"  # in the environment, so that jobs inherit it
ALLOWED_HOSTS_VARIABLE = "TOK_ALLOWED_HOSTS"
PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED_TEXTS = PACKAGE / "corpus" / "texts"

APP_FOLDER = ".app"  # in the workspace, for the app's token
UPLOADS_FOLDER = ".uploads"  # in the workspace, for files that are not saved yet
_IN_WORKSPACE = (APP_FOLDER, UPLOADS_FOLDER, "corpora", "exports", "jobs", "measurements", "shards", "tokenizers")
_IN_CACHE = ("hub", "links", "samples", "surveys", "tokenizers", "views")


def app_folder() -> Path:
    """Where app.py and pages/ lie: inside the package in a wheel, and beside it in a checkout."""
    return PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent


def is_loopback(host: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def home() -> Path:
    """The workspace: what users make. It is private to its owner."""
    return _folder("TOK_HOME", "user_data_dir", _IN_WORKSPACE)


def cache() -> Path:
    """What can be fetched or made again. It is private to its owner."""
    return _folder("TOK_CACHE", "user_cache_dir", _IN_CACHE)


def _folder(variable: str, platform_default: str, subfolders: tuple[str, ...]) -> Path:
    if not (folder := os.environ.get(variable)):
        import platformdirs

        folder = getattr(platformdirs, platform_default)("tok")
    root = Path(folder).expanduser().resolve()
    protect(root, subfolders)  # each time, since the folder may have been deleted while the app runs
    return root


def data_root() -> Path | None:
    root = os.environ.get(DATA_ROOT_VARIABLE)
    return Path(root).resolve() if root else None


def permitted(path: str | os.PathLike[str]) -> Path:
    """The absolute path, refused if it or a link on its way leads out of the data root."""
    root = data_root()
    if "\0" in os.fspath(path) or not os.fspath(path):
        raise TokError("A path cannot be empty or hold a NUL character.")
    if starts_as_url(os.fspath(path)):
        raise TokError(f"{shown(os.fspath(path))} is a URL, and only a corpus can be one. Give a path on this machine.")
    typed = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    absolute = _without_dots((root or Path.cwd()) / typed)
    if root and not any(map(_real(absolute).is_relative_to, (root, home(), cache(), SHIPPED_TEXTS))):
        raise TokError(f"{path} is outside the data root. This server reads and writes only below {root}.")
    if root and _real(absolute).is_relative_to(home() / APP_FOLDER):
        raise TokError(f"{path} holds the app's token. This server reads and writes only below {root}.")
    return absolute


def _without_dots(path: Path) -> Path:
    """`link/..` is the folder above the link's target, except on Windows. Other links keep their spelling."""
    if ".." not in path.parts or sys.platform == "win32":
        return Path(os.path.normpath(path))
    walked = Path()
    for name in path.parts:
        walked = walked / name if name != ".." else (_real(walked) if os.path.islink(walked) else walked).parent  # noqa: PTH114
    return walked


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop


def exists(location: str) -> bool:
    return os.path.exists(permitted(location))  # noqa: PTH110 (Path.exists raises on a name that is too long)


def permit_remote(source: str) -> None:
    if root := data_root():
        raise TokError(f"{source} is remote. This server reads only below {root}.")
