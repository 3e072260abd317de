"""What Parquet and Arrow share: a table for the datasets library, with a list of ids in each row's `input_ids`."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tok.base.errors import TokError, listed
from tok.base.files import Collector
from tok.pipeline.columns import Array
from tok.pipeline.tokens import Tokens
from tok.shards.cutting import Shard
from tok.shards.formats.base import Chunk, ExportInfo, Format, ShardSizes, StoredShard
from tok.shards.formats.fine_tuners import Trl

IDS, LABELS, SEQ_LENGTHS = "input_ids", "labels", "seq_lengths"
NO_LOSS = -100
SPLIT_NAMES = {"train": "train", "val": "validation"}

# A file is a series of blocks of rows. This reads one column of one block, as a pyarrow array of lists.
BlockReader = Callable[[int, str], Any]


class Table(Format):
    separator_after = whole_documents = packs = True
    holds_bare_ids = False
    eos_advice = "make the token with id {id} the eos_token when you open the tokenizer"

    def dtype(self, vocab_size: int) -> np.dtype:
        return np.dtype("<i4")

    @abstractmethod
    def writer(self, sink: Collector, schema: Any) -> Any:
        """Return a pyarrow writer of this kind of file."""

    @abstractmethod
    def loading_line(self, export: ExportInfo, written: ShardSizes) -> str:
        """Return the line of Python that loads the export as `dataset`."""

    def file_chunks(self, shard: Shard) -> Iterator[Chunk]:
        tables = map(_as_table, shard.documents())  # a block each: the first one's size is the reader's batch
        first, sink = next(tables), Collector()
        with self.writer(sink, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                yield sink.take()
        yield sink.take()

    def trainer_of(self, export: ExportInfo) -> str:
        return Trl.trainer if export.options.pack else self.trainer

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        if export.options.pack:
            return Trl(self.loading_line).edits(export, written)
        return [
            "Do not use the separator as the pad token. transformers' collator gives that token no loss, so the model "
            "would never learn to end a document."
        ]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        eos = export.tokenizer.id_to_token(export.boundary_id)
        if export.options.pack:
            return Trl(self.loading_line, eos).configuration(export, written)
        folder = str(export.folder)
        if export.has_tokenizer_json:
            library = "transformers"
            opening = f"transformers.AutoTokenizer.from_pretrained({folder!r}, eos_token={eos!r})"
        else:
            library, opening = "tok", f"tok.load({folder!r})"
        return (
            f"import datasets, {library}\n"
            f"{self.loading_line(export, written)}\n"
            f"tokenizer = {opening}\n"
            f"vocab_size, boundary_id = {export.vocab_size}, {export.boundary_id}"
        )


def _as_table(tokens: Tokens) -> Any:
    import pyarrow

    def lists(bounds: Array, values: Array, dtype: type = np.int32) -> Any:
        return pyarrow.ListArray.from_arrays(np.asarray(bounds, np.int32), np.asarray(values, dtype))

    bounds = np.append(0, np.cumsum(tokens.lengths))
    columns = {IDS: lists(bounds, tokens.ids)}
    if tokens.loss_mask is not None:
        columns[LABELS] = lists(bounds, np.where(tokens.loss_mask, tokens.ids, NO_LOSS))
        columns["attention_mask"] = lists(bounds, np.ones(len(tokens.ids), np.int8), np.int8)  # nothing is padded
    if tokens.is_first is not None:
        starts = np.flatnonzero(tokens.is_first)
        columns[SEQ_LENGTHS] = lists(np.searchsorted(starts, bounds), np.diff(starts, append=len(tokens.ids)))
    return pyarrow.table(columns)


def open_table(format: str, path: Path, schema: Any, blocks: Iterable[int], read: BlockReader) -> StoredShard:
    """Open a file that has this pyarrow schema. `blocks` holds what `read` takes to find each block."""
    lists = {field.name: field.type.value_type for field in schema if _is_list_of_integers(field.type)}
    if IDS not in schema.names:
        raise TokError(f"{path} has no column {IDS}. It has: {listed(schema.names)}.")
    if IDS not in lists:
        raise TokError(f"The column {IDS} of {path} holds {schema.field(IDS).type}, not lists of token ids.")
    dtype = np.dtype(lists[IDS].to_pandas_dtype())

    blocks = list(blocks)
    lengths = [read(block, IDS).value_lengths().fill_null(0).to_numpy().astype(np.int64) for block in blocks]
    rows = _Rows(read, blocks, np.cumsum([0, *(some.sum() for some in lengths)]), np.cumsum([0, *map(len, lengths)]))
    return StoredShard(
        format,
        dtype,
        tokens=int(rows.token_bounds[-1]),
        ids=rows.ids,
        lengths=np.concatenate([np.zeros(0, np.int64), *lengths]),
        loss_mask=rows.loss_mask if LABELS in lists else None,  # a classifier's labels are one per row, not a list
        seq_lengths=rows.seq_lengths if SEQ_LENGTHS in lists else None,
    )


def _is_list_of_integers(kind: Any) -> bool:
    import pyarrow

    lists = pyarrow.ListType, pyarrow.LargeListType, pyarrow.FixedSizeListType
    views = pyarrow.ListViewType, pyarrow.LargeListViewType
    return isinstance(kind, lists + views) and pyarrow.types.is_integer(kind.value_type)


@dataclass(frozen=True)
class _Rows:
    """Reads ranges of tokens from a table, whichever blocks they lie in."""

    read: BlockReader
    blocks: list[int]
    token_bounds: Array  # of the blocks
    row_bounds: Array

    def ids(self, start: int, end: int) -> Array:
        return self._values(IDS, start, end)

    def loss_mask(self, start: int, end: int) -> Array:
        return self._values(LABELS, start, end) != NO_LOSS

    def seq_lengths(self, row: int) -> Array:
        number = int(np.searchsorted(self.row_bounds, row, "right")) - 1
        lists = self.read(self.blocks[number], SEQ_LENGTHS)
        return np.array(lists[row - int(self.row_bounds[number])].as_py())

    def _values(self, column: str, start: int, end: int) -> Array:
        slices = [np.zeros(0, np.int8)]
        first = int(np.searchsorted(self.token_bounds, start, "right")) - 1
        for number in range(first, int(np.searchsorted(self.token_bounds, end))):
            offset = int(self.token_bounds[number])
            values = self.read(self.blocks[number], column).flatten()[max(0, start - offset) : end - offset]
            if values.null_count:
                raise TokError(f"A list in the column {column} has a missing value in place of a number.")
            slices.append(values.to_numpy())
        return np.concatenate(slices)
