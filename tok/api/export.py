import datetime
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.base.paths import permitted
from tok.chat.template import with_template
from tok.corpus.corpus import Location
from tok.corpus.split.rules import SIDES
from tok.options.chats import ChatOptions
from tok.options.exporting import ChatShardOptions, MixOptions, ShardOptions
from tok.shards.export import writer
from tok.shards.export.contents import group_folder
from tok.shards.export.layout import choose_layout
from tok.shards.export.mix.forecast import Forecast, estimate_supply, forecast
from tok.shards.formats import FORMATS, Export, Format
from tok.shards.formats.base import ShardSizes
from tok.shards.formats.chats import CHAT_FORMATS
from tok.shards.manifest import Manifest, ShardFile
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


@checked
def export(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    output_dir: Location | None = None,
    *,
    format: str = ShardOptions.format,
    prefix: str = ShardOptions.prefix,
    shard_tokens: int | str | None = None,
    boundary: str | None = None,
    bos: bool = False,
    eos: bool = False,
    shuffle: bool = False,
    allow_special: bool = False,
    mix: Mapping[str, float] | None = None,
    mix_temperature: float | None = None,
    tokens: int | str | None = None,
    by_group: bool = False,
    chat: bool = False,
    chat_template: Location | None = None,
    train_on: str = ChatOptions.train_on,
    role: Mapping[str, str] | None = None,
    template_var: Mapping[str, object] | None = None,
    template_date: str | datetime.date | None = None,
    allow_omissions: bool = False,
    seq_len: int | str | None = None,
    too_long: str = ChatShardOptions.too_long,
    pack: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Manifest | Forecast:
    """Write shards, the tokenizer and a manifest. An interrupted export resumes when it is run again.

    With `dry_run` nothing is written, and the result is a `Forecast`: estimates for each group, from a sample.
    """
    keywords, loaded = locals(), load(tokenizer)
    if output_dir is None and not dry_run:
        raise TokError(f"The shards need a folder. Give {opt('output_dir')}.")
    chatting, mixing = ChatShardOptions.among(keywords), MixOptions.among(keywords)
    chatting.refuse([*mixing.changed(), *["dry_run"] * dry_run])
    loaded = with_template(loaded, chatting)
    layout = choose_layout(loaded, ShardOptions.among(keywords), chatting)
    progress.note(layout.description)
    text = split_corpus(corpus, keywords, [loaded.training])
    if output_dir is not None and not dry_run:
        return writer.export(writer.ExportRequest(text, loaded, layout, permitted(output_dir), mixing), force=force)
    supply = estimate_supply(text, BulkEncoder(loaded.backend, allow_special), layout.marks_a_document, mix or ())
    expected = forecast(supply, mixing, layout)
    for note in expected.notes:
        progress.note(note)
    progress.warn(*expected.warnings)
    return expected


class Instructions(NamedTuple):
    configuration: str
    edits: list[str]


def format_of(manifest: Manifest) -> Format:
    if manifest.chat:
        return CHAT_FORMATS[manifest.format](ChatShardOptions.from_words(manifest.settings))
    return FORMATS[manifest.format]


def instructions(manifest: Manifest, folder: Path) -> Instructions:
    """What to tell the trainer."""
    format, dtype = format_of(manifest), np.dtype(manifest.dtype).newbyteorder("<")
    prefix, vocab_size, boundary_id = manifest.settings["prefix"], manifest.vocab_size, manifest.boundary_id
    facts = Export(folder, prefix, dtype, vocab_size, boundary_id, manifest.splits, lambda: load(folder))
    written = _sizes(manifest.files, folder)
    if format.blends or not manifest.settings.get("by_group"):
        return Instructions(format.configuration(facts, written), format.edits(facts, written))
    lines, edits = [], []
    for group in dict.fromkeys(file.group for file in manifest.files):
        own = replace(facts, group_folder=group_folder(group), open_tokenizer=lambda: facts.tokenizer)
        written = _sizes([file for file in manifest.files if file.group == group], folder)
        if written["train"]:
            lines.append(f"# {own.shards.name}\n{format.configuration(own, written)}")
            edits += format.edits(own, written)
    advice = Wording(
        "These lines read one group each. "
        f"For a trainer that blends the groups, use {opt('format', 'megatron')} or {opt('format', 'datatrove')}."
    )
    return Instructions("\n\n".join(lines), [advice, *dict.fromkeys(edits)])


def _sizes(files: list[ShardFile], folder: Path) -> ShardSizes:
    return {side: {folder / file.path: file.tokens for file in files if file.split == side} for side in SIDES}
