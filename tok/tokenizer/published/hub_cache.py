"""Finding an earlier download from the Hub, for use when the Hub cannot be reached."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from tok.base import progress
from tok.base.files import digest, to_json, write_file
from tok.base.paths import cache
from tok.tokenizer import config as configs
from tok.tokenizer.io.loading import main_files_among
from tok.tokenizer.published.hub_client import parse_name


def record_download(key: str, path: Path, files: list[Path]) -> None:
    """Note that all of these files have arrived. The client's cache cannot tell whether a download was complete."""
    with suppress(OSError):  # The note is needed only offline.
        write_file(_record_path(key), to_json({"path": str(path), "files": [str(file) for file in files]}))


def last_download(key: str) -> Path | None:
    """Return the path of Tok's last complete download, if all of its files are still there."""
    with suppress(OSError, ValueError):
        record = orjson.loads(_record_path(key).read_bytes())
        if all(map(os.path.isfile, record["files"])):
            return Path(record["path"])
    return None


def downloaded_by_others(name: str) -> Path | None:
    """Return the folder or the file in the client's cache, if a program such as transformers has left it there."""
    import huggingface_hub

    repository, path, revision = parse_name(name)
    with suppress(OSError, ValueError):
        # With every file ignored, the client does not mind which of them the snapshot lacks.
        snapshot = huggingface_hub.snapshot_download(
            repository, revision=revision, local_files_only=True, ignore_patterns="*"
        )
        cached = Path(str(snapshot), path)
        if cached.exists():
            return cached
    return None


def tokenizer_downloaded_by_others(name: str) -> Path | None:
    """Return another program's download if it holds a tokenizer, and warn if it may be incomplete."""
    import huggingface_hub

    cached = downloaded_by_others(name)
    if not cached or cached.is_file():
        return cached
    if not main_files_among([path.name for path in cached.iterdir()]):
        return None
    # transformers asks for the settings first, and the client remembers it even if a repository has none.
    repository, path, revision = parse_name(name)
    if huggingface_hub.try_to_load_from_cache(repository, str(path / configs.FILE_NAME), revision=revision) is None:
        progress.warn(f"The Hub did not give {name}. Tok uses the copy in {cached}, which may lack side files.")
    return cached


def _record_path(key: str) -> Path:
    return cache() / "hub" / f"{digest(key)}.json"
