"""llm.c and modded-nanogpt: ids after a header of 256 int32."""

import shlex
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import Export, Files, Format, Stored

_HEADER_BYTES = 1024
_MAGIC_AND_VERSION = {2: (20240520, 1), 4: (20240801, 7)}  # by width: GPT-2's header and Llama 3's


class LlmC(Format):
    name = "llmc"
    trainer = "llm.c or modded-nanogpt"
    summary = "Numbered .bin files with llm.c's 1,024-byte header, and the boundary token before each document."

    def check(self, prefix: str, shard_tokens: int | None, dtype: np.dtype) -> None:
        most = (2**31 - _HEADER_BYTES) // 2  # its C loader seeks with 32 bits
        if (shard_tokens or 0) > most:
            raise TokError(f"llm.c cannot read a shard of more than {most:,} tokens. Lower --shard-tokens.")

    def cuts(self, tokens: int, shard_tokens: int | None) -> Sequence[int]:
        return base.without_tiny_tail(super().cuts(tokens, shard_tokens), tokens)

    def files(self, shard: Shard, export: Export) -> Files:
        header = np.zeros(_HEADER_BYTES // 4, "<i4")
        header[:3] = *_MAGIC_AND_VERSION[export.dtype.itemsize], shard.tokens
        return [(base.numbered(shard, export, "bin"), chain([header.tobytes()], base.id_chunks(shard)))]

    def warnings(self, export: Export, shards: list[Shard]) -> list[str]:
        return base.small_shard_warning(
            shards, 4096, "llm.c needs more than processes × B × T in each (4,096 by default)"
        )

    def edits(self, export: Export) -> list[str]:
        if export.dtype.itemsize > 2:
            return [f"Only train_llama3.py reads 32-bit shards. Set its vocab_size to {export.vocab_size}."]
        if (export.vocab_size, export.boundary_id) == (50257, 50256):
            return []
        return [
            f"train_gpt2.cu fixes a new model's vocabulary: set vocab_size to {export.vocab_size} and "
            f"padded_vocab_size to {export.padded_size}.",
            f"modded-nanogpt fixes GPT-2's: change 50257 to {export.vocab_size} and 50256 to {export.boundary_id}, and "
            "rebuild its prefix table. It also needs two or more training shards.",
        ]

    def configuration(self, export: Export, paths: dict[str, list[Path]]) -> str:
        train, val = (shlex.quote(f"{export.shards}/{export.prefix}_{side}_*.bin") for side in ("train", "val"))
        if export.dtype.itemsize > 2:
            return f"python train_llama3.py --input_bin {train} --input_val_bin {val}"
        return f"./train_gpt2cu -i {train} -j {val}"

    def open(self, path: Path, dtype: np.dtype | None) -> Stored | None:
        header = np.fromfile(path, "<i4", 3).tolist()
        for width, start in _MAGIC_AND_VERSION.items():
            if len(header) == 3 and tuple(header[:2]) == start:
                stored = base.open_ids(self.name, path, np.dtype(f"<u{width}"), _HEADER_BYTES)
                if stored.tokens != header[2]:
                    raise TokError(f"{path} holds {stored.tokens:,} ids, but its header says {header[2]:,}.")
                return stored
        return None
