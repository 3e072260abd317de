"""The one shard writer. It works in a hidden folder, so an earlier export stays whole until the new one is."""

import hashlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np

from tok.base import progress, staging
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import digest, remove, sha256_of, to_json
from tok.base.messages import Wording, opt, quoted
from tok.base.ownership import MANIFEST_FILE
from tok.base.units import counted
from tok.chat.encoder import CHAT_PATH
from tok.corpus.plan import Plan
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES
from tok.corpus.split_corpus import SplitCorpus
from tok.options.exporting import MixOptions
from tok.pipeline.documents import Diagnostics, Place, note
from tok.shards.cutting import MOST_SHARDS, Shard, cut
from tok.shards.export import encode_chats, packing
from tok.shards.export.chat_date import DATE_FILES, with_start_date
from tok.shards.export.contents import Contents, everything_once, group_folder
from tok.shards.export.encode_text import (
    HOLDS_SPECIAL,
    LOST,
    NORMALISED,
    SPELLS_SPECIAL,
    EncodedPart,
    PartEncoder,
    Store,
)
from tok.shards.export.growing_shards import GrowingShards
from tok.shards.export.layout import Layout
from tok.shards.export.mix.group_encoder import GroupEncoder, Selection
from tok.shards.export.mix.mixer import first_selection, mixed
from tok.shards.export.mix.shortening import Shortener
from tok.shards.export.output_folder import in_the_way, kept_files, new_tokenizer_files
from tok.shards.export.part_runs import PartRuns
from tok.shards.export.shuffle import shuffled
from tok.shards.formats import Chunk, Export, Format
from tok.shards.manifest import SHARDS_FOLDER, Manifest, OtherFile, ShardFile
from tok.shards.runs import Run
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer

_SCRATCH = "scratch"
_FLAWS: dict[str, Callable[[int], str]] = {
    LOST: lambda count: f"The tokenizer loses text in {counted(count, 'document')}",
    NORMALISED: lambda count: f"The tokenizer normalises {counted(count, 'document')} to NFC",
    HOLDS_SPECIAL: lambda count: f"The text of {counted(count, 'document')} encodes to the id of a special token",
    SPELLS_SPECIAL: lambda count: Wording(
        f"Special tokens are written as plain text in {counted(count, 'document')} "
        f"({opt('allow_special', True)} gives their ids)"
    ),
    **encode_chats.FLAWS,
}


@dataclass(frozen=True)
class ExportRequest:
    corpus: SplitCorpus
    tokenizer: Tokenizer
    layout: Layout
    folder: Path
    mix: MixOptions = field(default_factory=MixOptions)


@explain_os_errors()
def export(request: ExportRequest, *, force: bool) -> Manifest:
    folder = request.folder
    staging.check_replaceable(folder, in_the_way(folder, kept_files(folder, request.tokenizer)), force=force)
    with staging.writing(folder) as staged:
        work, kept = staged.parent, kept_files(folder, request.tokenizer)
        request = replace(request, layout=with_start_date(request.layout, work, request.corpus.plan.fingerprint))
        remove(work / _SCRATCH)
        (work / _SCRATCH).mkdir()
        manifest = _assemble(request, _contents(request, work), staged)
        added = (_write(staged, name, [data]) for name, data in new_tokenizer_files(request.tokenizer, kept).items())
        found = (OtherFile(name, sha256_of(folder / name), (folder / name).stat().st_size) for name in kept)
        manifest.tokenizer_files = sorted([*added, *found], key=lambda file: file.path)
        (staged / MANIFEST_FILE).write_bytes(to_json(manifest))
        staging.commit(staged, folder, in_the_way(folder, kept), force=force)
        for leftover in (work / _SCRATCH, *work.glob("parts-*"), *work.glob(DATE_FILES)):
            remove(leftover)
    manifest.skipped.announce()
    progress.warn(*manifest.warnings)
    return manifest


def _contents(request: ExportRequest, work: Path) -> Contents:
    encoder = BulkEncoder(request.tokenizer.backend, request.layout.options.allow_special)
    if not request.mix.changed():
        store = _open_store(request, work)
        return everything_once(store, _encode_parts(request, encoder, store))
    first = first_selection(request.corpus, request.mix, encoder, request.layout)

    def encode(selection: Selection) -> list[EncodedPart]:
        for too_small in work.glob("parts-*") if selection != first else ():
            remove(too_small)
        return _encode_parts(request, encoder, _open_store(request, work, selection), selection)

    shortener = Shortener(request.tokenizer, request.layout.marks)
    return mixed(request.mix, first, encode, shortener, work / _SCRATCH)


