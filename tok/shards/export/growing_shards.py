"""Ids written once: parts take turns to append to runs that end where shards will, and are hashed as they grow."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tok.base.files import remove
from tok.corpus.split.rules import SIDES
from tok.corpus.split_corpus import SplitCorpus
from tok.shards.cutting import MOST_SHARDS
from tok.shards.export.encode_text import EncodedPart
from tok.shards.export.layout import Layout
from tok.shards.runs import LENGTH, EncodedDocuments, Run, file_chunks

WAITING_TOKENS = 1 << 22  # of a part in memory; more wait on disk


@dataclass
class _Waiting:
    """One side of a part whose turn has not come."""

    on_disk: list[Run] = field(default_factory=list)
    in_memory: list[EncodedDocuments] = field(default_factory=list)


@dataclass
class _Written:
    size: int = 0
    hasher: Any = field(default_factory=hashlib.sha256)


class GrowingShards:
    """Only the thread whose part has the turn touches the shards, so there is no lock."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self._folder, self._dtype, self._format = folder, layout.dtype, layout.format
        self._size = layout.format.shard_size(layout.options.shard_tokens)
        self._header = layout.format.header(self._size, layout.dtype)
        self._runs: dict[str, list[Run]] = {side: [] for side in SIDES}
        self._tokens = dict.fromkeys(SIDES, 0)
        self._files: dict[Path, _Written] = defaultdict(_Written)
        self._waiting: dict[tuple[int, str], _Waiting] = {}
        self._turn = 0

    def resume(self, corpus: SplitCorpus) -> list[EncodedPart]:
        """The first parts, as far as the files are still what they wrote. All that follows is cut off."""
        parts: list[EncodedPart] = []
        while (part := EncodedPart.marked_in(self._folder, len(parts))) and (files := self._reread(part)) is not None:
            parts.append(part)
            self._files.update(files)
            for side, runs in part.runs.items():
                stems = {run.stem for run in runs}
                earlier = [run for run in self._runs[side][-1:] if run.stem not in stems]
                self._runs[side][-1:] = [*earlier, *runs]
                self._tokens[side] += part.totals[side].tokens
        for path in set(self._folder.iterdir()) - {EncodedPart.marker(self._folder, part.index) for part in parts}:
            if path in self._files:
                os.truncate(path, self._files[path].size)
            else:
                remove(path)
        self._turn = len(parts)
        return parts

    def _reread(self, part: EncodedPart) -> dict[Path, _Written] | None:
        files = {}
        with suppress(OSError):
            for run in (run for runs in part.runs.values() for run in runs):
                sizes = run.header_bytes + run.tokens * self._dtype.itemsize, run.documents * LENGTH.itemsize
                for path, size in zip(run.paths, sizes, strict=True):
                    earlier = self._files.get(path, _Written())
                    files[path] = file = _Written(size, earlier.hasher.copy())
                    for chunk in file_chunks(path, earlier.size, size):
                        file.hasher.update(chunk)
                    is_placed = path.stat().st_nlink > 1  # it is then a finished export's, and must stay as it is
                    if is_placed or file.hasher.hexdigest() != part.checksums[path.name]:
                        return None
            return files
        return None

    def add(self, part: EncodedPart, side: str, documents: EncodedDocuments) -> None:
        waiting = self._waiting.setdefault((part.index, side), _Waiting())
        waiting.in_memory.append(documents)
        if part.index == self._turn:
            self._write_waiting(part, side)
        elif sum(len(each.ids) for each in waiting.in_memory) > WAITING_TOKENS:
            run = Run(str(self._folder / f"waiting-{part.index}-{side}-{len(waiting.on_disk)}"), self._dtype.str)
            waiting.on_disk.append(run)
            while waiting.in_memory:
                run.append(waiting.in_memory.pop(0))

    def close(self, part: EncodedPart) -> None:
        pass

    def commit(self, part: EncodedPart) -> None:
        for side in SIDES:
            self._write_waiting(part, side)
            part.runs[side] = [replace(run) for run in part.runs[side]]  # as they are now
            paths = (path for run in part.runs[side] for path in run.paths)
            part.checksums |= {path.name: self._files[path].hasher.hexdigest() for path in paths}
        part.mark_in(self._folder)
        self._turn += 1

    def runs(self, side: str, parts: list[EncodedPart]) -> list[Run]:
        for run in self._runs[side]:
            if self._format.header(run.tokens, self._dtype) == self._header:
                run.sha256 = self._files[run.paths[0]].hasher.hexdigest()
        return self._runs[side]

    def _write_waiting(self, part: EncodedPart, side: str) -> None:
        waiting = self._waiting.pop((part.index, side), _Waiting())
        for run in waiting.on_disk:
            for documents in run.chunks():
                self._append(part, side, documents)
            run.delete()
        for documents in waiting.in_memory:
            self._append(part, side, documents)

    def _append(self, part: EncodedPart, side: str, documents: EncodedDocuments) -> None:
        ids, lengths = documents
        while len(ids):
            run, room = self._open_run(side)
            if (self._tokens[side] + len(ids)) // self._size > MOST_SHARDS:  # it is refused once the total is known
                room = len(ids)
            count = np.searchsorted(np.cumsum(lengths), room) + 1 if self._format.whole_documents else 0
            own = lengths[:count].astype(LENGTH)
            tokens = int(own.sum()) if count else min(room, len(ids))
            self._write(run.paths[0], ids[:tokens].data.cast("B"))
            self._write(run.paths[1], own.tobytes())
            run.tokens, run.documents = run.tokens + tokens, run.documents + len(own)
            ids, lengths, self._tokens[side] = ids[tokens:], lengths[count:], self._tokens[side] + tokens
            if run not in part.runs[side][-1:]:
                part.runs[side].append(run)

    def _open_run(self, side: str) -> tuple[Run, int]:
        """The run to append to, and the tokens up to its cut."""
        runs, tokens = self._runs[side], self._tokens[side]
        if not runs or (tokens - runs[-1].tokens) // self._size < tokens // self._size:
            runs.append(Run(str(self._folder / f"{side}-{len(runs)}"), self._dtype.str, 0, 0, len(self._header)))
            self._write(runs[-1].paths[0], self._header)
        return runs[-1], self._size - tokens % self._size

    def _write(self, path: Path, data: bytes | memoryview) -> None:
        if data or path not in self._files:
            with path.open("ab") as file:
                file.write(data)
            self._files[path].size += len(data)
            self._files[path].hasher.update(data)
