"""A tokenizer in a zip, which opens as the file or folder that was zipped."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from tok.base import limits
from tok.base.errors import TokError, explain_os_errors, listed
from tok.base.files import write_file
from tok.base.messages import quoted
from tok.base.units import short
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.config import is_named_template
from tok.tokenizer.io import gguf_metadata as metadata
from tok.tokenizer.io.formats.gguf.file import with_vocabulary
from tok.tokenizer.io.loading import MAIN_FILES, load_path
from tok.tokenizer.tokenizer import Tokenizer

_MOST_FILES = 1000
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".ot", ".onnx", ".onnx_data", ".npz")
_Files = dict[str, zipfile.ZipInfo]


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
    """The tokenizer's folder, or its only file, on disk for a while. Errors name the zip in its place."""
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
    files, room = _tokenizer_files(archive), limits.TOKENIZER_FILE_BYTES
    for name, member in files.items():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
            raise TokError(f"{name} is not compressed in the usual way. Unpack the zip, and give the folder.")
        is_model = name.lower().endswith(".gguf") and member.file_size > limits.GGUF_METADATA_BYTES
        if (0 if is_model else member.file_size) > room:
            most = short(limits.TOKENIZER_FILE_BYTES, "B")
            raise TokError(f"Weights aside, its files are over {most}, the limit. Zip only the tokenizer's.")
        with archive.open(member) as stream:
            data = metadata.head(stream) if is_model else stream.read(member.file_size)
        room -= len(data)
        write_file(folder / name, data)
    return list(files)


def _tokenizer_files(archive: zipfile.ZipFile) -> _Files:
    """Those of the uppermost folder that has a tokenizer."""
    folders: dict[PurePosixPath, _Files] = {}
    for member in archive.infolist():
        path = PurePosixPath(spelled := member.filename.replace("\\", "/"))
        if not (spelled.endswith("/") or path.name[:1] in ("", ".") or path.suffix in _WEIGHTS or ":" in path.name):
            folders.setdefault(path.parent, {})[path.name] = member
    likely = [folder for folder, files in folders.items() if files.keys() & MAIN_FILES or with_vocabulary(files)]
    if not (likely := likely or list(folders)):
        raise TokError("It holds no tokenizer files.")
    depth = min(len(folder.parts) for folder in likely)
    if len(uppermost := [folder for folder in likely if len(folder.parts) == depth]) > 1:
        raise TokError(f"It holds several folders: {listed(uppermost, 4)}. Zip only that of one tokenizer.")
    files = folders[top := uppermost[0]]
    for folder, members in folders.items():
        templates = (name for name in members if is_named_template(folder / name, top))
        files |= {f"{folder.name}/{name}": members[name] for name in templates}
    if len(files) > _MOST_FILES:
        raise TokError(f"Its folder holds over {_MOST_FILES:,} files, the limit. Zip only the tokenizer's.")
    return files
