"""What an export replaces in its folder, and what it finds there and keeps."""

from pathlib import Path

from tok.base.errors import TokError
from tok.base.files import sha256_of
from tok.base.ownership import MANIFEST_FILE
from tok.base.staging import existing
from tok.shards.export.job import ExportJob, WorkFolders
from tok.shards.export.shard_files import write_hashed
from tok.shards.manifest import SHARDS_FOLDER, OtherFile, shard_folder_files
from tok.tokenizer import saving
from tok.tokenizer.io.loading import load_path
from tok.tokenizer.tokenizer import Tokenizer


def kept_files(folder: Path, tokenizer: Tokenizer) -> list[str]:
    """Return the tokenizer's files if the export goes into its own folder. They stay as they are, and the user's."""
    own = folder / tokenizer.backend.file_name
    is_there = own.is_file() and own.read_bytes() == tokenizer.backend.data
    if not is_there:
        return []
    found = load_path(folder, tokenizer.name)  # with its side files, which can change the ids
    is_same = (found.sha256, found.config) == (tokenizer.sha256, tokenizer.config)
    return saving.tokenizer_files_in(folder) if is_same else []


def write_tokenizer_files(job: ExportJob, kept: list[str], folders: WorkFolders) -> list[OtherFile]:
    """Write those of the tokenizer's files that the folder lacks, and describe them all."""
    missing = {name: data for name, data in job.tokenizer.files_without_record().items() if name not in kept}
    new = saving.with_record(missing, job.tokenizer.record())
    files = [write_hashed(folders, name, [data]) for name, data in new.items() if name not in kept]
    files += [OtherFile(name, sha256_of(job.folder / name), (job.folder / name).stat().st_size) for name in kept]
    return sorted(files, key=lambda file: file.path)


def in_the_way(folder: Path, kept: list[str]) -> list[str]:
    """Return the files in a folder that an export would replace."""
    shards = folder / SHARDS_FOLDER
    if shards.is_symlink() or shards.is_file():
        raise TokError(f"{shards} is a link or a file. Give the real folder's parent, or move it.")
    if not kept:
        saving.check_holds_no_model(folder)
    names = [*existing(folder, [MANIFEST_FILE]), *saving.tokenizer_files_in(folder), *shard_folder_files(folder)]
    return [name for name in names if name not in kept]
