"""Checking an export against its manifest."""

from dataclasses import dataclass
from pathlib import Path

from tok.base import progress
from tok.base.displayed import Displayed
from tok.base.errors import TokError
from tok.base.files import sha256_of
from tok.base.paths import permitted
from tok.base.staging import existing
from tok.base.threads import ordered_map
from tok.shards.formats import FORMATS
from tok.shards.manifest import Manifest, OtherFile, ShardFile, read_manifest, shard_folder_files
from tok.tokenizer import saving


@dataclass(repr=False)
class Verification(Displayed):
    ok: bool
    problems: list[str]
    files: int = 0  # how many were checked

    def __bool__(self) -> bool:
        return self.ok


def verify(folder: Path, threads: int) -> Verification:
    try:
        manifest = read_manifest(folder)
    except TokError as error:
        return Verification(False, [error.message])
    files = manifest.every_file
    problems = _inconsistencies(manifest)
    done = 0
    total = sum(file.size for file in files)
    damages = ordered_map(lambda file: _damage(folder, file), files, threads)
    for file, damage in zip(files, damages, strict=True):
        if damage:
            problems.append(f"{file.path} {damage}.")
        done += file.size
        progress.report("Verifying", done, total)
    extra = stray_files(folder, manifest)
    problems += [f"{name} is not in the manifest, and a trainer might read it." for name in extra]
    return Verification(not problems, problems, len(files))


def stray_files(folder: Path, manifest: Manifest) -> list[str]:
    """Return the shards and tokenizer files in an export's folder that its manifest does not list."""
    found = {*shard_folder_files(folder), *existing(folder, saving.FILE_NAMES)}
    return sorted(found - {file.path for file in manifest.every_file})


def _inconsistencies(manifest: Manifest) -> list[str]:
    """Return a sentence for each way in which the manifest contradicts itself."""
    listed = {split: sum(file.tokens for file in manifest.files if file.split == split) for split in manifest.splits}
    problems = []
    if manifest.format not in FORMATS or FORMATS[manifest.format].dtype(manifest.vocab_size).name != manifest.dtype:
        problems.append("The manifest's format, dtype and vocab_size do not go together.")
    if not manifest.chat and manifest.boundary_id not in (*manifest.ids_before, *manifest.ids_after):
        problems.append("The manifest's boundary_id is not one of the ids around each document.")
    return problems + [
        f"The manifest counts {totals.tokens:,} {split} tokens, but its files add up to {listed[split]:,}."
        for split, totals in manifest.splits.items()
        if totals.tokens != listed[split]
    ]


def _damage(folder: Path, file: ShardFile | OtherFile) -> str | None:
    """Say how a file differs from its record, in words that follow its name. Return None if it does not."""
    path = permitted(folder / file.path)
    try:
        if (size := path.stat().st_size) != file.size:
            return f"has {size:,} bytes, not {file.size:,}"
        return None if sha256_of(path) == file.sha256 else "has changed: its SHA-256 is not the manifest's"
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
