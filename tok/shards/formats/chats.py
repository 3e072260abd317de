"""The formats that can say which tokens carry loss, as they write conversations."""

import numpy as np

from tok.shards.formats import arrow, fine_tuners, olmo, parquet
from tok.shards.formats.base import ExportInfo, Format, ShardSizes
from tok.shards.formats.table import Table

OLDEST_OLMO_CORE = "3.0"  # the oldest version with which the printed lines work


class ChatTable(Table):
    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return fine_tuners.trl_edits(export)

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        return fine_tuners.trl_lines(export, written, self.loading_line(export, written))


class ChatParquet(ChatTable, parquet.Parquet):
    trainer = "TRL's SFTTrainer"
    summary = "Parquet files with input_ids and labels for each conversation, or for each packed sequence."


class ChatArrow(ChatTable, arrow.Arrow):
    trainer = "TRL's SFTTrainer"
    summary = "A folder for load_from_disk, with input_ids and labels for each conversation or packed sequence."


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
