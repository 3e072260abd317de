"""The one shard writer. It works in a hidden folder, so an earlier export stays whole until the new one is."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import digest, remove, to_json
from tok.base.parallel import ordered_map, thread_count
from tok.corpus.documents import Skipped, Totals
from tok.corpus.listing import EXPORT_LOCK
from tok.corpus.plan import Plan
from tok.corpus.running import Workers
from tok.corpus.split import SIDES, Split
from tok.shards import manifest as manifests
from tok.shards.cutting import Shard, cut
from tok.shards.encoding import HOLDS_SPECIAL, LOST, NORMALISED, EncodedPart, Encoding
from tok.shards.formats import Chunk, Export
from tok.shards.layout import Layout
from tok.shards.manifest import SHARDS_FOLDER, Manifest, OtherFile, ShardFile, read_manifest, shard_folder_files
from tok.shards.shuffle import shuffled
from tok.tokenizer import folders
from tok.tokenizer.bulk import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer

WORK_FOLDER = ".tok-work"
_MOST_SHARDS = 100_000
_FLAWS = {
    LOST: "The tokenizer loses text in {count:,} documents",
    NORMALISED: "The tokenizer normalises {count:,} documents to NFC",
    HOLDS_SPECIAL: "The text of {count:,} documents encodes to the id of a special token",
}


@dataclass(frozen=True)
class Job:
    plan: Plan
    split: Split
    tokenizer: Tokenizer
    layout: Layout
    folder: Path
    workers: Workers
    shuffle: bool = False
    allow_special: bool = False


@explain_os_errors()
def export(job: Job, *, force: bool) -> Manifest:
    with exclusive(job.folder) as work:
        if not (work / "placing").exists():
            _check_replaceable(job)
            if not force:
                _check_free(job.folder, job.tokenizer)
        parts = encode_parts(job, work)
        staged = work / "staged"
        for leftover in (staged, work / "shuffled"):
            remove(leftover)
        manifest = _assemble(job, parts, staged)
        _put_in_place(staged, job.folder, manifest)
    return manifest


@contextmanager
def exclusive(folder: Path) -> Iterator[Path]:
    """The work folder, kept after a failure so that the next attempt can resume."""
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise TokError(f"{folder} is a file, and an export is a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / EXPORT_LOCK).acquire(blocking=False)
    except Timeout:
        raise TokError(f"Another export is writing to {folder}. Wait for it, or choose another folder.") from None
    with lock:
        yield folder / WORK_FOLDER
        remove(folder / WORK_FOLDER)


def _check_replaceable(job: Job) -> None:
    """The shards folder is replaced whole, so it must hold nothing but shards, with or without --force."""
    shards, manifest = job.folder / SHARDS_FOLDER, job.folder / manifests.FILE_NAME
    if shards.is_symlink() or shards.is_file():
        raise TokError(
            f"{shards} is a link or a file, and would be replaced. Give the real folder's parent, or move it."
        )
    own = {job.folder / file.path for file in read_manifest(job.folder).every_file} if manifest.exists() else set()
    own |= {shards / f"{job.layout.prefix}_{side}_000000.bin" for side in SIDES}  # as the Slayer script leaves them
    if stranger := next((path for path in shard_folder_files(job.folder) if path not in own), None):
        raise TokError(
            f"{stranger} is not from an export of Tok's, and would be lost. Move it, or choose another folder."
        )


def _check_free(folder: Path, tokenizer: Tokenizer) -> None:
    shards = folder / SHARDS_FOLDER
    if (folder / manifests.FILE_NAME).exists() or (shards.is_dir() and any(shards.iterdir())):
        raise TokError(f"{folder} already holds an export. Choose another folder, or replace it with --force.")
    if not _holds(folder, tokenizer):
        folders.check_free(folder, force=False)


def _holds(folder: Path, tokenizer: Tokenizer) -> bool:
    """People export into the tokenizer's own folder. Its files are then left as they are."""
    own = folder / tokenizer.family.file_name
    return own.is_file() and own.read_bytes() == tokenizer.family.data


def _tokenizer_files(folder: Path, tokenizer: Tokenizer) -> dict[str, bytes]:
    files = tokenizer.files()
    if _holds(folder, tokenizer):
        files |= {name: (folder / name).read_bytes() for name in folders.FILE_NAMES if (folder / name).is_file()}
    return files


def encode_parts(job: Job, work: Path) -> list[EncodedPart]:
    plan, layout, family = job.plan, job.layout, job.tokenizer.family
    inputs = digest(
        plan.fingerprint,
        len(plan.parts),
        job.split,
        job.tokenizer.sha256,
        layout.marks,
        layout.dtype.str,
        job.allow_special,
        str(work),
    )
    folder = work / f"parts-{inputs}"
    for earlier in work.glob("parts-*"):
        if earlier != folder or plan.fingerprint is None:
            progress.note(
                "An unfinished export was made from other inputs, or from a stream, so this one starts afresh."
            )
            remove(earlier)
    folder.mkdir(parents=True, exist_ok=True)
    specials = [token_id for token_id in family.specials.values() if token_id != family.unknown_id]
    watched = () if job.allow_special else (layout.marks.boundary_id, *specials)
    encoder, skips = BulkEncoder(family, job.allow_special), plan.corpus.options.on_error == "skip"
    task = Encoding(encoder, job.split, layout.marks, watched, skips, layout.dtype.str, folder)
    done = {part.index: result for part in plan.parts if (result := task.finished(part))}
    if done:
        progress.note(f"Resuming: {len(done):,} of {len(plan.parts):,} parts are already encoded.")
    left = [part for part in plan.parts if part.index not in done]
    done.update(
        (part.index, result) for result, part in zip(job.workers.run(task, left, "Encoding"), left, strict=True)
    )
    return [done[part.index] for part in plan.parts]


