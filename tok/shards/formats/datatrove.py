"""datatrove and nanotron: `.ds` ids, with document ends in `.ds.index` and the tokenizer in `.ds.metadata`."""

import json
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.base.units import short
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import Export, Files, Format, Stored


class Datatrove(Format):
    name = "datatrove"
    trainer = "nanotron or datatrove"
    summary = "A folder of .ds files a split, with their indexes, and the boundary token after each document."
    boundary_after = whole_documents = True

    def files(self, shard: Shard, export: Export) -> Files:
        if "|" in str(export.folder) or "\n" in str(export.folder):
            raise TokError("datatrove's metadata names the output folder, and cannot hold a | or a line break.")
        name = f"{shard.split}/{export.prefix}_{shard.index:05d}.ds"  # its loaders take a whole folder
        metadata = f"{export.folder}|{export.dtype.itemsize}\n{shard.tokens}\n{short(shard.tokens, 'T')}"
        ends = np.cumsum(shard.lengths()).astype("<u8")
        return [
            (name, base.id_chunks(shard)),
            (f"{name}.index", [ends.data]),
            (f"{name}.metadata", [metadata.encode()]),
        ]

    def edits(self, export: Export) -> list[str]:
        return [
            "nanotron loads the tokenizer from the path on line 1 of each .metadata file. "
            "If you move the export, change it."
        ]

    def configuration(self, export: Export, paths: dict[str, list[Path]]) -> str:
        return (
            f"tokenizer:\n  tokenizer_name_or_path: {json.dumps(str(export.folder))}\n"
            f"model:\n  model_config:\n    vocab_size: {export.vocab_size}\n"
            "data_stages:\n- name: train\n  start_training_step: 1\n  data:\n    dataset:\n"
            f"      dataset_folder: {json.dumps(str(export.shards / 'train'))}"
        )

    def open(self, path: Path, dtype: np.dtype | None) -> Stored | None:
        index = Path(f"{path}.index")
        if path.suffix != ".ds" or not index.is_file():
            return None
        ends = np.fromfile(index, "<u8").astype(np.int64)
        width = 4 if len(ends) and path.stat().st_size == 4 * ends[-1] else 2
        return base.open_ids(self.name, path, np.dtype(f"<u{width}"), lengths=np.diff(ends, prepend=0))
