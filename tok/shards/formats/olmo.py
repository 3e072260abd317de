"""OLMo: bare ids in files that are called `.npy` and have no header, with document spans in `.csv.gz`."""

import gzip
from pathlib import Path

import numpy as np

from tok.base.paths import permitted
from tok.shards.cutting import Shard
from tok.shards.formats import base
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes, StoredShard

MASK_ENDING = "_label_mask.npy"


def mask_of(shard: str) -> str:
    return shard.removesuffix(".npy") + MASK_ENDING


def mask_lines(written: ShardSizes, sequence_length: int | None) -> str:
    masks = [mask_of(str(path)) for path in written["train"]]
    return f"label_mask_paths={masks!r},\nsequence_length={sequence_length},"


def document_ends(shard: Path) -> np.ndarray:
    with gzip.open(shard.with_suffix(".csv.gz"), "rt") as rows:
        return np.array([int(row.split(",")[1]) for row in rows], np.int64)


class Olmo(Format):
    name = "olmo"
    trainer = "OLMo or OLMo-core"
    summary = "Headerless .npy files of whole documents, each followed by the separator token, with spans in .csv.gz."
    separator_after = whole_documents = packs = pads = True

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        stem = f"{export.prefix}_{shard.split}_{shard.index:05d}"
        ends = np.cumsum(shard.lengths()).tolist()
        spans = "".join(f"{start},{end}\n" for start, end in zip([0, *ends], ends, strict=False))
        yield f"{stem}.npy", base.id_chunks(shard)
        yield f"{stem}.csv.gz", [gzip.compress(spans.encode(), 6, mtime=0)]
        if "loss_mask" in shard.runs[0].columns:
            yield stem + MASK_ENDING, (chunk.data for chunk in shard.column("loss_mask"))

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        return ["These are arguments of OLMo-core's NumpyFSLDatasetConfig."]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        lines = (
            f"paths={[str(path) for path in written['train']]!r},\n"
            f"dtype=NumpyDatasetDType.{export.dtype.name},\n"
            f"tokenizer=TokenizerConfig(vocab_size={export.vocab_size}, eos_token_id={export.boundary_id}, "
            f"pad_token_id={export.boundary_id}),"
        )
        return f"{lines}\n{mask_lines(written, export.options.seq_len)}" if export.options.pack else lines

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        if path.suffix != ".npy" or not path.with_suffix(".csv.gz").is_file():
            return None
        ends = document_ends(path)
        width = path.stat().st_size // max(1, ends[-1]) if len(ends) else 2
        stored = base.open_ids(self.name, path, dtype or np.dtype(f"<u{width}"), lengths=np.diff(ends, prepend=0))
        if not (mask := Path(mask_of(str(path)))).is_file():
            return stored
        stored_mask = base.open_ids(self.name, permitted(mask), np.dtype(bool), lengths=stored.lengths)
        return stored._replace(loss_mask=stored_mask.ids)
