from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.base.paths import permitted
from tok.corpus.corpus import Location
from tok.corpus.split.rules import SIDES
from tok.options.groups import ShardOptions
from tok.shards import writer
from tok.shards.formats import FORMATS, Export
from tok.shards.layout import choose_layout
from tok.shards.manifest import Manifest


@checked
def export(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    output_dir: Location,
    *,
    format: str = ShardOptions.format,
    prefix: str = ShardOptions.prefix,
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
    keywords, loaded = locals(), load(tokenizer)
    layout = choose_layout(loaded, ShardOptions.among(keywords))
    progress.note(layout.description)
    text = split_corpus(corpus, keywords, [loaded.training])
    return writer.export(writer.ExportRequest(text, loaded, layout, permitted(output_dir)), force=force)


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
