"""Which files of a folder Tok wrote. Its two records say so, and a file that they do not list is the user's."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from tok.base.errors import TokError, listed
from tok.base.files import sha256_of

RECORD_FILE = "training.json"
MANIFEST_FILE = "manifest.json"

Receipts = dict[str, str | None]  # by path below the folder, the SHA-256 that the file must still have, if any

_CONFIG_FILE = "tokenizer_config.json"


def tokenizer_receipts(folder: Path) -> Receipts:
    if not (record := _own_record(folder / RECORD_FILE, "special_ids")):
        return {}
    files = record["files"] if "files" in record else dict.fromkeys(_implied_files(folder, record))
    return {RECORD_FILE: None, **files}


def receipts(folder: Path) -> Receipts:
    found = tokenizer_receipts(folder)
    if manifest := _own_record(folder / MANIFEST_FILE, "boundary_id"):
        # By name alone: shards take long to hash, and a damaged one is the usual reason to export again.
        shards = (file["path"] for file in (*manifest.get("files", ()), *manifest.get("side_files", ())))
        found |= dict.fromkeys([MANIFEST_FILE, *shards])
    return found


def names_written_in(folder: Path) -> set[str]:
    """Tok's files directly in a folder, which may be part of a result that begins above it."""
    paths = (top / name for top in enclosing(folder) for name in receipts(top))
    return {path.name for path in paths if path.parent == folder}


def enclosing(path: Path) -> list[Path]:
    """Where a result that holds this path may begin: the deepest files are as in shards/train/x.ds."""
    return [path, *path.parents[:3]]


def check_own(folder: Path, names: Iterable[str]) -> None:
    own = receipts(folder)

    def is_own(name: str) -> bool:
        path = folder / name
        return name in own and path.is_file() and (own[name] is None or own[name] == sha256_of(path))

    if strangers := [name for name in names if not is_own(name)]:
        raise not_written_by_tok(folder, strangers)


def not_written_by_tok(folder: Path, names: list[str]) -> TokError:
    return TokError(
        f"{folder} holds files that Tok did not write, or that were edited since: {listed(names, 8)}. They would be "
        "lost, or read as part of the result, and Tok replaces only its own. Move them, or write elsewhere."
    )


def _own_record(path: Path, telling_key: str) -> dict[str, Any]:
    content = _json_object(path)
    return content if "version" in content and telling_key in content else {}


def _json_object(path: Path) -> dict[str, Any]:
    try:
        content = orjson.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _implied_files(folder: Path, record: dict[str, Any]) -> list[str]:
    """For a record that lists none. The settings file shows which kind of folder Tok wrote, if it wrote any."""
    adapted = ["id_map.json"] if record.get("kind") in ("extended", "pruned") else []
    if _own_record(folder / "tiktoken.json", "pattern"):
        return ["tiktoken.json", "tokenizer.tiktoken", *adapted]
    config = _json_object(folder / _CONFIG_FILE)
    if config.get("tokenizer_class") == "CENOCharLevelTokenizer" and record.get("source") == "bytes":
        return [_CONFIG_FILE, "vocab.json"]
    if list(config)[:3] != ["tokenizer_class", "model_input_names", "clean_up_tokenization_spaces"]:
        return []
    if Path(str(record.get("source"))).parts[-2:] == (folder.name, "tokenizer.json"):  # found there by `prepare`
        return [_CONFIG_FILE]
    if config["tokenizer_class"] == "GPT2Tokenizer":
        return [_CONFIG_FILE, "vocab.json", "merges.txt", *adapted]
    return [_CONFIG_FILE, "tokenizer.json" if (folder / "tokenizer.json").exists() else "tokenizer.model", *adapted]