def _open_store(request: ExportRequest, work: Path, selection: Selection | None = None) -> Store:
    plan, layout = request.corpus.plan, request.layout
    in_order = layout.writes_ids_once and not (selection or request.corpus.workers.cluster)
    corpus = plan.fingerprint, len(plan.parts), request.corpus.split
    encoding = request.tokenizer.sha256, layout.marks, layout.dtype.str, layout.options.allow_special
    cutting = in_order and (layout.format.name, layout.options.shard_tokens)
    chat = layout.chat and (layout.chat.options, layout.chat.encoder.template.fingerprint, layout.format.name)
    folder = work / f"parts-{digest(corpus, *encoding, cutting, selection, chat, str(work))}"
    for earlier in work.glob("parts-*"):
        if earlier != folder or plan.fingerprint is None:
            progress.note("An unfinished export was of other inputs, or of a stream, so this one starts afresh.")
            remove(earlier)
    folder.mkdir(parents=True, exist_ok=True)
    dtype = packing.DTYPE if chat else layout.dtype.str
    return GrowingShards(folder, layout) if in_order else PartRuns(folder, dtype)


def _part_encoder(
    request: ExportRequest, encoder: BulkEncoder, store: Store, selection: Selection | None
) -> PartEncoder | encode_chats.ChatPartEncoder:
    layout, backend = request.layout, request.tokenizer.backend
    skips = request.corpus.plan.corpus.options.on_error == "skip"
    if layout.chat:
        return encode_chats.ChatPartEncoder(store, layout.chat, layout.marks, skips)
    specials = [token_id for token_id in backend.special_tokens.values() if token_id != backend.unknown_id]
    watched = () if layout.options.allow_special else (layout.marks.boundary_id, *specials)
    kind = partial(GroupEncoder, selection=selection) if selection else PartEncoder
    return kind(store, encoder, layout.marks, watched, skips, layout.dtype.str)


def _encode_parts(
    request: ExportRequest, encoder: BulkEncoder, store: Store, selection: Selection | None = None
) -> list[EncodedPart]:
    plan, task = request.corpus.plan, _part_encoder(request, encoder, store, selection)
    done = {part.index: part for part in store.resume(request.corpus)}
    if done:
        progress.note(f"Resuming: {len(done):,} of {len(plan.parts):,} parts are already encoded.")
    left = [part for part in plan.parts if part.index not in done]
    with closing(request.corpus.run(task, "Encoding", left)) as results:  # no worker may outlast the folder's lock
        for result in results:
            store.commit(result)
            done[result.index] = result
    parts = [done[part.index] for part in plan.parts]
    if not any(part.census.group_bytes for part in parts):
        raise plan.nothing_to_read(_account(plan, parts)[0])
    return parts


def _assemble(request: ExportRequest, contents: Contents, staged: Path) -> Manifest:
    layout, format, marks = request.layout, request.layout.format, request.layout.marks
    plan, split, tokenizer = request.corpus.plan, request.corpus.split, request.tokenizer
    parts, totals = contents.parts, contents.totals
    skipped, warnings = _account(plan, parts)
    for group in contents.left_out:
        skipped.add(note("Groups left out of the mix", Place(group)))
    if not any(total.documents for total in totals.values()):
        raise plan.nothing_to_read(skipped)
    shards = [
        replace(shard, group=group)
        for side in SIDES
        for number, (group, runs) in enumerate(contents.sets.items())
        for shard in _shards(request, side, runs[side], staged.with_name(_SCRATCH) / f"{side}-{number}")
    ]
    chat = encode_chats.count(layout.chat, shards, totals) if layout.chat else None
    prefix, vocab_size = layout.options.prefix, tokenizer.vocab_size
    facts = Export(request.folder, prefix, layout.dtype, vocab_size, marks.boundary_id, totals, lambda: tokenizer)
    files, side_files = _write_shards(request, shards, facts, staged)
    if empty := [side for side in SIDES if split.val_frac and not totals[side].documents]:
        warnings.append(
            Wording(f"No text fell into the {empty[0]} split, so it has no file. Change {opt('val_frac')}.")
        )
    else:
        census = reduce(CorpusStats.update, (part.census for part in parts), CorpusStats())
        warnings += census.missing_groups(split, are_conversations=plan.keeps_conversations, left_out=contents.left_out)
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
        encoding_path=CHAT_PATH if chat else tokenizer.encoding_path,
        settings=layout.options.record() | request.mix.record() | (layout.chat.options.record() if layout.chat else {}),
        split=split,
        corpus=plan.record(),
        skipped=skipped,
        warnings=[*warnings, *contents.warnings, *layout.warnings, *format.warnings(facts, shards)],
        groups=contents.group_records(),
        chat=chat,
    )


