"""A folder for `datasets.load_from_disk`: Arrow streams in a folder for each split, and the JSON that lists them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from tok.base.files import Collector, digest, to_json
from tok.shards.cutting import Shard
from tok.shards.formats.base import ExportInfo, Files, ShardSizes, StoredShard
from tok.shards.formats.table import SPLIT_NAMES, Table, open_table
from tok.shards.manifest import ShardFile

SUFFIXES = (".arrow", ".arrows", ".feather", ".ipc")
_FILE_MAGIC = b"ARROW1"  # A stream has none.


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
        if path.suffix.lower() not in SUFFIXES:
            return None
        import pyarrow

        with pyarrow.memory_map(str(path)) as file:
            if file.read_at(len(_FILE_MAGIC), 0) == _FILE_MAGIC:
                table = pyarrow.ipc.open_file(file)
                read = _FileBatches(path, table.schema.names)
                return open_table(self.name, path, table.schema, range(table.num_record_batches), read)
            stream = pyarrow.ipc.open_stream(file)
            bounds = [file.tell(), *(file.tell() for _ in stream)]
        return open_table(self.name, path, stream.schema, bounds[:-1], _StreamBatches(path))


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
class _StreamBatches:
    path: Path

    def __call__(self, position: int, column: str) -> Any:
        """Return a column of the batch that starts at this byte. It is mapped into memory, and not read."""
        import pyarrow

        with pyarrow.memory_map(str(self.path)) as file:
            stream = pyarrow.ipc.open_stream(file)
            if position > file.tell():
                stream.read_next_batch()  # The dictionaries of other columns come with the first batch.
                file.seek(position)
            return stream.read_next_batch()[column]


@dataclass(frozen=True, eq=False)  # cached by identity, since a path that is opened again may hold another file
class _FileBatches:
    """The batches of an IPC file, which is also called Feather. They are usually compressed."""

    path: Path
    names: list[str]

    def __call__(self, number: int, column: str) -> Any:
        return _decompressed(self, number, column)


@lru_cache(3)  # the columns of one batch, however many files are open
def _decompressed(batches: _FileBatches, number: int, column: str) -> Any:
    import pyarrow

    options = pyarrow.ipc.IpcReadOptions(included_fields=[batches.names.index(column)], use_threads=False)
    with pyarrow.OSFile(str(batches.path)) as file:
        return pyarrow.ipc.open_file(file, options=options).get_batch(number)[column]
