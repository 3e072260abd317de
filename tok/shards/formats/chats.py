"""The formats that can say which tokens carry loss, as they write conversations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tok.options.exporting import ChatShardOptions
from tok.pipeline.columns import Array
from tok.pipeline.tokens import Tokens
from tok.shards.cutting import Shard
from tok.shards.formats import olmo, parquet
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes

OLDEST_TRL, OLDEST_OLMO_CORE = "1.0", "3.0"  # the oldest versions with which the printed lines work


@dataclass
class ChatFormat(Format):
    options: ChatShardOptions
    holds_bare_ids = False
    pads = False  # whether packed sequences are padded to their full length


class ChatParquet(ChatFormat, parquet.Parquet):
    trainer = "TRL's SFTTrainer"
    summary = "Parquet files with input_ids and labels for each conversation, or for each packed sequence."

    def columns(self, tokens: Tokens) -> dict[str, tuple[Array, Array]]:
        columns = super().columns(tokens)
        bounds, ids = columns["input_ids"]
        columns["labels"] = bounds, np.where(tokens.columns()["loss_mask"], ids, parquet.NO_LOSS)
        if tokens.is_first is not None:
            starts = np.flatnonzero(tokens.is_first)
            columns["seq_lengths"] = np.searchsorted(starts, bounds), np.diff(starts, append=len(ids))
        return columns

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        edits = [
            f"These lines are for TRL {OLDEST_TRL} or later. Give it your `model`.",
            "With max_length=None it cuts nothing; by default it cuts at 1,024 tokens.",
        ]
        if self.options.pack:
            edits.append("Keep padding_free on and its own packing off, or packed conversations may see each other.")
        return edits

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = ["import datasets, trl", parquet.loading_line(export, written)]
        settings = "max_length=None, padding_free=True" if self.options.pack else "max_length=None"
        arguments: dict[str, Any] = {"args": f"trl.SFTConfig({settings})", "train_dataset": "dataset['train']"}
        if written["val"]:
            arguments["eval_dataset"] = "dataset['validation']"
        if export.has_tokenizer_json:
            lines[0] = "import datasets, transformers, trl"
            lines.append(f"tokenizer = transformers.AutoTokenizer.from_pretrained({str(export.folder)!r})")
            arguments["processing_class"] = "tokenizer"
        given = ", ".join(f"{name}={value}" for name, value in arguments.items())
        return "\n".join([*lines, f"trainer = trl.SFTTrainer(model, {given})"])


class ChatOlmo(ChatFormat, olmo.Olmo):
    summary = "Headerless .npy files of conversations, each with a file of label masks and one of spans."
    pads = True

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        (name, ids), spans = super().files(shard, export)
        loss_mask = (chunk.data for chunk in shard.column("loss_mask"))
        return [(name, ids), spans, (olmo.mask_of(name), loss_mask)]

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        if self.options.pack:
            return ["These are arguments of OLMo-core's NumpyFSLDatasetConfig."]
        return [
            f"These are arguments of NumpyPackedFSLDatasetConfig, in OLMo-core {OLDEST_OLMO_CORE} or later.",
            "Its sequence_length must be a power of two, and this one holds the longest conversation.",
        ]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        masks = [olmo.mask_of(str(path)) for path in written["train"]]
        lines = [super().configuration(export, written), f"label_mask_paths={masks!r},"]
        lines.append(f"sequence_length={self._sequence_length(written)},")
        if not self.options.pack:  # it would otherwise cut at each document separator, wherever the template puts those
            lines.append("use_array_if_local=False,")
        return "\n".join(lines)

    def _sequence_length(self, written: ShardSizes) -> int:
        """Return a length that cuts no conversation. OLMo-core's own packing needs a power of two."""
        if (asked := self.options.seq_len) and (self.options.pack or asked.bit_count() == 1):
            return asked
        longest = 1
        for path in written["train"]:
            lengths = np.diff(olmo.document_ends(path), prepend=0)
            longest = max(longest, int(lengths.max()))
        return 1 << (longest - 1).bit_length()


CHAT_FORMATS: dict[str, type[ChatParquet | ChatOlmo]] = {"parquet": ChatParquet, "olmo": ChatOlmo}
