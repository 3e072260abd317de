"""Writing a tokenizer's folder without harming anything else that is there."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tok.base import progress, staging
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import to_json
from tok.base.ownership import MANIFEST_FILE, RECORD_FILE, written_files, written_tokenizer_files
from tok.base.paths import permitted
from tok.tokenizer.config import NAMED_TEMPLATE_FILES

ID_MAP_FILE = "id_map.json"

# Any of these beside a tokenizer would be read as part of it.
FILE_NAMES = (
    *("tokenizer.json", "tokenizer.model", "tokenizer.tiktoken", "tiktoken.json", "vocab.json", "merges.txt"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"),
    *("tokenizer.gguf", RECORD_FILE, ID_MAP_FILE),
)


def tokenizer_files_in(folder: Path) -> list[str]:
    """Return the files in a folder that belong to a tokenizer, and that writing another would replace."""
    recorded = [name for name in written_tokenizer_files(folder) if name == Path(name).name]
    names = [*FILE_NAMES, *named_templates_in(folder), *recorded]
    return staging.existing(folder, dict.fromkeys(names))


def holds_model(folder: Path) -> bool:
    """Say whether Tok wrote a model's weights beside the folder's tokenizer, and they are still there."""
    weights = [name for name in written_tokenizer_files(folder) if name.endswith(".safetensors")]
    return bool(staging.existing(folder, weights))


def check_holds_no_model(folder: Path) -> None:
    """Refuse to replace a tokenizer whose model would be deleted with it."""
    if holds_model(folder):
        raise TokError(f"{folder} holds a model, which would be lost with its tokenizer. Write elsewhere.")


def named_templates_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.glob(NAMED_TEMPLATE_FILES))


def with_record(
    files: Mapping[str, bytes], record: Mapping[str, Any], other_checksums: Mapping[str, str] | None = None
) -> dict[str, bytes]:
    """Add `training.json`, with a checksum of each other file, by which Tok later knows that it wrote them."""
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    return {**files, RECORD_FILE: to_json({**record, "files": {**checksums, **(other_checksums or {})}})}


@explain_os_errors()
def check_free(folder: str | os.PathLike[str], *, force: bool, other_names: Iterable[str] = ()) -> Path:
    """Refuse a folder whose tokenizer, or files of the other names, may not be replaced. Otherwise return its path."""
    path = permitted(folder)
    replaced = dict.fromkeys([*tokenizer_files_in(path), *staging.existing(path, other_names)])
    staging.check_replaceable(path, list(replaced), force=force)
    return path


@explain_os_errors()
def write(folder: str | os.PathLike[str], files: Mapping[str, bytes], *, force: bool) -> Path:
    """Put all of the files in place of the folder's tokenizer, or none of them."""
    path = check_free(folder, force=force)
    check_holds_no_model(path)
    with staged(path, force=force) as staging_folder:
        for name, data in files.items():
            (staging_folder / name).write_bytes(data)
    return path


@contextmanager
def staged(folder: Path, *, force: bool) -> Iterator[Path]:
    """Yield an empty folder to write in. If the block finishes, its files replace the tokenizer in `folder`."""
    with staging.writing(folder) as staging_folder:
        yield staging_folder
        staging.commit(staging_folder, folder, tokenizer_files_in(folder), force=force)
    if MANIFEST_FILE in written_files(folder):
        progress.warn(f"The shards in {folder} were made with the tokenizer that this one replaces. Export again.")
