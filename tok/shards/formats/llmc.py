"""llm.c and modded-nanogpt: ids after a header of 256 int32."""

import glob
import shlex
from itertools import chain
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes, StoredShard
from tok.tokenizer.tokenizer import Tokenizer

_HEADER_BYTES = 1024
_MAGIC_AND_VERSION = {2: (20240520, 1), 4: (20240801, 7)}  # by width: GPT-2's header and Llama 3's
_MODDED_VAL_TOKENS = 10_485_760
_MODDED_VAL_BATCHES = (1 << 21, 1 << 20, 1 << 19)  # it also sizes the rotary table, which a training batch must fit
_MODDED_DOCUMENT_TOKENS = 384  # it has room for 128 documents in 49,152 tokens


class LlmC(Format):
    name = "llmc"
    trainer = "llm.c or modded-nanogpt"
    summary = "Numbered .bin files with llm.c's 1,024-byte header, and the separator token before each document."
    evens_last_shards = True

    def check(self, prefix: str, shard_tokens: int | None, dtype: np.dtype) -> None:
        most = (2**31 - _HEADER_BYTES) // 2  # its C loader seeks with 32 bits
        if (shard_tokens or 0) > most:
            raise TokError(f"llm.c cannot read a shard of more than {most:,} tokens. Lower {opt('shard_tokens')}.")

    def header(self, tokens: int, dtype: np.dtype) -> bytes:
        return np.array([*_MAGIC_AND_VERSION[dtype.itemsize], tokens], "<i4").tobytes().ljust(_HEADER_BYTES, b"\0")

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        header = self.header(shard.tokens, export.dtype)
        return [(base.numbered_name(shard, export, "bin"), chain([header], base.id_chunks(shard)))]

    def warnings(self, export: ExportInfo, shards: list[Shard]) -> list[str]:
        if export.dtype.itemsize == 2:
            no_validation = "so llm.c, which always validates, is given the training shards"
            too_small = "llm.c needs more than processes × B × T in each (4,096 by default)"
            return base.no_validation_warning(export, no_validation) + base.small_shard_warning(shards, 4096, too_small)
        return []

    def tokenizer_warnings(self, tokenizer: Tokenizer) -> list[str]:
        if self.dtype(tokenizer.vocab_size).itemsize == 2 or _is_llama3(tokenizer):
            return []
        return [
            "In llm.c only train_llama3.py reads 32-bit shards, and it only fine-tunes Llama 3.1, whose ids are not "
            f"these. Training from scratch needs 16-bit ids. {base.narrowing_advice(tokenizer)}"
        ]

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        if export.dtype.itemsize > 2:
            return [
                "train_llama3.py only fine-tunes Llama 3.1 8B. To train from scratch, replace its call of "
                f"from_pretrained_llama3_hf by `LLaMA(LlamaConfig(vocab_size={export.vocab_size})).to(device)`."
            ]
        own_vocabulary = (
            f"First, in gpt_build_from_descriptor of train_gpt2.cu, set vocab_size to {export.vocab_size} and "
            f"padded_vocab_size to {export.padded_size}, and run make again. Leave HellaSwag (-h) off: it is in "
            "GPT-2's ids. So is sampling, which -s 0 turns off; to sample ids, move gpt2_tokenizer.bin away and set "
            f"eot_token to {export.boundary_id}."
        )
        edits = _modded_edits(export, written)
        return edits if export.is_gpt2 else [own_vocabulary, *edits]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        train, val = _pattern(export, "train"), _pattern(export, "val")
        if export.dtype.itemsize > 2:  # by default it repeats one batch, and never validates
            line = f"python train_llama3.py --overfit_single_batch 0 --input_bin {shlex.quote(train)}"
            return f"{line} --input_val_bin {shlex.quote(val)} --val_loss_every 100" if written["val"] else line
        patterns = train, val if written["val"] else train
        train, val = (shlex.quote(pattern.replace("\\", "\\\\")) for pattern in patterns)  # C's glob has escapes
        return f"./train_gpt2cu -e d12{'' if export.is_gpt2 else ' -s 0'} -i {train} -j {val}"

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        header = np.fromfile(path, "<i4", 3).tolist()
        for width, start in _MAGIC_AND_VERSION.items():
            if len(header) == 3 and tuple(header[:2]) == start:
                stored = base.open_ids(self.name, path, np.dtype(f"<u{width}"), _HEADER_BYTES)
                if stored.tokens != header[2]:
                    raise TokError(f"{path} holds {stored.tokens:,} ids, but its header says {header[2]:,}.")
                return stored
        return None


def _is_llama3(tokenizer: Tokenizer) -> bool:
    return tokenizer.vocab_size == 128256 and tokenizer.backend.vocab.get("<|end_of_text|>") == 128001


def _pattern(export: ExportInfo, split: str) -> str:
    return f"{glob.escape(export.shards.as_posix())}/{export.prefix}_{split}_*.bin"


def _modded_edits(export: ExportInfo, written: ShardSizes) -> list[str]:
    """Return what has to change in modded-nanogpt, or why it cannot use the export."""
    sizes = written["val"].values()
    batch = next((size for size in _MODDED_VAL_BATCHES if size + 1 < min(sizes, default=0)), None)
    if batch is None:
        return [
            Wording(
                "modded-nanogpt cannot use this export: "
                f"it needs more than {_MODDED_VAL_BATCHES[-1] + 1:,} tokens in each "
                f"validation shard. Raise {opt('val_frac')} or {opt('shard_tokens')}."
            )
        ]
    val_tokens = min(_MODDED_VAL_TOKENS, sum((size - 2) // batch * batch for size in sizes))
    edits = [  # it opens two training shards at once, and its warm-up alone can run out of validation text
        f"For modded-nanogpt, set in train_gpt.py `train_files: str = {_pattern(export, 'train')!r}`, "
        f"`val_files: str = {_pattern(export, 'val')!r}`, `val_tokens: int = {val_tokens}` and "
        f"`val_batch_size: int = {batch}`. Change `iter(files)` to `itertools.cycle(files)`, and import itertools."
    ]
    if export.boundary_id != 50256:
        edits.append(f"Set BOS_ID to {export.boundary_id}.")
    if not export.is_gpt2:
        edits.append(
            f"Set vocab_size=50257 to {export.vocab_size}, and CE_KERNEL_VOCAB_SIZE in triton_kernels.py to "
            f"{export.padded_size}. Delete the line that calls build_prefix_table, which is GPT-2's."
        )
    if any(total.tokens < total.documents * _MODDED_DOCUMENT_TOKENS for total in export.totals.values()):
        edits.append("Raise max_num_docs, the most documents in a batch: these are shorter than it allows for.")
    return [" ".join(edits)]
