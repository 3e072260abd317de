"""A folder for `datasets.load_from_disk`: Arrow streams in a folder for each split, and the JSON that lists them."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from tok.base.files import Collector, digest, to_json
from tok.shards.cutting import Shard
from tok.shards.formats.base import ExportInfo, Files, ShardSizes, StoredShard
from tok.shards.formats.table import SPLIT_NAMES, Table, open_table
from tok.shards.manifest import ShardFile


class Arrow(Table):
    name = "arrow"
    trainer = "Hugging Face load_from_disk"
    summary = "A saved data set with a row of input_ids for each document. It is memory-mapped, and needs no cache."

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        name = f"{SPLIT_NAMES[shard.split]}/data-{shard.index:05d}-of-{shard.count:05d}.arrow"
        return [(name, self.file_chunks(shard))]

    def writer(self, sink: Collector, schema: Any) -> Any:
        import pyarrow

        return pyarrow.ipc.new_stream(sink, schema)

    def shared_files(self, export: ExportInfo, shards: list[ShardFile]) -> dict[str, bytes]:
        files, names = {}, []
        for split, name in SPLIT_NAMES.items():
            if own := [shard for shard in shards if shard.split == split]:
                names.append(name)
                files[f"{name}/state.json"] = to_json(_state(own))
                files[f"{name}/dataset_info.json"] = to_json({})  # datasets then takes the columns from the files
        return files | {"dataset_dict.json": to_json({"splits": names})}

    def loading_line(self, export: ExportInfo, written: ShardSizes) -> str:
        return f"dataset = datasets.load_from_disk({str(export.shards)!r})"

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        if path.suffix != ".arrow":
            return None
        import pyarrow

        with pyarrow.memory_map(str(path)) as file:
            stream = pyarrow.ipc.open_stream(file)
            bounds = [file.tell(), *(file.tell() for _ in stream)]
        return open_table(self.name, path, stream.schema, bounds[:-1], _RecordBatches(path, stream.schema))


def _state(shards: list[ShardFile]) -> dict[str, Any]:
    return {
        "_data_files": [{"filename": PurePosixPath(shard.path).name} for shard in shards],
        # datasets finds its cached results by the fingerprint, so other contents must have another one.
        "_fingerprint": digest([shard.sha256 for shard in shards])[:16],
        "_format_columns": None,
        "_format_kwargs": {},
        "_format_type": None,
        "_output_all_columns": False,
        "_split": None,
    }


@dataclass(frozen=True)
class _RecordBatches:
    path: Path
    schema: Any

    def __call__(self, position: int, column: str) -> Any:
        """Return a column of the batch that starts at this byte. It is mapped into memory, and not read."""
        import pyarrow

        with pyarrow.memory_map(str(self.path)) as file:
            file.seek(position)
            return pyarrow.ipc.read_record_batch(pyarrow.ipc.read_message(file), self.schema)[column]
