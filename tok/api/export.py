"""`tok.export`, `tok.verify` and `tok.inspect`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.analysis.evaluator import announce
from tok.api.names import CorpusLike, TokenizerLike, as_corpus, load
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import explain_os_errors
from tok.base.paths import permitted
from tok.base.threads import thread_count
from tok.base.units import quantity
from tok.corpus.corpus import Location
from tok.corpus.plan import make_plan
from tok.corpus.split.default_rule import SplitOptions, choose_split
from tok.corpus.split.rules import SIDES
from tok.corpus.split.seen import Seen
from tok.corpus.tasks import Workers
from tok.shards import inspection, writer
from tok.shards import verification as verifier
from tok.shards.formats import FORMATS, Export
from tok.shards.inspection import Inspection, ShardDocument
from tok.shards.layout import choose_layout
from tok.shards.manifest import Manifest
from tok.shards.opening import Shards, open_shards
from tok.shards.verification import Verification
from tok.tokenizer.tokenizer import Tokenizer


@checked
def export(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    output_dir: Location,
    *,
    format: str = "raw",
    prefix: str = "corpus",
    shard_tokens: int | str | None = None,
    boundary: str | None = None,
    bos: bool = False,
    eos: bool = False,
    shuffle: bool = False,
    allow_special: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    force: bool = False,
) -> Manifest:
    """Write shards, the tokenizer and a manifest. An interrupted export resumes when it is run again."""
    options = SplitOptions(val_frac, seed, split_by)
    plan, loaded = make_plan(as_corpus(corpus), seed=options.asked.seed), load(tokenizer)
    size = None if shard_tokens is None else quantity(shard_tokens)
    layout = choose_layout(loaded, format, prefix, size, boundary, bos, eos)
    progress.note(layout.description)
    split, workers = choose_split(plan, options, [Seen.in_record(loaded.training)]), Workers(threads, cluster)
    job = writer.Job(plan, split, loaded, layout, permitted(output_dir), workers, shuffle, allow_special)
    manifest = writer.export(job, force=force)
    announce(manifest.skipped, manifest.warnings)
    return manifest


@checked
def verify(directory: Location, *, threads: int | None = None) -> Verification:
    """Check every file of an export against its manifest."""
    return verifier.verify(permitted(directory), thread_count(threads))


@explain_os_errors()
@checked
def inspect(
    path: Location, tokenizer: TokenizerLike | None = None, *, doc: int | None = None, dtype: str | None = None
) -> Inspection:
    """Describe an export, a folder of shards or one shard, and decode document `doc`, counted from 0."""
    found = inspection.inspect(*_opened(path, tokenizer, dtype), doc)
    for warning in found.warnings:
        progress.warn(warning)
    return found


@explain_os_errors()
def documents(
    path: Location, tokenizer: TokenizerLike | None, indices: range, dtype: str | None = None
) -> list[ShardDocument]:
    """Some documents, without the full pass that `inspect` makes."""
    finder = inspection.DocumentFinder(*_opened(path, tokenizer, dtype))
    return [finder.document(index) for index in indices]


def _opened(path: Location, tokenizer: TokenizerLike | None, dtype: str | None) -> tuple[Shards, Tokenizer | None]:
    """One of Tok's own exports brings its tokenizer."""
    shards = open_shards(permitted(path), dtype)
    chosen = shards.export_folder if tokenizer is None else tokenizer
    return shards, None if chosen is None else load(chosen)


class Instructions(NamedTuple):
    configuration: str
    edits: list[str]


def instructions(manifest: Manifest, folder: Path) -> Instructions:
    """What to tell the trainer."""
    format, dtype = FORMATS[manifest.format], np.dtype(manifest.dtype).newbyteorder("<")
    prefix, vocab_size, boundary_id = manifest.settings["prefix"], manifest.vocab_size, manifest.boundary_id
    facts = Export(folder, prefix, dtype, vocab_size, boundary_id, manifest.splits, lambda: load(folder))
    written = {
        side: {folder / file.path: file.tokens for file in manifest.files if file.split == side} for side in SIDES
    }
    return Instructions(format.configuration(facts, written), format.edits(facts, written))
