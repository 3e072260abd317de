"""build-nanogpt: true one-dimensional NPY files."""

import io
from itertools import chain
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes, StoredShard


class Npy(Format):
    name = "npy"
    trainer = "build-nanogpt"
    summary = "Numbered NumPy .npy files, with the separator token before each document."
    evens_last_shards = True

    def check(self, prefix: str, shard_tokens: int | None, dtype: np.dtype) -> None:
        if "train" in prefix or "val" in prefix:
            raise TokError(
                "build-nanogpt picks files by `train` or `val` anywhere in the name, "
                f"so {opt('prefix', prefix)} would mix them."
            )

    def header(self, tokens: int, dtype: np.dtype) -> bytes:
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": (tokens,)})
        return header.getvalue()

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        header = self.header(shard.tokens, export.dtype)
        return [(base.numbered_name(shard, export, "npy"), chain([header], base.id_chunks(shard)))]

    def warnings(self, export: ExportInfo, shards: list[Shard]) -> list[str]:
        return [
            *base.no_validation_warning(export, "and build-nanogpt stops without a validation shard"),
            *base.small_shard_warning(shards, 65536, "build-nanogpt needs more than B × T in each (65,536 by default)"),
        ]

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        where = "Each line replaces the one that starts like it in train_gpt2.py."
        if export.is_gpt2:
            return [where]
        return [f"{where} Its HellaSwag and sampling use GPT-2's ids: set `use_compile = True`, which skips both."]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        return f"data_root = {str(export.shards)!r}\nmodel = GPT(GPTConfig(vocab_size={export.padded_size}))"

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        if np.fromfile(path, "u1", 6).tobytes() != b"\x93NUMPY":
            return None
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.dtype.kind not in "iu" or not array.flags.c_contiguous:
            raise TokError(f"{path} does not hold whole numbers in C order, so these are not token ids.")
        rows = np.full(len(array), array.size // max(1, len(array))) if array.ndim > 1 else None
        return base.open_ids(self.name, path, array.dtype, array.offset, rows)
