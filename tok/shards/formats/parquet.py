"""Parquet for the datasets library, with a row for each document in the column `input_ids`."""

import glob
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tok.base.errors import TokError, listed
from tok.base.files import Collector
from tok.pipeline.columns import Array
from tok.pipeline.tokens import Tokens
from tok.shards.cutting import Shard
from tok.shards.formats.base import Chunk, ExportInfo, Files, Format, ShardSizes, StoredShard

_COLUMN = "input_ids"
_LABELS = "labels"
NO_LOSS = -100
_SPLIT_NAMES = {"train": "train", "val": "validation"}


class Parquet(Format):
    name = "parquet"
    trainer = "Hugging Face datasets or Trainer"
    summary = "Parquet files with a row of input_ids for each document, ending in the separator token."
    separator_after = whole_documents = True
    holds_bare_ids = False
    eos_advice = "make the token with id {id} the eos_token when you open the tokenizer"

    def dtype(self, vocab_size: int) -> np.dtype:
        return np.dtype("<i4")

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        return [
            (f"{_SPLIT_NAMES[shard.split]}-{shard.index:05d}-of-{shard.count:05d}.parquet", self._file_chunks(shard))
        ]

    def columns(self, tokens: Tokens) -> dict[str, tuple[Array, Array]]:
        """Return, for each column of the file, the bounds of its rows and its values."""
        return {_COLUMN: (np.append(0, np.cumsum(tokens.lengths)), tokens.ids)}

    def _file_chunks(self, shard: Shard) -> Iterator[Chunk]:
        import pyarrow.parquet as parquet

        tables = map(self._table, shard.documents())  # a row group each: the first one's size is the reader's batch
        first, sink = next(tables), Collector()
        with parquet.ParquetWriter(sink, first.schema, compression="zstd") as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                yield sink.take()
        yield sink.take()

    def _table(self, tokens: Tokens) -> Any:
        import pyarrow

        return pyarrow.table(
            {
                name: pyarrow.ListArray.from_arrays(np.asarray(bounds, np.int32), np.asarray(values, np.int32))
                for name, (bounds, values) in self.columns(tokens).items()
            }
        )

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return [
            "transformers' collator masks labels equal to the pad id. If that is the separator, it is never learned."
        ]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        folder = str(export.folder)
        if export.has_tokenizer_json:
            library, eos = "transformers", export.tokenizer.id_to_token(export.boundary_id)
            opening = f"transformers.AutoTokenizer.from_pretrained({folder!r}, eos_token={eos!r})"
        else:
            library, opening = "tok", f"tok.load({folder!r})"
        return (
            f"import datasets, {library}\n"
            f"{loading_line(export, written)}\n"
            f"tokenizer = {opening}\n"
            f"vocab_size, boundary_id = {export.vocab_size}, {export.boundary_id}"
        )

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        if path.suffix != ".parquet":
            return None
        import pyarrow.parquet as parquet

        with parquet.ParquetFile(path) as file:
            if _COLUMN not in file.schema_arrow.names:
                raise TokError(f"{path} has no column {_COLUMN}. It has: {listed(file.schema_arrow.names)}.")
            found = np.dtype(file.schema_arrow.field(_COLUMN).type.value_type.to_pandas_dtype())
            row_groups = range(file.num_row_groups)
            types = dict(zip(file.schema_arrow.names, file.schema_arrow.types, strict=True))
        if found.kind not in "iu":
            raise TokError(f"{path} holds {found} values, not token ids.")

        @lru_cache(1)
        def rows(group: int, column: str = _COLUMN) -> Any:
            with parquet.ParquetFile(path) as file:
                return file.read_row_group(group, [column])[0].combine_chunks()

        lengths = [rows(group).value_lengths().fill_null(0).to_numpy().astype(np.int64) for group in row_groups]
        bounds = np.cumsum([0, *(some.sum() for some in lengths)])
        rows.cache_clear()

        def ids(start: int, end: int, column: str = _COLUMN) -> Array:
            slices = []
            for group in row_groups:
                if bounds[group] < end and start < bounds[group + 1]:
                    values = rows(group, column).flatten().fill_null(-1).to_numpy()
                    slices.append(values[max(0, start - bounds[group]) : end - bounds[group]])
            if end == bounds[-1]:
                rows.cache_clear()
            return np.concatenate([np.zeros(0, found), *slices])

        stored = StoredShard(self.name, found, int(bounds[-1]), ids, np.concatenate([np.zeros(0, np.int64), *lengths]))
        if not hasattr(types.get(_LABELS), "value_type"):  # a classifier's labels are one per row
            return stored
        return stored._replace(loss_mask=lambda start, end: ids(start, end, _LABELS) != NO_LOSS)


def loading_line(export: ExportInfo, written: ShardSizes) -> str:
    shards = glob.escape(str(export.shards))
    files = {name: f"{shards}/{name}-*.parquet" for split, name in _SPLIT_NAMES.items() if written[split]}
    return f"dataset = datasets.load_dataset('parquet', data_files={files!r})"
