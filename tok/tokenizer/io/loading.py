"""Opening a tokenizer's file or folder, as whichever kind of file recognises its content."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tok.base.errors import TokError, explain_os_errors, listed
from tok.base.files import check_version
from tok.base.messages import quoted
from tok.base.ownership import RECORD_FILE, written_tokenizer_files
from tok.base.staging import finish_interrupted
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer import config as configs
from tok.tokenizer import record as records
from tok.tokenizer.io.folder import ADDED_TOKENS_FILE, MODEL_FILE, RANK_SETTINGS_FILE, ROLES_FILE, Folder, MainFile
from tok.tokenizer.io.formats import KINDS
from tok.tokenizer.io.formats.file_kind import FileKind, refuse_hints
from tok.tokenizer.io.model_folder import loading as model_folder
from tok.tokenizer.saving import FILE_NAMES, ID_MAP_FILE
from tok.tokenizer.tokenizer import Tokenizer

MAIN_FILES = tuple(name for kind in KINDS for name in kind.main_files)
SIDE_FILES = (
    configs.FILE_NAME,
    ROLES_FILE,
    ADDED_TOKENS_FILE,
    MODEL_FILE,
    configs.TEMPLATE_FILE,
    *(name for kind in KINDS for name in kind.side_files),
)
_LIKELY_MAIN_FILES = ("*.tiktoken", "*tekken*.json", "*.model*")


@explain_os_errors()
def load_path(path: Path, name: str, hints: RankFileOptions | None = None, *, trusted: bool = False) -> Tokenizer:
    """Open a file or a folder as a tokenizer called `name`. A `trusted` path may lie outside the data roots."""
    hints = hints or RankFileOptions()
    folder = Folder(path if path.is_dir() else path.parent, trusted)
    finish_interrupted(folder.path)
    try:
        means_folder = path.is_dir() or path.name in (configs.FILE_NAME, RANK_SETTINGS_FILE)
        file_name = _main_file(folder) if means_folder else path.name
        # Beside a file of any other name, the side files would describe some other tokenizer.
        folder.has_side_files = means_folder or file_name in (*MAIN_FILES, *SIDE_FILES) or _is_lone_rank_file(path)
        file = MainFile(folder, file_name, folder.read(file_name))
        kind = _kind_of(file)
        if not kind.takes_hints:
            refuse_hints(hints, kind.description)
        backend, config = model_folder.read(kind, file, hints, name, is_bare=not means_folder)
        if kind.takes_hints:
            backend.states_wrapping = False
        record: Any = folder.json(RECORD_FILE)
    except TokError as error:
        raise TokError(f"Cannot open the tokenizer {path}. {quoted(error)}") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TokError(f"Cannot open the tokenizer {path}. It is damaged ({type(error).__name__}: {error}).") from None

    if "special_ids" not in record:  # There is no training.json, or another program wrote it.
        return Tokenizer(backend, config, name)
    check_version(record, records.VERSION, folder.path / RECORD_FILE)
    extra_files = {ID_MAP_FILE: folder.read(ID_MAP_FILE)} if folder.has(ID_MAP_FILE) else {}
    return Tokenizer(backend, config, name, record, extra_files)


def main_files_among(names: Collection[str]) -> list[str]:
    """Return the files that may be a folder's tokenizer: those with the usual names, or else the only likely one."""
    if usual := [name for name in MAIN_FILES if name in names]:
        return usual
    likely = [name for name in names if any(fnmatchcase(name, pattern) for pattern in _LIKELY_MAIN_FILES)]
    return likely if len(likely) == 1 else []


def _main_file(folder: Folder) -> str:
    found = [name for kind in KINDS if (name := kind.main_file(folder))]
    found = found or main_files_among(_file_names(folder.path))
    if not found:
        raise TokError(f"The folder has none of {listed(MAIN_FILES)}. Give the path of the tokenizer's file.")
    # When Tok writes a tokenizer, it leaves files with names that it never uses, such as spiece.model. Those are older.
    if written := written_tokenizer_files(folder.path):
        for name in found:
            if name in written or name in FILE_NAMES:
                return name
    return found[0]


def _kind_of(file: MainFile) -> FileKind:
    for kind in KINDS:
        if kind.recognises(file):
            return kind
    if file.data.startswith(b"version https://git-lfs"):
        raise TokError(f"{file.name} is a Git LFS pointer and not the file itself. Run `git lfs pull`.")
    kinds = "; ".join(kind.description for kind in KINDS)
    raise TokError(f"The content of {file.name} is not that of a tokenizer. Tok opens: {kinds}.")


def _is_lone_rank_file(path: Path) -> bool:
    """Say whether this is a rank file, such as qwen.tiktoken, with no other tokenizer in its folder."""
    return path.suffix == ".tiktoken" and main_files_among(_file_names(path.parent)) == [path.name]


def _file_names(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if path.is_file()]
