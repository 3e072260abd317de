"""What a user must tell the trainer, so that it reads an export."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.base.messages import Wording, opt
from tok.options.exporting import ShardOptions
from tok.pipeline.batch import SPLITS
from tok.shards.formats import FORMATS, ExportInfo, Format
from tok.shards.formats.base import ShardSizes, Trainer
from tok.shards.formats.chats import CHAT_FORMATS
from tok.shards.manifest import Manifest, ShardFile, group_folder
from tok.tokenizer.io.loading import load_path


class Instructions(NamedTuple):
    configuration: str  # lines to paste
    edits: list[str]  # what else to change, in words


def _format_of(manifest: Manifest) -> Format:
    return (CHAT_FORMATS if manifest.chat else FORMATS)[manifest.format]


def instructions(manifest: Manifest, folder: Path) -> Instructions:
    """Return the instructions for the format's own trainer."""
    return next(iter(by_trainer(manifest, folder).values()))


def by_trainer(manifest: Manifest, folder: Path) -> dict[str, Instructions]:
    """Return the instructions for every trainer that reads an export, by its name. The format's own is first."""
    export = ExportInfo(
        folder=folder,
        options=ShardOptions.restore(manifest.settings),
        dtype=np.dtype(manifest.dtype).newbyteorder("<"),
        vocab_size=manifest.vocab_size,
        boundary_id=manifest.boundary_id,
        totals=manifest.splits,
        open_tokenizer=partial(load_path, folder, str(folder)),
        longest=max((split.longest for split in (manifest.chat or {}).values()), default=0),
    )
    format, sizes = _format_of(manifest), _sizes(manifest.files, folder)
    found = {}
    for each in (format, *format.other_trainers(export)):
        name = each.trainer_of(export)
        if manifest.settings.get("by_group") and not each.blends:
            found[name] = _for_each_group(each, export, manifest.files, folder)
        else:
            found[name] = Instructions(each.configuration(export, sizes), each.edits(export, sizes))
    return found


def _for_each_group(trainer: Trainer, export: ExportInfo, files: list[ShardFile], folder: Path) -> Instructions:
    """Give lines for one group at a time, for a trainer that cannot blend several."""
    configurations, edits = [], []
    for group in dict.fromkeys(file.group for file in files):
        of_group = replace(export, group_folder=group_folder(group), open_tokenizer=lambda: export.tokenizer)
        sizes = _sizes([file for file in files if file.group == group], folder)
        if sizes["train"]:
            configurations.append(f"# {of_group.shards.name}\n{trainer.configuration(of_group, sizes)}")
            edits += trainer.edits(of_group, sizes)
    advice = Wording(
        "These lines read one group each. "
        f"For a trainer that blends the groups, use {opt('format', 'megatron')} or {opt('format', 'datatrove')}."
    )
    return Instructions("\n\n".join(configurations), [advice, *dict.fromkeys(edits)])


def _sizes(files: list[ShardFile], folder: Path) -> ShardSizes:
    return {split: {folder / file.path: file.tokens for file in files if file.split == split} for split in SPLITS}
