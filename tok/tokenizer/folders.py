"""Writing a tokenizer's folder without harming what else is there."""

import os
from collections.abc import Mapping
from pathlib import Path

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import write_files
from tok.base.places import permitted

RECORD_FILE = "training.json"
ID_MAP_FILE = "id_map.json"

# Whatever of these a replaced tokenizer left behind would be read as part of the new one.
FILE_NAMES = (
    *("tokenizer.json", "tokenizer.model", "tokenizer.tiktoken", "tiktoken.json", "vocab.json", "merges.txt"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"),
    *(RECORD_FILE, ID_MAP_FILE),
)


def check_free(folder: str | os.PathLike[str], *, force: bool) -> Path:
    path = permitted(folder)
    if path.exists() and not path.is_dir():
        raise TokError(f"{path} is a file, and a tokenizer is saved as a folder.")
    if not force and any((path / name).exists() for name in FILE_NAMES):
        raise TokError(f"{path} already holds a tokenizer. Choose another name or folder, or replace it with --force.")
    return path


def write(folder: str | os.PathLike[str], files: Mapping[str, bytes], *, force: bool) -> Path:
    path = check_free(folder, force=force)
    write_files(path, files)
    if (path / "manifest.json").exists() and (path / "shards").is_dir():
        progress.warn(f"The shards in {path} were made with the tokenizer that this one replaces. Export again.")
    for name in set(FILE_NAMES) - files.keys():
        (path / name).unlink(missing_ok=True)
    return path
