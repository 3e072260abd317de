"""datatrove and nanotron: `.ds` ids, with document ends in `.ds.index` and the tokenizer in `.ds.metadata`."""

from collections import Counter
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.base.units import short
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes, StoredShard


class Datatrove(Format):
    name = "datatrove"
    trainer = "nanotron or datatrove"
    summary = "A folder of .ds files per split, with their indexes, and the separator token after each document."
    separator_after = whole_documents = blends = True
    eos_advice = "pass eos_token_id={id} to get_tb_datasets in nanotron's run_train.py"

    def files(self, shard: Shard, export: ExportInfo) -> Files:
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

    def warnings(self, export: ExportInfo, shards: list[Shard]) -> list[str]:
        if "[" not in str(export.folder):
            return []
        return ["nanotron takes a [ in the folder's path for a pattern, and finds no shards. Export to another folder."]

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        moving = "If you move the export, change the path on line 1 of each .metadata file too."
        if not export.has_tokenizer_json:
            return [
                "With no tokenizer.json, AutoTokenizer may fail on this export. In the NanosetDatasetsArgs branch of "
                f"nanotron's run_train.py, pass eos_token_id={export.boundary_id} and delete the other statements "
                "that use `tokenizer`.",
                moving,
            ]
        if export.has_gaps:
            return [
                "This tokenizer's ids have gaps, so the model needs more rows than there are tokens. In nanotron's "
                "run_train.py, delete the assert that len(tokenizer) equals vocab_size.",
                moving,
            ]
        return [moving]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        folder = base.yaml_string(export.folder)
        tokens = Counter[Path]()  # by the folder that holds them
        for path, count in written["train"].items():
            tokens[path.parent] += count
        train = base.yaml_string(next(iter(tokens), export.shards / "train"))
        if len(tokens) > 1:
            weights = ", ".join(f"{count / tokens.total():.9f}" for count in tokens.values())
            train = f"[{', '.join(map(base.yaml_string, tokens))}]\n      dataset_weights: [{weights}]"
        return (
            f"tokenizer:\n  tokenizer_name_or_path: {folder}\n"
            f"model:\n  model_config:\n    vocab_size: {export.vocab_size}\n"
            "data_stages:\n- name: train\n  start_training_step: 1\n  data:\n    seed: 42\n    dataset:\n"
            f"      dataset_folder: {train}\n"
            f"      tokenizer_name: {folder}\n"  # or nanotron counts the vocabulary itself, with AutoTokenizer
            f"      vocab_size: {export.vocab_size}\n"
            f"      token_size_in_bytes: {export.dtype.itemsize}"
        )

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        index = Path(f"{path}.index")
        if path.suffix != ".ds" or not index.is_file():
            return None
        ends = np.fromfile(index, "<u8").astype(np.int64)
        width = 4 if len(ends) and path.stat().st_size == 4 * ends[-1] else 2
        return base.open_ids(self.name, path, np.dtype(f"<u{width}"), lengths=np.diff(ends, prepend=0))
