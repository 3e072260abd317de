"""The formats that can say which tokens carry loss, as they write conversations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tok.options.exporting import ChatShardOptions
from tok.shards.chat_rows import FIRST, bare, learned
from tok.shards.cutting import Shard
from tok.shards.formats import olmo, parquet
from tok.shards.formats.base import Export, Files, Format, ShardSizes
from tok.shards.runs import Array


@dataclass
class ChatFormat(Format):
    options: ChatShardOptions
    holds_bare_ids = False
    pads = False  # packed sequences, to their full length


class ChatParquet(ChatFormat, parquet.Parquet):
    trainer = "TRL's SFTTrainer"
    summary = "Parquet files with input_ids and labels for each conversation, or for each packed sequence."

    def columns(self, ids: Array, bounds: Array) -> dict[str, tuple[Array, Array]]:
        plain = bare(ids).astype(np.int32)
        columns = {"input_ids": (bounds, plain), "labels": (bounds, np.where(learned(ids), plain, parquet.NO_LOSS))}
        if self.options.pack:
            starts = np.flatnonzero(ids & FIRST)
            columns["seq_lengths"] = np.searchsorted(starts, bounds), np.diff(starts, append=len(ids))
        return columns

    def edits(self, export: Export, written: ShardSizes) -> list[str]:
        edits = ["Give it your `model`. With max_length=None it cuts nothing; by default it cuts at 1,024 tokens."]
        return edits + ["Leave its own packing off: it keeps conversations apart by seq_lengths."] * self.options.pack

    def configuration(self, export: Export, written: ShardSizes) -> str:
        lines = ["import datasets, trl", parquet.loading_line(export, written)]
        arguments: dict[str, Any] = {"args": "trl.SFTConfig(max_length=None)", "train_dataset": "dataset['train']"}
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

    def files(self, shard: Shard, export: Export) -> Files:
        (name, _), spans = super().files(shard, export)
        ids = (bare(chunk).astype(export.dtype).data for chunk in shard.ids())
        return [(name, ids), spans, (olmo.mask_of(name), (learned(chunk).data for chunk in shard.ids()))]

    def edits(self, export: Export, written: ShardSizes) -> list[str]:
        return [f"These are arguments of OLMo-core's Numpy{'' if self.options.pack else 'Packed'}FSLDatasetConfig."]

    def configuration(self, export: Export, written: ShardSizes) -> str:
        masks = [olmo.mask_of(str(path)) for path in written["train"]]
        length = f"\nsequence_length={self.options.seq_len}," if self.options.seq_len else ""
        return f"{super().configuration(export, written)}\nlabel_mask_paths={masks!r},{length}"


CHAT_FORMATS: dict[str, type[ChatParquet | ChatOlmo]] = {"parquet": ChatParquet, "olmo": ChatOlmo}
