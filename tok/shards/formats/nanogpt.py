"""nanoGPT: `train.bin`, `val.bin`, and the `meta.pkl` that sets the model's vocabulary size."""

import pickle
import shlex

import numpy as np

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.shards.cutting import Shard
from tok.shards.formats.base import UNCUT, ExportInfo, Files, Format, ShardSizes, id_chunks, small_shard_warning
from tok.shards.manifest import ShardFile


class NanoGpt(Format):
    name = "nanogpt"
    trainer = "nanoGPT"
    summary = "One train.bin and one val.bin of uint16 ids, and the meta.pkl that sets the vocabulary size."
    separator_after = True
    reads_wide_ids = False

    def check(self, prefix: str, shard_tokens: int | None, dtype: np.dtype) -> None:
        if shard_tokens is not None:
            raise TokError(f"nanoGPT reads one file per split, so {opt('shard_tokens')} does not apply.")

    def shard_size(self, shard_tokens: int | None) -> int:
        return UNCUT

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        return [(f"{shard.split}.bin", id_chunks(shard))]

    def shared_files(self, export: ExportInfo, shards: list[ShardFile]) -> dict[str, bytes]:
        return {"meta.pkl": pickle.dumps({"vocab_size": export.vocab_size}, protocol=4)}

    def warnings(self, export: ExportInfo, shards: list[Shard]) -> list[str]:
        if len(shards) < 2:
            return [
                Wording(
                    f"nanoGPT opens both train.bin and val.bin, and this export has only one. Set {opt('val_frac')}."
                )
            ]
        return small_shard_warning(shards, 1024, "nanoGPT needs more than its block_size (1,024 by default)")

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return [
            "train.py needs no edit. To generate text, edit sample.py: replace its whole `if load_meta: ... else: ...` "
            f"with `import tok; t = tok.load({str(export.folder)!r}); encode, decode = t.encode, t.decode`."
        ]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        if "=" in str(export.shards):  # its flags are split at every =, so the path has to come in a file
            setting = shlex.quote(f"dataset = {str(export.shards)!a}")
            return f"printf '%s\\n' {setting} > config/tok_dataset.py\npython train.py config/tok_dataset.py"
        return f"python train.py --dataset={shlex.quote(str(export.shards))}"
