"""Bare ids in numbered files."""

from tok.shards.cutting import Shard
from tok.shards.formats.base import ExportInfo, Files, Format, ShardSizes, id_chunks, numbered_name


class Raw(Format):
    name = "raw"
    trainer = "My own loader"
    summary = "Bare little-endian ids in numbered .bin files, with the separator token before each document."

    def files(self, shard: Shard, export: ExportInfo) -> Files:
        return [(numbered_name(shard, export, "bin"), id_chunks(shard))]

    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        return (
            "import numpy, pathlib\n"
            f"paths = sorted(pathlib.Path({str(export.shards)!r}).glob({export.prefix + '_train_*.bin'!r}))\n"
            f"shards = [numpy.memmap(path, {export.dtype.str!r}, 'r') for path in paths]\n"
            f"vocab_size, boundary_id = {export.vocab_size}, {export.boundary_id}"
        )
