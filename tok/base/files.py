"""Files that appear whole or not at all, and versioned JSON."""

import hashlib
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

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


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(data)


class RawReader(io.RawIOBase):
    """A stream that needs only `readinto`."""

    def readable(self) -> bool:
        return True


class Collector(io.RawIOBase):
    """A file for libraries that write to one, when what is wanted is a stream of chunks."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def to_json(value: object) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    try:
        return orjson.dumps(value, default=os.fspath, option=options)
    except orjson.JSONEncodeError as error:
        raise TokError(
            f"A name or number cannot be stored as JSON ({error}). Use names that are valid UTF-8."
        ) from None


def storable(record: Any) -> Any:
    """A dataclass or a dict, with one more key if its messages name options. `restored` reads that key."""
    parts = {str(message): message.parts for message in messages_in(record)}
    if not parts:
        return record
    as_lists = [[part if isinstance(part, str) else list(part) for part in each] for each in parts.values()]
    return {**orjson.loads(to_json(record)), _MESSAGE_PARTS: as_lists}


def restored(content: Any) -> Any:
    """Parsed JSON that `storable` prepared, with its messages' options as data again."""
    if not isinstance(content, dict) or _MESSAGE_PARTS not in content:
        return content
    record = dict(content)
    try:
        messages = [Wording.from_parts(parts) for parts in record.pop(_MESSAGE_PARTS)]
    except (TypeError, AttributeError):  # the key is damaged, and the messages still read as the command line's
        return record
    return with_messages(record, messages)


def parse_json(data: bytes, name: object) -> Any:
    try:
        return orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise TokError(f"{name} is not valid JSON: {error}.") from None


def check_version(content: Any, newest: int, name: object) -> None:
    version = content.get("version") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise TokError(f"{name} has no format version, so Tok did not write it.")
    if version > newest:
        raise TokError(f"{name} has format version {version}, and this Tok reads up to {newest}. Upgrade Tok.")


def to_record(kind: type[Record], content: Any, name: object) -> Record:
    """Validate parsed JSON as a dataclass."""
    import pydantic  # slow to import, and jobs that only write never need it

    try:
        record = pydantic.TypeAdapter(kind).validate_python(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise TokError(f"{name} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return with_messages(record, messages_in(content))  # pydantic makes plain strings of them


@explain_os_errors()
def read_record(kind: type[Record], path: Path) -> Record:
    """Read a stored dataclass, whose `version` field defaults to the newest format."""
    content = restored(parse_json(path.read_bytes(), path))
    check_version(content, vars(kind)["version"], path)
    return to_record(kind, content, path)


def digest(*values: object) -> str:
    """A short, stable key for JSON-like values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
