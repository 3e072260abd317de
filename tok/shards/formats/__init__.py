"""The shard formats, by name."""

from tok.shards.formats import arrow, datatrove, llmc, megatron, nanogpt, npy, olmo, parquet, raw
from tok.shards.formats.base import Chunk, ExportInfo, Format, StoredShard

__all__ = ["FORMATS", "Chunk", "ExportInfo", "Format", "StoredShard"]

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        raw.Raw(),
        nanogpt.NanoGpt(),
        llmc.LlmC(),
        megatron.Megatron(),
        datatrove.Datatrove(),
        npy.Npy(),
        olmo.Olmo(),
        parquet.Parquet(),
        arrow.Arrow(),
    )
}