def _write_shards(
    request: ExportRequest, shards: list[Shard], facts: Export, staged: Path
) -> tuple[list[ShardFile], list[OtherFile]]:
    format = request.layout.format
    files: list[ShardFile] = []
    others = [
        _write(staged, f"{SHARDS_FOLDER}/{group_folder(group)}{name}", [data])
        for group in dict.fromkeys(shard.group for shard in shards)
        for name, data in format.shared_files(facts).items()
    ]
    progress.report("Writing shards", 0, len(shards))
    written = request.corpus.map(partial(_write_shard, format, shards, facts, staged), range(len(shards)))
    for (main, *beside), shard in zip(written, shards, strict=True):
        files.append(ShardFile(main.path, shard.split, shard.tokens, main.sha256, main.size, shard.group))
        others += beside
        progress.report("Writing shards", len(files), len(shards))
    return files, others


def _write_shard(format: Format, shards: list[Shard], facts: Export, staged: Path, index: int) -> list[OtherFile]:
    """Called by any worker. It takes all shards, since they share their runs, and so are sent to a cluster once."""
    folder = f"{SHARDS_FOLDER}/{group_folder(shards[index].group)}"
    (name, chunks), *beside = ((folder + name, chunks) for name, chunks in format.files(shards[index], facts))
    main = _linked(staged, name, shards[index].ready_run) or _write(staged, name, chunks)
    return [main, *(_write(staged, *file) for file in beside)]


def _linked(folder: Path, name: str, run: Run | None) -> OtherFile | None:
    """Not moved, so that the export can resume until it is in its place."""
    if run:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # some file systems have no links
            path.hardlink_to(run.paths[0])
            return OtherFile(name, run.sha256, path.stat().st_size)
    return None


def _account(plan: Plan, parts: list[EncodedPart]) -> tuple[Diagnostics, list[str]]:
    """What was left out, and warnings of what was written with a flaw."""
    skipped, flaws = Diagnostics(), Diagnostics()
    skipped.update(plan.skipped)
    for part in parts:
        skipped.update(part.skipped)
        flaws.update(part.flaws)
    return skipped, [
        Wording(f"{quoted(_FLAWS[flaw](count))}; first in {flaws.examples[flaw][0]}.")
        for flaw, count in flaws.counts.items()
    ]


def _shards(request: ExportRequest, side: str, runs: list[Run], stem: Path) -> list[Shard]:
    tokens, format = sum(run.tokens for run in runs), request.layout.format
    if request.layout.options.shuffle and tokens and not (side == "train" and request.mix.draws):  # a mix is shuffled
        progress.report("Shuffling")
        random = np.random.default_rng([request.corpus.split.seed, SIDES.index(side)])
        runs = list(shuffled(runs, stem, random))
    if (chat := request.layout.chat) and chat.options.pack and chat.options.seq_len:
        progress.report("Packing")
        runs = [packing.packed(runs, stem.with_suffix(".packed"), chat.options.seq_len, chat.padding_id)]
        tokens = runs[0].tokens
    targets = format.cuts(tokens, request.layout.options.shard_tokens)
    if (count := len(targets) + 1) > MOST_SHARDS:
        raise TokError(
            f"That would make {count:,} shards, and the limit is {MOST_SHARDS:,}. Raise {opt('shard_tokens')}."
        )
    return cut(side, runs, list(targets), whole_documents=format.whole_documents)


def _write(staged: Path, name: str, chunks: Iterable[Chunk]) -> OtherFile:
    """Beside `staged` until it is whole, since a worker may die, or be given up for dead and go on."""
    unfinished, hasher = staged.with_name(_SCRATCH) / os.urandom(8).hex(), hashlib.sha256()
    with unfinished.open("wb") as file, ThreadPoolExecutor(1) as hashing:
        hashed = hashing.submit(hasher.update, b"")
        for chunk in chunks:  # hashing is the slowest step, so the next chunk is read and written meanwhile
            file.write(chunk)
            earlier, hashed = hashed, hashing.submit(hasher.update, chunk)
            earlier.result()
        hashed.result()
    (path := staged / name).parent.mkdir(parents=True, exist_ok=True)
    return OtherFile(name, hasher.hexdigest(), unfinished.replace(path).stat().st_size)
