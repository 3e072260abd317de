"""Opening a tokenizer in a zip, as the file or folder that was zipped."""

import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from tok.base import limits
from tok.base.errors import TokError, explain_os_errors, listed
from tok.base.files import write_file
from tok.base.messages import quoted
from tok.base.units import short
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.config import is_named_template
from tok.tokenizer.io import gguf_metadata
from tok.tokenizer.io.formats.gguf.file import gguf_files_with_vocabulary
from tok.tokenizer.io.loading import MAIN_FILES, load_path
from tok.tokenizer.tokenizer import Tokenizer

_MAX_FILES = 1000
_WEIGHT_SUFFIXES = (
    ".safetensors",
    ".bin",
    ".pt",
    ".pth",
    ".ckpt",
    ".h5",
    ".msgpack",
    ".ot",
    ".onnx",
    ".onnx_data",
    ".npz",
)
_Members = dict[str, zipfile.ZipInfo]


@explain_os_errors()
def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


@explain_os_errors()
def load_zip(path: Path, name: str, hints: RankFileOptions) -> Tokenizer:
    with unpacked(path) as inner:
        return load_path(inner, name, hints, trusted=True)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Unpack the tokenizer for a while, and yield its folder or its only file. Errors name the zip in their place."""
    with tempfile.TemporaryDirectory(prefix="tok-") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                names = _unpack(archive, Path(scratch))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise TokError(f"{path.name} cannot be unpacked: it is damaged, cut short or locked ({error}).") from None
        except TokError as error:
            raise TokError(f"Cannot open the tokenizer {path.name}. {quoted(error)}") from None
        try:
            yield Path(scratch, *names) if len(names) == 1 else Path(scratch)
        except TokError as error:
            raise TokError(quoted(error).replace(scratch, path.name)) from None


def _unpack(archive: zipfile.ZipFile, folder: Path) -> list[str]:
    """Write the tokenizer's files into a folder, and return their names. Of a large GGUF file, write only the start."""
    members = _tokenizer_members(archive)
    bytes_left = limits.TOKENIZER_FILE_BYTES
    for name, member in members.items():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others.
            raise TokError(f"{name} is not compressed in the usual way. Unpack the zip, and give the folder.")
        has_weights = name.lower().endswith(".gguf") and member.file_size > limits.GGUF_METADATA_BYTES
        known_size = 0 if has_weights else member.file_size
        if known_size > bytes_left:
            limit = short(limits.TOKENIZER_FILE_BYTES, "B")
            raise TokError(f"Weights aside, its files are over {limit}, the limit. Zip only the tokenizer's.")
        with archive.open(member) as stream:
            data = gguf_metadata.head(stream) if has_weights else stream.read(member.file_size)
        bytes_left -= len(data)
        write_file(folder / name, data)
    return list(members)


def _tokenizer_members(archive: zipfile.ZipFile) -> _Members:
    """Return the files of the tokenizer's folder, and its named chat templates, by their names within that folder."""
    folders = _members_by_folder(archive)
    top = _tokenizer_folder(folders)
    members = dict(folders[top])
    for folder, in_folder in folders.items():
        for name, member in in_folder.items():
            if is_named_template(folder / name, top):
                members[f"{folder.name}/{name}"] = member
    if len(members) > _MAX_FILES:
        raise TokError(f"Its folder holds over {_MAX_FILES:,} files, the limit. Zip only the tokenizer's.")
    return members


def _members_by_folder(archive: zipfile.ZipFile) -> dict[PurePosixPath, _Members]:
    """Group the files by folder, leaving out weights, hidden files, and names that could mean a drive on Windows."""
    folders: dict[PurePosixPath, _Members] = {}
    for member in archive.infolist():
        full_name = member.filename.replace("\\", "/")
        path = PurePosixPath(full_name)
        is_folder = full_name.endswith("/") or not path.name
        if is_folder or path.name.startswith(".") or path.suffix in _WEIGHT_SUFFIXES or ":" in path.name:
            continue
        folders.setdefault(path.parent, {})[path.name] = member
    return folders


def _tokenizer_folder(folders: dict[PurePosixPath, _Members]) -> PurePosixPath:
    """Return the uppermost folder that has a tokenizer's file, or if none has, the uppermost of all."""
    if not folders:
        raise TokError("It holds no tokenizer files.")
    likely = [
        folder
        for folder, members in folders.items()
        if members.keys() & MAIN_FILES or gguf_files_with_vocabulary(members)
    ]
    candidates = likely or list(folders)
    depth = min(len(folder.parts) for folder in candidates)
    uppermost = [folder for folder in candidates if len(folder.parts) == depth]
    if len(uppermost) > 1:
        raise TokError(f"It holds several folders: {listed(uppermost, 4)}. Zip only that of one tokenizer.")
    return uppermost[0]


def zip_of(files: Mapping[str, bytes]) -> bytes:
    """Pack a tokenizer's files for a download."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()
