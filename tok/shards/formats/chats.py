"""The formats that can say which tokens carry loss, as they write conversations."""

from abc import abstractmethod

import numpy as np

from tok.base.messages import Wording, opt
from tok.shards.formats import arrow, olmo, parquet
from tok.shards.formats.base import ExportInfo, Format, ShardSizes, Trainer
from tok.shards.formats.fine_tuners import Axolotl, LlamaFactory, Trl, Unsloth
from tok.shards.formats.table import SPLIT_NAMES, Table

OLDEST_OLMO_CORE = "3.0"  # the oldest version with which the printed lines work


class ChatTable(Table):
    @abstractmethod
    def axolotl_source(self, export: ExportInfo, split: str) -> dict[str, str]:
        """Return the keys, beside the folder's path, with which axolotl finds a split."""

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        return Trl(self.loading_line).configuration(export, written)

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        edits = Trl(self.loading_line).edits(export, written)
        if export.options.pack:
            advice = Wording(
                f"For axolotl, LLaMA-Factory or unsloth, export without {opt('pack')}: "
                "they do not always keep the conversations of a sequence apart."
            )
            edits.append(advice)
        return edits

    def other_trainers(self, export: ExportInfo) -> list[Trainer]:
        is_before_attention_mask = not export.longest  # an export of Tok 0.2 has neither
        if export.options.pack or is_before_attention_mask:
            return []
        return [Axolotl(self.axolotl_source), Unsloth(self.loading_line)]


class ChatParquet(ChatTable, parquet.Parquet):
    trainer = Trl.trainer
    summary = "Parquet files of input_ids and labels. axolotl and unsloth read them too, and LLaMA-Factory needs arrow."

    def axolotl_source(self, export: ExportInfo, split: str) -> dict[str, str]:
        return {"ds_type": "parquet", "data_files": parquet.pattern(export, split), "split": "train"}


class ChatArrow(ChatTable, arrow.Arrow):
    trainer = Trl.trainer
    summary = "A folder of input_ids and labels for load_from_disk. LLaMA-Factory, axolotl and unsloth read it too."

    def axolotl_source(self, export: ExportInfo, split: str) -> dict[str, str]:
        return {"split": SPLIT_NAMES[split]}

    def other_trainers(self, export: ExportInfo) -> list[Trainer]:
        return [] if export.options.pack else [LlamaFactory(), *super().other_trainers(export)]


class ChatOlmo(olmo.Olmo):
    summary = "Headerless .npy files of conversations, each with a file of label masks and one of spans."
    holds_bare_ids = False

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        if export.options.pack:
            return super().edits(export, written)
        return [
            f"These are arguments of NumpyPackedFSLDatasetConfig, in OLMo-core {OLDEST_OLMO_CORE} or later.",
            "Its sequence_length must be a power of two, and this one holds the longest conversation.",
        ]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        if export.options.pack:
            return super().configuration(export, written)
        lines = [
            super().configuration(export, written),
            olmo.mask_lines(written, _sequence_length(export, written)),
            "use_array_if_local=False,",  # or it cuts at each document separator, wherever the template puts those
        ]
        return "\n".join(lines)


def _sequence_length(export: ExportInfo, written: ShardSizes) -> int:
    """Return a length that cuts no conversation. OLMo-core's own packing needs a power of two."""
    if (asked := export.options.seq_len) and asked.bit_count() == 1:
        return asked
    longest = 1
    for path in written["train"]:
        lengths = np.diff(olmo.document_ends(path), prepend=0)
        longest = max(longest, int(lengths.max()))
    return 1 << (longest - 1).bit_length()


CHAT_FORMATS: dict[str, Format] = {format.name: format for format in (ChatParquet(), ChatArrow(), ChatOlmo())}
