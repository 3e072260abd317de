"""The one shard writer. It works in a hidden folder, so an earlier export stays whole until the new one is."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from tok.base import placement, progress
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import digest, remove, sha256_of, to_json
from tok.base.ownership import MANIFEST_FILE
from tok.base.threads import ordered_map
from tok.corpus.documents import Skipped, Totals
from tok.corpus.plan import Plan
from tok.corpus.split.census import Census
from tok.corpus.split.rules import SIDES
from tok.corpus.tasks import SplitCorpus
from tok.shards.cutting import Shard, cut
from tok.shards.formats import Chunk, Export
from tok.shards.layout import Layout
from tok.shards.manifest import SHARDS_FOLDER, Manifest, OtherFile, ShardFile
from tok.shards.output_folder import in_the_way, kept_files, new_tokenizer_files
from tok.shards.part_encoder import HOLDS_SPECIAL, LOST, NORMALISED, SPELLS_SPECIAL, EncodedPart, PartEncoder
from tok.shards.shuffle import shuffled
from tok.tokenizer.compiled.bulk_encoder import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer

_MOST_SHARDS = 100_000
_FLAWS = {
    LOST: "The tokenizer loses text in {count:,} documents",
    NORMALISED: "The tokenizer normalises {count:,} documents to NFC",
    HOLDS_SPECIAL: "The text of {count:,} documents encodes to the id of a special token",
    SPELLS_SPECIAL: "Special tokens are written as plain text in {count:,} documents (--allow-special gives their ids)",
}


@dataclass(frozen=True)
class ExportRequest:
    corpus: SplitCorpus
    tokenizer: Tokenizer
    layout: Layout
    folder: Path


@explain_os_errors()
def export(request: ExportRequest, *, force: bool) -> Manifest:
    folder = request.folder
    placement.check_replaceable(folder, in_the_way(folder, kept_files(folder, request.tokenizer)), force=force)
    with placement.writing(folder) as staged:
        work, kept = staged.parent, kept_files(folder, request.tokenizer)
        parts = _encode_parts(request, work)
        remove(work / "shuffled")
        manifest = _assemble(request, parts, staged)
        added = (_write(staged, name, [data]) for name, data in new_tokenizer_files(request.tokenizer, kept).items())
        found = (OtherFile(name, sha256_of(folder / name), (folder / name).stat().st_size) for name in kept)
        manifest.tokenizer_files = sorted([*added, *found], key=lambda file: file.path)
        (staged / MANIFEST_FILE).write_bytes(to_json(manifest))
        placement.place(staged, folder, in_the_way(folder, kept), force=force)
        for leftover in (work / "shuffled", *work.glob("parts-*")):
            remove(leftover)
    manifest.skipped.announce()
    progress.warn(*manifest.warnings)
    return manifest


def _encode_parts(request: ExportRequest, work: Path) -> list[EncodedPart]:
    plan, layout, family = request.corpus.plan, request.layout, request.tokenizer.family
    corpus = plan.fingerprint, len(plan.parts), request.corpus.split
    encoding = request.tokenizer.sha256, layout.marks, layout.dtype.str, layout.options.allow_special
    folder = work / f"parts-{digest(corpus, *encoding, str(work))}"
    for earlier in work.glob("parts-*"):
        if earlier != folder or plan.fingerprint is None:
            progress.note("An unfinished export was of other inputs, or of a stream, so this one starts afresh.")
            remove(earlier)
    folder.mkdir(parents=True, exist_ok=True)
    specials = [token_id for token_id in family.specials.values() if token_id != family.unknown_id]
    watched = () if layout.options.allow_special else (layout.marks.boundary_id, *specials)
    encoder, skips = BulkEncoder(family, layout.options.allow_special), plan.corpus.options.on_error == "skip"
    task = PartEncoder(encoder, layout.marks, watched, skips, layout.dtype.str, folder)
    done = {part.index: result for part in plan.parts if (result := task.finished(part))}
    if done:
        progress.note(f"Resuming: {len(done):,} of {len(plan.parts):,} parts are already encoded.")
    left = [part for part in plan.parts if part.index not in done]
    for result, part in zip(request.corpus.run(task, "Encoding", left), left, strict=True):
        done[part.index] = result
    return [done[part.index] for part in plan.parts]


def _assemble(request: ExportRequest, parts: list[EncodedPart], staged: Path) -> Manifest:
    layout, format, marks = request.layout, request.layout.format, request.layout.marks
    plan, split, tokenizer = request.corpus.plan, request.corpus.split, request.tokenizer
    totals = {side: sum((part.totals[side] for part in parts), Totals()) for side in SIDES}
    skipped, warnings = _account(plan, parts)
    if not any(total.documents for total in totals.values()):
        raise plan.nothing_to_read(skipped)
    scratch = staged.with_name("shuffled")
    shards = [shard for side in SIDES for shard in _shards(request, side, parts, totals[side].tokens, scratch)]
    prefix, vocab_size = layout.options.prefix, tokenizer.vocab_size
    facts = Export(request.folder, prefix, layout.dtype, vocab_size, marks.boundary_id, totals, lambda: tokenizer)
    files, side_files = _write_shards(request, shards, facts, staged)
    if empty := [side for side in SIDES if split.val_frac and not totals[side].documents]:
        warnings.append(f"No text fell on the {empty[0]} side of the split, so it has no file. Change --val-frac.")
    else:
        warnings += reduce(Census.update, (part.census for part in parts), Census()).missing_groups(split)
    return Manifest(
        format=format.name,
        dtype=layout.dtype.name,  # type: ignore[arg-type]
        vocab_size=vocab_size,
        boundary_id=marks.boundary_id,
        boundary_token=marks.boundary_token,
        ids_before=list(marks.before),
        ids_after=list(marks.after),
        splits=totals,
        files=files,
        side_files=side_files,
        tokenizer=tokenizer.name,
        tokenizer_files=[],
        encoding_path=tokenizer.family.encoding_path,
        settings=layout.options.record(),
        split=split,
        corpus=plan.record(),
        skipped=skipped,
        warnings=[*warnings, *layout.warnings, *format.warnings(facts, shards)],
    )


def _write_shards(
    request: ExportRequest, shards: list[Shard], facts: Export, staged: Path
) -> tuple[list[ShardFile], list[OtherFile]]:
    format = request.layout.format

    def write_shard(shard: Shard) -> list[OtherFile]:
        return [_write(staged, f"{SHARDS_FOLDER}/{name}", chunks) for name, chunks in format.files(shard, facts)]

    files: list[ShardFile] = []
    others = [_write(staged, f"{SHARDS_FOLDER}/{name}", [data]) for name, data in format.shared_files(facts).items()]
    progress.report("Writing shards", 0, len(shards))
    written = ordered_map(write_shard, shards, request.corpus.threads)
    for (main, *beside), shard in zip(written, shards, strict=True):
        files.append(ShardFile(main.path, shard.split, shard.tokens, main.sha256, main.size))
        others += beside
        progress.report("Writing shards", len(files), len(shards))
    return files, others


def _account(plan: Plan, parts: list[EncodedPart]) -> tuple[Skipped, list[str]]:
    """What was left out, and warnings of what was written with a flaw."""
    skipped, flaws = Skipped(), Skipped()
    skipped.update(plan.skipped)
    for part in parts:
        skipped.update(part.skipped)
        flaws.update(part.flaws)
    summaries = {flaw: _FLAWS[flaw].format(count=count) for flaw, count in flaws.counts.items()}
    return skipped, [f"{summary}; first in {flaws.examples[flaw][0]}." for flaw, summary in summaries.items()]


def _shards(request: ExportRequest, side: str, parts: list[EncodedPart], tokens: int, scratch: Path) -> list[Shard]:
    runs, format = [part.runs[side] for part in parts], request.layout.format
    if request.layout.options.shuffle:
        progress.report("Shuffling")
        scratch.mkdir(exist_ok=True)
        random = np.random.default_rng([request.corpus.split.seed, SIDES.index(side)])
        runs = list(shuffled(runs, scratch / side, random))
    targets = format.cuts(tokens, request.layout.options.shard_tokens)
    if (count := len(targets) + 1) > _MOST_SHARDS:
        raise TokError(f"That would make {count:,} shards, and the limit is {_MOST_SHARDS:,}. Raise --shard-tokens.")
    return cut(side, runs, list(targets), whole_documents=format.whole_documents)


def _write(folder: Path, name: str, chunks: Iterable[Chunk]) -> OtherFile:
    path, hasher = folder / name, hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, ThreadPoolExecutor(1) as hashing:
        hashed = hashing.submit(hasher.update, b"")
        for chunk in chunks:  # hashing is the slowest step, so the next chunk is read and written meanwhile
            file.write(chunk)
            earlier, hashed = hashed, hashing.submit(hasher.update, chunk)
            earlier.result()
        hashed.result()
        return OtherFile(name, hasher.hexdigest(), file.tell())
