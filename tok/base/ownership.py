"""Tells which files of a folder Tok wrote. training.json and manifest.json list them, and any other is the user's."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from tok.base.errors import TokError, listed
from tok.base.files import sha256_of

RECORD_FILE = "training.json"
MANIFEST_FILE = "manifest.json"

# This maps each path below the folder to the SHA-256 that the file must still have, or to None if any content will do.
WrittenFiles = dict[str, str | None]

_CONFIG_FILE = "tokenizer_config.json"


def written_tokenizer_files(folder: Path) -> WrittenFiles:
    """Return the tokenizer files that Tok wrote in a folder."""
    record = _read_tok_record(folder / RECORD_FILE, "special_ids")
    if not record:
        return {}
    files = record["files"] if "files" in record else dict.fromkeys(_implied_files(folder, record))
    return {RECORD_FILE: None, **files}


def written_files(folder: Path) -> WrittenFiles:
    """Return all the files that Tok wrote in a folder, for a tokenizer or for an export."""
    found = written_tokenizer_files(folder)
    if manifest := _read_tok_record(folder / MANIFEST_FILE, "boundary_id"):
        # Shards are known by name alone. They take long to hash, and a damaged one is the usual reason to export again.
        files = [*manifest.get("files", ()), *manifest.get("side_files", ())]
        shards = [file["path"] for file in files]
        found |= dict.fromkeys([MANIFEST_FILE, *shards])
    return found


def names_written_in(folder: Path) -> set[str]:
    """Return the names of Tok's files directly in a folder, which may belong to a result in a folder above it."""
    paths = (top / name for top in enclosing(folder) for name in written_files(top))
    return {path.name for path in paths if path.parent == folder}


def enclosing(path: Path) -> list[Path]:
    """Return the folders that could be the root of a result that holds this path, as deep as shards/train/x.ds."""
    return [path, *path.parents[:3]]


def check_own(folder: Path, names: Iterable[str]) -> None:
    """Raise if any of these files was not written by Tok, or has been edited since."""
    own = written_files(folder)

    def is_own(name: str) -> bool:
        path = folder / name
        return name in own and path.is_file() and (own[name] is None or own[name] == sha256_of(path))

    if foreign := [name for name in names if not is_own(name)]:
        raise not_written_by_tok(folder, foreign)


def not_written_by_tok(folder: Path, names: list[str]) -> TokError:
    return TokError(
        f"{folder} holds files that Tok did not write, or that were edited since: {listed(names, 8)}. They would be "
        "lost, or read as part of the result, and Tok replaces only its own. Move them, or write elsewhere."
    )


def _read_tok_record(path: Path, identifying_key: str) -> dict[str, Any]:
    """Return the file's JSON object if Tok wrote it, and otherwise an empty dict."""
    content = _json_object(path)
    return content if "version" in content and identifying_key in content else {}


def _json_object(path: Path) -> dict[str, Any]:
    try:
        content = orjson.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _implied_files(folder: Path, record: dict[str, Any]) -> list[str]:
    """Infer the files of a record that lists none. The settings file shows which kind of folder Tok wrote."""
    adapted = ["id_map.json"] if record.get("kind") in ("extended", "pruned") else []
    if _read_tok_record(folder / "tiktoken.json", "pattern"):
        return ["tiktoken.json", "tokenizer.tiktoken", *adapted]
    config = _json_object(folder / _CONFIG_FILE)
    if config.get("tokenizer_class") == "CENOCharLevelTokenizer" and record.get("source") == "bytes":
        return [_CONFIG_FILE, "vocab.json"]
    if list(config)[:3] != ["tokenizer_class", "model_input_names", "clean_up_tokenization_spaces"]:
        return []
    if Path(str(record.get("source"))).parts[-2:] == (folder.name, "tokenizer.json"):  # `prepare` found it there.
        return [_CONFIG_FILE]
    if config["tokenizer_class"] == "GPT2Tokenizer":
        return [_CONFIG_FILE, "vocab.json", "merges.txt", *adapted]
    return [_CONFIG_FILE, "tokenizer.json" if (folder / "tokenizer.json").exists() else "tokenizer.model", *adapted]
