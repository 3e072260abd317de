"""Opening shards, Tok's or anyone's, as one sequence of documents."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from tok.base.errors import OptionError, TokError, explain_os_errors, listed
from tok.base.messages import opt
from tok.base.ownership import MANIFEST_FILE, enclosing
from tok.base.paths import permitted
from tok.base.staging import finish_interrupted
from tok.pipeline.columns import Array
from tok.shards.formats import FORMATS, StoredShard, arrow
from tok.shards.formats.base import open_ids
from tok.shards.formats.olmo import MASK_ENDING
from tok.shards.manifest import SHARDS_FOLDER, Manifest, is_cache, read_manifest
from tok.shards.runs import CHUNK_TOKENS

_SHARD_SUFFIXES = (".bin", ".ds", ".npy", ".parquet", *arrow.SUFFIXES)
_SPLIT_WORDS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "dev": "val", "test": "test"}


@dataclass
class Shards:
    """Shard files that are read one after another, as one sequence of ids."""

    paths: list[Path]
    splits: list[str]  # of each file
    stamps: list[tuple[int, int]]  # of each file, when it was opened
    stored: list[StoredShard]
    manifest: Manifest | None
    export_folder: Path | None

    @cached_property
    def bounds(self) -> list[int]:
        """The position at which each shard starts, and at which the last one ends."""
        return list(accumulate((shard.tokens for shard in self.stored), initial=0))

    @property
    def tokens(self) -> int:
        return self.bounds[-1]

    @cached_property
    def has_loss_mask(self) -> bool:
        return all(shard.loss_mask for shard in self.stored)

    def shard_at(self, position: int) -> int:
        """Return the number of the shard that holds a position."""
        return bisect_right(self.bounds, position, hi=len(self.stored)) - 1

    def chunks(self) -> Iterator[Array]:
        for shard in self.stored:
            for start in range(0, shard.tokens, CHUNK_TOKENS):
                yield shard.ids(start, min(start + CHUNK_TOKENS, shard.tokens))

    def ids(self, start: int, end: int) -> Array:
        return self._read("ids", np.int64, start, end)

    def loss_mask(self, start: int, end: int) -> Array:
        return self._read("loss_mask", np.bool, start, end)

    def _read(self, column: str, dtype: type, start: int, end: int) -> Array:
        slices: list[Array] = [np.zeros(0, dtype)]
        for number in range(self.shard_at(start), self.shard_at(end - 1) + 1):
            shard, offset = self.stored[number], self.bounds[number]
            if _stamp(self.paths[number]) != self.stamps[number]:
                raise TokError(f"{self.paths[number]} has changed since it was opened. Open the shards again.")
            slices.append(getattr(shard, column)(max(start - offset, 0), min(end - offset, shard.tokens)))
        return np.concatenate(slices, dtype=dtype, casting="unsafe")


@explain_os_errors()
def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def read_shards(path: Path, dtype: str | None, split: str | None = None) -> Shards:
    """Open an export, a folder of shards, or one shard: all that it holds, or one split."""
    for top in enclosing(path):
        finish_interrupted(top)
    if not path.exists() and Path(f"{path}.idx").exists():  # as Megatron names a pair
        path = Path(f"{path}.bin")
    if not path.exists():
        raise TokError(f"{path} does not exist.")
    if path.suffix in (".idx", ".index", ".metadata"):
        path = path.with_suffix(".bin" if path.suffix == ".idx" else "")
    folder, manifest = _own_export(path)
    if folder and manifest:
        files = {folder / file.path: file.split for file in manifest.files}
        splits = {shard: own for shard, own in files.items() if shard.is_relative_to(path)}
        dtype = manifest.dtype
    else:
        found = _shards_below(path) if path.is_dir() else [path]
        splits = {shard: _split_by_name(shard.relative_to(path if path.is_dir() else path.parent)) for shard in found}
    if not splits:
        raise TokError(f"{path} holds no shards ({', '.join(_SHARD_SUFFIXES)}).")
    paths = [shard for shard, own in splits.items() if split in (None, own)]
    if not paths:
        raise OptionError("split", f"is {split!r}, and {path} has shards only of {listed(sorted({*splits.values()}))}.")
    stamps = [_stamp(shard) for shard in paths]
    width = np.dtype(dtype).newbyteorder("<") if dtype else None
    stored = [_open(permitted(shard), width, manifest) for shard in paths]
    if len({(shard.format, shard.dtype) for shard in stored}) > 1:
        raise TokError(f"{path} holds shards of different formats or id types. Inspect one file at a time.")
    if manifest and folder:
        expected = {folder / file.path: file.tokens for file in manifest.files}
        for shard_path, shard in zip(paths, stored, strict=True):
            if shard.tokens != expected[shard_path]:
                raise TokError(f"{shard_path} does not hold the tokens that the manifest lists. Verify {folder}.")
    return Shards(paths, [splits[shard] for shard in paths], stamps, stored, manifest, folder)


def _split_by_name(path: Path) -> str:
    """Return the split of another tool's shard: the last one that its path names, or else train."""
    words = re.findall("[a-z]+", path.as_posix().lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), "train")


def _shards_below(folder: Path) -> list[Path]:
    found = []
    for path in folder.rglob("*"):
        below = path.relative_to(folder)
        is_hidden = is_cache(below) or any(name.startswith(".") for name in below.parts)
        if path.suffix.lower() in _SHARD_SUFFIXES and not is_hidden and not path.name.endswith(MASK_ENDING):
            found.append(path)
    return sorted(found)


def _own_export(path: Path) -> tuple[Path | None, Manifest | None]:
    """Return the folder and the manifest of the export of Tok's that a path belongs to, if there is one."""
    for folder in enclosing(path):
        if (folder / MANIFEST_FILE).is_file() and (folder / SHARDS_FOLDER).is_dir():
            try:
                manifest = read_manifest(permitted(folder))
            except TokError:  # another program wrote this manifest
                continue
            if any((folder / file.path).is_relative_to(path) for file in manifest.files):
                return folder, manifest
    return None, None


def _open(path: Path, dtype: np.dtype | None, manifest: Manifest | None) -> StoredShard:
    try:
        for format in FORMATS.values():
            if (not manifest or manifest.format == format.name) and (stored := format.open(path, dtype)):
                return stored
    except TokError:
        raise
    except Exception as error:  # NumPy, gzip and pyarrow each raise several kinds
        raise TokError(f"{path} is damaged, or is not a shard ({error}).") from None
    if dtype is None and path.with_name("meta.pkl").exists():  # which is never opened: a pickle can run code
        return open_ids("nanogpt", path, np.dtype("<u2"))
    if dtype is None and path.suffix in _SHARD_SUFFIXES and path.stat().st_size % 4 == 2:  # so it cannot be wider
        dtype = np.dtype("<u2")
    if dtype is None:
        raise OptionError(
            "dtype",
            f"is needed, since {path} is bare ids, with no header to say their type. "
            f"Give {opt('dtype', 'uint16')} or {opt('dtype', 'uint32')}.",
        )
    if manifest:
        return open_ids(manifest.format, path, dtype)
    return open_ids("olmo" if path.suffix == ".npy" else "raw", path, dtype)
