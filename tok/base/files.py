"""Writes files atomically, and stores and reads versioned JSON records."""

import codecs
import hashlib
import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import orjson

from tok.base.errors import TokError, explain_os_errors
from tok.base.messages import Wording, messages_in, with_messages

Record = TypeVar("Record")

_MESSAGE_PARTS = "message_parts"


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write under a temporary name, and rename once the block has finished. Only its owner reads a private file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        if private:
            temporary.touch(0o600)
        with temporary.open("wb") as file:
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, data: bytes | memoryview, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(data)


class RawReader(io.RawIOBase):
    """A base class for readable streams, whose subclasses need to define only `readinto`."""

    def readable(self) -> bool:
        return True


class Collector(io.RawIOBase):
    """A writable stream that keeps what a library writes to it, so that it can be passed on in chunks."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def take(self) -> bytes:
        """Return the bytes that were written since the last call."""
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def free_bytes(folder: Path) -> int:
    """Return the free space on the disk that a folder is on, or will be on once it is made."""
    nearest_existing = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(nearest_existing).free


def to_json(value: object) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    try:
        return orjson.dumps(value, default=os.fspath, option=options)
    except orjson.JSONEncodeError as error:
        raise TokError(
            f"A name or number cannot be stored as JSON ({error}). Use names that are valid UTF-8."
        ) from None


def storable(record: Any) -> Any:
    """Prepare a dataclass or a dict for JSON. If its messages name options, one more key keeps those as data."""
    messages = {str(message): message for message in messages_in(record)}
    if not messages:
        return record
    parts = [[part if isinstance(part, str) else list(part) for part in each.parts] for each in messages.values()]
    return {**orjson.loads(to_json(record)), _MESSAGE_PARTS: parts}


def restored(content: Any) -> Any:
    """Undo `storable` on parsed JSON, so that its messages hold their options as data again."""
    if not isinstance(content, dict) or _MESSAGE_PARTS not in content:
        return content
    record = dict(content)
    try:
        messages = [Wording.from_parts(parts) for parts in record.pop(_MESSAGE_PARTS)]
    except (TypeError, AttributeError):  # The key is damaged. The messages are still readable, with flags in them.
        return record
    return with_messages(record, messages)


def parse_json(data: bytes, name: object) -> Any:
    try:
        return orjson.loads(data.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise TokError(f"{name} is not valid JSON: {error}.") from None


def check_version(content: Any, newest: int, name: object) -> None:
    """Raise unless the record has a format version that this release can read."""
    version = content.get("version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise TokError(f"{name} has no format version, so Tok did not write it.")
    if version > newest:
        raise TokError(f"{name} has format version {version}, and this Tok reads up to {newest}. Upgrade Tok.")


def to_record(kind: type[Record], content: Any, name: object) -> Record:
    """Validate parsed JSON as a dataclass."""
    import pydantic  # It is slow to import, and jobs that only write never need it.

    try:
        record = _validator(cast(type, kind))(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise TokError(f"{name} is damaged: {key}: {first['msg']}.") from None
    return with_messages(record, messages_in(content))  # Pydantic turned the messages into plain strings.


@cache  # Building one takes far longer than reading a record.
def _validator(kind: type) -> Callable[[Any], Any]:
    import pydantic

    return pydantic.TypeAdapter(kind).validate_python


@explain_os_errors()
def read_record(kind: type[Record], path: Path) -> Record:
    """Read a stored dataclass, whose `version` field defaults to the newest format."""
    content = restored(parse_json(path.read_bytes(), path))
    check_version(content, vars(kind)["version"], path)
    return to_record(kind, content, path)


def digest(*values: object) -> str:
    """Return a short, stable key for JSON-like values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