def _assemble(job: Job, parts: list[EncodedPart], staged: Path) -> Manifest:
    layout, format, marks = job.layout, job.layout.format, job.layout.marks
    totals = {side: sum((part.totals[side] for part in parts), Totals()) for side in SIDES}
    skipped, warnings = account(job.plan, parts)
    if not any(total.documents for total in totals.values()):
        raise job.plan.nothing_to_read(skipped)
    shards = [
        shard
        for side in SIDES
        for shard in _shards(job, side, parts, totals[side].tokens, staged.with_name("shuffled"))
    ]
    facts = Export(job.folder, layout.prefix, layout.dtype, job.tokenizer.vocab_size, marks.boundary_id, totals)

    def write_shard(shard: Shard) -> tuple[ShardFile, list[OtherFile]]:
        main, *others = [
            write(staged, f"{SHARDS_FOLDER}/{name}", chunks) for name, chunks in format.files(shard, facts)
        ]
        return ShardFile(main.path, shard.split, shard.tokens, main.sha256, main.size), others

    files, side_files = (
        [],
        [write(staged, f"{SHARDS_FOLDER}/{name}", [data]) for name, data in format.shared_files(facts).items()],
    )
    progress.report("Writing shards", 0, len(shards))
    for shard_file, others in ordered_map(write_shard, shards, thread_count(job.workers.threads)):
        files.append(shard_file)
        side_files += others
        progress.report("Writing shards", len(files), len(shards))
    if empty := [side for side in SIDES if job.split.val_frac and not totals[side].documents]:
        warnings.append(f"No text fell on the {empty[0]} side of the split, so it has no file. Change --val-frac.")
    return Manifest(
        format=format.name,
        dtype=layout.dtype.name,  # type: ignore[arg-type]
        vocab_size=job.tokenizer.vocab_size,
        boundary_id=marks.boundary_id,
        boundary_token=marks.boundary_token,
        ids_before=list(marks.before),
        ids_after=list(marks.after),
        splits=totals,
        files=files,
        side_files=side_files,
        tokenizer=job.tokenizer.name,
        tokenizer_files=[
            write(staged, name, [data]) for name, data in _tokenizer_files(job.folder, job.tokenizer).items()
        ],
        settings={
            "prefix": layout.prefix,
            "shard_tokens": layout.shard_tokens,
            "shuffle": job.shuffle,
            "allow_special": job.allow_special,
        },
        split=job.split,
        corpus=job.plan.record(),
        skipped=skipped,
        warnings=warnings + format.warnings(facts, shards),
    )


def account(plan: Plan, parts: list[EncodedPart]) -> tuple[Skipped, list[str]]:
    """What was left out, and warnings of what was written with a flaw."""
    skipped, flaws = Skipped(), Skipped()
    skipped.update(plan.skipped)
    for part in parts:
        skipped.update(part.skipped)
        flaws.update(part.flaws)
    return skipped, [
        f"{_FLAWS[flaw].format(count=count)}; first in {flaws.examples[flaw][0]}."
        for flaw, count in flaws.counts.items()
    ]


def _shards(job: Job, side: str, parts: list[EncodedPart], tokens: int, scratch: Path) -> list[Shard]:
    runs, format = [part.runs[side] for part in parts], job.layout.format
    if job.shuffle:
        progress.report("Shuffling")
        scratch.mkdir(exist_ok=True)
        runs = list(shuffled(runs, scratch / side, np.random.default_rng([job.split.seed, SIDES.index(side)])))
    targets = format.cuts(tokens, job.layout.shard_tokens)
    if len(targets) >= _MOST_SHARDS:
        raise TokError(
            f"That would make {len(targets) + 1:,} shards, and the limit is {_MOST_SHARDS:,}. Raise --shard-tokens."
        )
    return cut(side, runs, list(targets), whole_documents=format.whole_documents)


def write(folder: Path, name: str, chunks: Iterable[Chunk]) -> OtherFile:
    path, hasher = folder / name, hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for chunk in chunks:
            hasher.update(chunk)
            file.write(chunk)
        return OtherFile(name, hasher.hexdigest(), file.tell())


def _put_in_place(staged: Path, folder: Path, manifest: Manifest) -> None:
    """Only renames from here on. The folder has no manifest meanwhile, and a marker lets a rerun finish the job."""
    (staged / manifests.FILE_NAME).write_bytes(to_json(manifest))
    staged.with_name("placing").touch()
    (folder / manifests.FILE_NAME).unlink(missing_ok=True)
    if (folder / SHARDS_FOLDER).exists():
        remove(staged.with_name("replaced"))
        (folder / SHARDS_FOLDER).rename(staged.with_name("replaced"))
    for name in folders.FILE_NAMES:
        if not (staged / name).exists():
            (folder / name).unlink(missing_ok=True)
    for name in (SHARDS_FOLDER, *(file.path for file in manifest.tokenizer_files), manifests.FILE_NAME):
        (staged / name).replace(folder / name)
