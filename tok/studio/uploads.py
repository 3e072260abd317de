"""Uploaded files, before they are added to the workspace."""

import io
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from tok.base import limits
from tok.base.errors import TokError, explain_os_errors
from tok.base.paths import exists, home, permitted
from tok.base.units import short
from tok.tokenizer.formats.tiktoken_ranks import looks_like_ranks

_MOST_MEMBERS = 1000


@explain_os_errors()
def scratch_folder(uploads: Mapping[str, bytes]) -> "tempfile.TemporaryDirectory[str]":
    """On disk for as long as the result is referred to."""
    home().mkdir(parents=True, exist_ok=True)
    scratch = tempfile.TemporaryDirectory(prefix=".upload-", dir=home())
    for name, data in uploads.items():
        Path(scratch.name, Path(name).name).write_bytes(data)
    return scratch


def unzipped(uploads: Mapping[str, bytes]) -> dict[str, bytes]:
    """A tokenizer's files, out of their zip if they came in one."""
    if len(uploads) != 1 or not (name := next(iter(uploads))).lower().endswith(".zip"):
        return dict(uploads)
    try:
        archive = zipfile.ZipFile(io.BytesIO(uploads[name]))
        members = [m for m in archive.infolist() if not (m.is_dir() or PurePosixPath(m.filename).name.startswith("."))]
        if len(members) > _MOST_MEMBERS or sum(member.file_size for member in members) > limits.UPLOAD_BYTES:
            raise TokError(f"{name} holds over {short(limits.UPLOAD_BYTES, 'B')} or {_MOST_MEMBERS} files, the limit.")
        if len({PurePosixPath(member.filename).parent for member in members}) != 1:
            raise TokError(f"{name} must hold the files of one folder: those of one tokenizer.")
        return {PurePosixPath(member.filename).name: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise TokError(f"{name} cannot be unpacked: {error}.") from None


def needs_pattern(source: str) -> bool:
    if not (exists(source) and permitted(source).is_file()):
        return False
    with permitted(source).open("rb") as file:
        return looks_like_ranks(file.read(4000))
