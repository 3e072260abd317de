"""Cutting runs into shards, and writing each shard's files."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.pipeline.batch import SPLITS
from tok.pipeline.documents import Totals
from tok.shards.cutting import MOST_SHARDS, Shard, cut
from tok.shards.export.contents import Amount, Contents
from tok.shards.export.job import ExportJob, WorkFolders
from tok.shards.export.layout import Layout
from tok.shards.formats import Chunk, ExportInfo, Format
from tok.shards.manifest import SHARDS_FOLDER, OtherFile, ShardFile, group_folder
from tok.shards.runs import Run


@dataclass
class WrittenShards:
    shards: list[Shard]
    info: ExportInfo
    files: list[ShardFile]
    side_files: list[OtherFile]


def cut_into_shards(runs: list[Run], split: str, group: str | None, layout: Layout) -> list[Shard]:
    targets = layout.format.cuts(sum(run.tokens for run in runs), layout.options.shard_tokens)
    if (count := len(targets) + 1) > MOST_SHARDS:
        raise TokError(
            f"That would make {count:,} shards, and the limit is {MOST_SHARDS:,}. Raise {opt('shard_tokens')}."
        )
    shards = cut(split, runs, list(targets), whole_documents=layout.format.whole_documents)
    return [replace(shard, group=group) for shard in shards]


def write_shards(job: ExportJob, shards: list[Shard], contents: Contents, folders: WorkFolders) -> WrittenShards:
    layout, tokenizer = job.layout, job.tokenizer
    totals = {split: _totals_in_files(contents.totals[split], split, shards) for split in SPLITS}
    info = ExportInfo(
        folder=job.folder,
        options=layout.options,
        dtype=layout.dtype,
        vocab_size=tokenizer.vocab_size,
        boundary_id=layout.separators.boundary_id,
        totals=totals,
        open_tokenizer=lambda: tokenizer,
    )
    written = WrittenShards(shards, info, [], [])
    progress.report("Writing shards", 0, len(shards))
    write = partial(_write_shard, layout.format, shards, info, folders)
    for (main, *beside), shard in zip(job.corpus.executor().map(write, range(len(shards))), shards, strict=True):
        written.files.append(ShardFile(main.path, shard.split, shard.tokens, main.sha256, main.size, shard.group))
        written.side_files += beside
        progress.report("Writing shards", len(written.files), len(shards))
    written.side_files[:0] = _write_shared_files(layout.format, written, folders)
    return written


def _write_shared_files(format: Format, written: WrittenShards, folders: WorkFolders) -> Iterator[OtherFile]:
    for group in dict.fromkeys(file.group for file in written.files):
        of_group = [file for file in written.files if file.group == group]
        for name, data in format.shared_files(written.info, of_group).items():
            yield write_hashed(folders, f"{SHARDS_FOLDER}/{group_folder(group)}{name}", [data])


def _totals_in_files(amount: Amount, split: str, shards: list[Shard]) -> Totals:
    """Return a split's totals with the tokens that its files hold, which include any padding."""
    return Totals(amount.documents, amount.bytes, sum(shard.tokens for shard in shards if shard.split == split))


def _write_shard(
    format: Format, shards: list[Shard], info: ExportInfo, folders: WorkFolders, index: int
) -> list[OtherFile]:
    """Write one shard, on any worker. It takes them all since they share their runs, and so go to a cluster once."""
    shard = shards[index]
    folder = f"{SHARDS_FOLDER}/{group_folder(shard.group)}"
    (name, chunks), *beside = format.files(shard, info)
    main = _linked(folders, folder + name, shard.ready_run) or write_hashed(folders, folder + name, chunks)
    return [main, *(write_hashed(folders, folder + name, chunks) for name, chunks in beside)]


def _linked(folders: WorkFolders, name: str, run: Run | None) -> OtherFile | None:
    """Make a run the shard. It is linked and not moved, so that the export can resume until it is in its place."""
    if run is None:
        return None
    path = folders.staged / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # some file systems have no links
        path.hardlink_to(run.path("ids"))
        return OtherFile(name, run.sha256, path.stat().st_size)
    return None


def write_hashed(folders: WorkFolders, name: str, chunks: Iterable[Chunk]) -> OtherFile:
    """Write a file elsewhere until it is whole, since a worker may die, or be given up for dead and go on."""
    unfinished, hasher = folders.scratch / os.urandom(8).hex(), hashlib.sha256()
    with unfinished.open("wb") as file, ThreadPoolExecutor(1) as hashing:
        hashed = hashing.submit(hasher.update, b"")
        for chunk in chunks:  # hashing is the slowest step, so the next chunk is read and written meanwhile
            file.write(chunk)
            earlier, hashed = hashed, hashing.submit(hasher.update, chunk)
            earlier.result()
        hashed.result()
    path = folders.staged / name
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished.replace(path)
    return OtherFile(name, hasher.hexdigest(), path.stat().st_size)
