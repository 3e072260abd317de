"""Megatron's indexed data set: a `.bin` of ids, and an `.idx` with one sequence per document."""

import shlex
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tok.base.errors import TokError
from tok.pipeline.columns import Array
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import Chunk, ExportInfo, Files, Format, ShardSizes, StoredShard

_HEADER = struct.Struct("<9sQBQQ")  # magic, version, dtype code, sequences, documents + 1
_MAGIC = b"MMIDIDX\0\0"
_DTYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2"}
_MOST_PAIRS = 64  # it builds a sample index for each pair at start-up
_LEAST_TOKENS = 1_000_000_000
_EOD_FLAG_SINCE = "Megatron Core 0.18 or later"


class Megatron(Format):
    name = "megatron"
    trainer = "Megatron-LM"
    summary = "A few large .bin and .idx pairs of whole documents, each followed by the separator token."
    separator_after = whole_documents = blends = True
    wide_dtype = "<i4"  # it has no uint32
    eos_advice = f"give {_EOD_FLAG_SINCE} --tokenizer-type NullTokenizer with --null-tokenizer-eod-id {{id}}"

    def shard_size(self, shard_tokens: int | None) -> int:
        return shard_tokens or base.UNCUT

    def cuts(self, tokens: int, shard_tokens: int | None) -> Sequence[int]:
        if shard_tokens:
            return super().cuts(tokens, shard_tokens)
        pairs = min(_MOST_PAIRS, max(1, tokens // _LEAST_TOKENS))
        return [tokens * pair // pairs for pair in range(1, pairs)]

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        stem = f"{export.prefix}_{shard.split}_{shard.index:06d}_text_document"
        return [(f"{stem}.bin", base.id_chunks(shard)), (f"{stem}.idx", index(shard.lengths(), export.dtype))]

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        edits = [
            "These flags replace --data-path and --split. Megatron caches its sample index by path, not content: "
            "after exporting again, delete its cache folder."
        ]
        if _needs_null_tokenizer(export):
            edits.append(
                f"--null-tokenizer-eod-id needs {_EOD_FLAG_SINCE}. With an earlier one, leave it out, and do not use "
                "--eod-mask-loss, --reset-position-ids or --reset-attention-mask, which may look for another id."
            )
        return edits

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = [
            f"--train-data-path {_blend(written['train'])}",
            f"--valid-data-path {_blend(written['val'])}" if written["val"] else "--eval-iters 0",
        ]
        if _needs_null_tokenizer(export):
            lines += [
                "--tokenizer-type NullTokenizer",
                f"--vocab-size {export.vocab_size}",
                f"--null-tokenizer-eod-id {export.boundary_id}",
            ]
        else:
            lines += ["--tokenizer-type HuggingFaceTokenizer", f"--tokenizer-model {shlex.quote(str(export.folder))}"]
        return " \\\n".join(lines)

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        index_path = path.with_suffix(".idx")
        header = np.fromfile(index_path, "u1", _HEADER.size).tobytes() if index_path.is_file() else b""
        if len(header) < _HEADER.size or not header.startswith(_MAGIC):
            return None
        _, _, code, sequences, documents = _HEADER.unpack(header)
        if code not in _DTYPES or index_path.stat().st_size < _HEADER.size + 12 * sequences + 8 * documents:
            raise TokError(f"{index_path} is cut short, or does not index whole numbers.")
        sequence_lengths = np.fromfile(index_path, "<i4", sequences, offset=_HEADER.size)
        sequence_bounds = np.append(0, np.cumsum(sequence_lengths, dtype=np.int64))
        first_sequences = np.fromfile(index_path, "<i8", documents, offset=_HEADER.size + 12 * sequences)
        lengths = np.diff(sequence_bounds[first_sequences.clip(0, sequences)])
        return base.open_ids(self.name, path.with_suffix(".bin"), np.dtype(_DTYPES[code]), lengths=lengths)


def _needs_null_tokenizer(export: ExportInfo) -> bool:
    """Whether Megatron would misread the vocabulary size or the separator's id, which are all that it needs."""
    eos_is_separator = export.tokenizer.config.eos_token and export.tokenizer.eos_id == export.boundary_id
    return not export.has_tokenizer_json or export.has_gaps or not eos_is_separator


def _blend(shards: dict[Path, int]) -> str:
    """Return the value of a data path flag.

    Several prefixes need weights: without them Megatron builds one epoch, and runs out in training or validation.
    """
    prefixes = {shlex.quote(str(path.with_suffix(""))): tokens for path, tokens in shards.items()}
    return " ".join(f"{tokens} {prefix}" if len(shards) > 1 else prefix for prefix, tokens in prefixes.items())


def index(lengths: Array, dtype: np.dtype) -> Iterator[Chunk]:
    """Yield the contents of the `.idx` file for documents of these lengths."""
    code = next(code for code, name in _DTYPES.items() if np.dtype(name) == dtype)
    yield _HEADER.pack(_MAGIC, 1, code, len(lengths), len(lengths) + 1)
    yield lengths.astype("<i4").data
    yield ((np.cumsum(lengths, dtype=np.int64) - lengths) * dtype.itemsize).astype("<i8").data
    yield np.arange(len(lengths) + 1, dtype="<i8").data
