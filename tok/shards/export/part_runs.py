"""Each part's ids in runs of their own, for exports that cut their shards afterwards. Any machine may write them."""

import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tok.corpus.split_corpus import SplitCorpus
from tok.shards.export.encode_text import EncodedPart
from tok.shards.runs import EncodedDocuments, Run, file_chunks


@dataclass
class PartRuns:
    folder: Path
    dtype: str

    def resume(self, corpus: SplitCorpus) -> list[EncodedPart]:
        marked = [part for each in corpus.plan.parts if (part := EncodedPart.marked_in(self.folder, each.index))]
        is_whole = corpus.map(_is_whole, marked) if marked else []
        return [part for whole, part in zip(is_whole, marked, strict=True) if whole]

    def add(self, part: EncodedPart, side: str, documents: EncodedDocuments) -> None:
        if not (runs := part.runs[side]):
            attempt = os.urandom(4).hex()  # a worker that was given up for dead may still be writing
            runs.append(Run(str(self.folder / f"{part.index}-{side}-{attempt}"), self.dtype))
        runs[0].append(documents)
        for path, array in zip(runs[0].paths, documents, strict=True):
            part.checksums[path.name] = f"{zlib.crc32(array.data, int(part.checksums.get(path.name, '0'), 16)):x}"

    def close(self, part: EncodedPart) -> None:
        part.mark_in(self.folder)

    def commit(self, part: EncodedPart) -> None:
        pass

    def runs(self, side: str, parts: list[EncodedPart]) -> list[Run]:
        return [run for part in parts for run in part.runs[side]]


def _is_whole(part: EncodedPart) -> bool:
    """Whether its files are still what was written. A power cut can leave them otherwise."""
    with suppress(OSError):
        paths = [path for runs in part.runs.values() for run in runs if run.documents for path in run.paths]
        return all(_crc32(path) == part.checksums[path.name] for path in paths)
    return False


def _crc32(path: Path) -> str:
    checksum = 0
    for chunk in file_chunks(path, 0, path.stat().st_size):
        checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:x}"
