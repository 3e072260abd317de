"""Parquet files, for `datasets.load_dataset`."""

import glob
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tok.base.files import Collector
from tok.shards.cutting import Shard
from tok.shards.formats.base import ExportInfo, Files, ShardSizes, StoredShard
from tok.shards.formats.table import SPLIT_NAMES, Table, open_table


class Parquet(Table):
    name = "parquet"
    trainer = "Hugging Face datasets or Trainer"
    summary = "Parquet files with a row of input_ids for each document, ending in the separator token."

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        name = f"{SPLIT_NAMES[shard.split]}-{shard.index:05d}-of-{shard.count:05d}.parquet"
        return [(name, self.file_chunks(shard))]

    def writer(self, sink: Collector, schema: Any) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.ParquetWriter(sink, schema, compression="zstd")

    def loading_line(self, export: ExportInfo, written: ShardSizes) -> str:
        files = {name: pattern(export, split) for split, name in SPLIT_NAMES.items() if written[split]}
        return f"dataset = datasets.load_dataset('parquet', data_files={files!r})"

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        if path.suffix.lower() != ".parquet":
            return None
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as file:
            return open_table(self.name, path, file.schema_arrow, range(file.num_row_groups), _RowGroups(path))


def pattern(export: ExportInfo, split: str) -> str:
    return f"{glob.escape(str(export.shards))}/{SPLIT_NAMES[split]}-*.parquet"


@dataclass(frozen=True, eq=False)  # cached by identity, since a path that is opened again may hold another file
class _RowGroups:
    path: Path

    def __call__(self, group: int, column: str) -> Any:
        return _decompressed(self, group, column)


@lru_cache(3)  # the columns of one row group, however many files are open
def _decompressed(groups: _RowGroups, group: int, column: str) -> Any:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(groups.path) as file:
        return file.read_row_group(group, [column], use_threads=False)[0].combine_chunks()
