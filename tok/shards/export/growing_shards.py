"""Writing ids only once: parts take turns to append to the files that become the shards, hashing as they go."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tok.base.files import remove
from tok.pipeline.batch import SPLITS
from tok.pipeline.executor import Executor
from tok.pipeline.tokens import Tokens
from tok.shards.cutting import MOST_SHARDS
from tok.shards.export.layout import Layout
from tok.shards.export.run_store import EncodedPart
from tok.shards.runs import LENGTH, Run, file_chunks

WAITING_TOKENS = 1 << 22  # the most that a part keeps in memory until its turn; more wait on disk


@dataclass
class _Waiting:
    """One split of a part whose turn has not come."""

    on_disk: list[Run] = field(default_factory=list)
    in_memory: list[Tokens] = field(default_factory=list)


@dataclass
class _Written:
    """The size and the running hash of a file."""

    size: int = 0
    hasher: Any = field(default_factory=hashlib.sha256)


class GrowingShards:
    """A store of runs that end where shards will. It needs no lock, since only the part whose turn it is writes."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self._folder, self._dtype, self._format = folder, layout.dtype, layout.format
        self._size = layout.format.shard_size(layout.options.shard_tokens)
        self._header = layout.format.header(self._size, layout.dtype)
        self._runs: dict[str, list[Run]] = {split: [] for split in SPLITS}
        self._tokens = dict.fromkeys(SPLITS, 0)
        self._files: dict[Path, _Written] = defaultdict(_Written)
        self._waiting: dict[tuple[int, str], _Waiting] = {}
        self._turn = 0

    def resume(self, finished: dict[int, EncodedPart], executor: Executor) -> list[int]:
        """Keep the first parts, as far as the files are still what those wrote. All that follows is cut off."""
        while (part := finished.get(self._turn)) and (files := self._reread(part)) is not None:
            self._files.update(files)
            for split, runs in part.runs.items():
                stems = {run.stem for run in runs}
                earlier = [run for run in self._runs[split][-1:] if run.stem not in stems]
                self._runs[split][-1:] = [*earlier, *runs]
                self._tokens[split] += part.totals[split].tokens
            self._turn += 1
        for path in list(self._folder.iterdir()):
            if path in self._files:
                os.truncate(path, self._files[path].size)
            else:
                remove(path)
        return list(range(self._turn))

    def _reread(self, part: EncodedPart) -> dict[Path, _Written] | None:
        """Hash the bytes that a part added to its files. Return None if they cannot be used again."""
        files = {}
        with suppress(OSError):
            for run in (run for runs in part.runs.values() for run in runs):
                sizes = run.header_bytes + run.tokens * self._dtype.itemsize, run.documents * LENGTH.itemsize
                for path, size in zip(run.paths, sizes, strict=True):
                    earlier = self._files.get(path, _Written())
                    files[path] = file = _Written(size, earlier.hasher.copy())
                    for chunk in file_chunks(path, earlier.size, size):
                        file.hasher.update(chunk)
                    is_linked = path.stat().st_nlink > 1  # it is then a finished export's, and must stay as it is
                    if is_linked or file.hasher.hexdigest() != part.checksums[path.name]:
                        return None
            return files
        return None

    def add(self, part: EncodedPart, split: str, documents: Tokens) -> None:
        waiting = self._waiting.setdefault((part.index, split), _Waiting())
        waiting.in_memory.append(documents)
        if part.index == self._turn:
            self._write_waiting(part, split)
        elif sum(len(each.ids) for each in waiting.in_memory) > WAITING_TOKENS:
            run = Run(str(self._folder / f"waiting-{part.index}-{split}-{len(waiting.on_disk)}"), self._dtype.str)
            waiting.on_disk.append(run)
            while waiting.in_memory:
                run.append(waiting.in_memory.pop(0))

    def commit(self, part: EncodedPart) -> None:
        for split in SPLITS:
            self._write_waiting(part, split)
            part.runs[split] = [replace(run) for run in part.runs.get(split, [])]  # as they are now
            paths = (path for run in part.runs[split] for path in run.paths)
            part.checksums |= {path.name: self._files[path].hasher.hexdigest() for path in paths}
        self._turn += 1

    def runs(self, split: str, parts: list[EncodedPart]) -> list[Run]:
        for run in self._runs[split]:
            if self._format.header(run.tokens, self._dtype) == self._header:
                run.sha256 = self._files[run.path("ids")].hasher.hexdigest()
        return self._runs[split]

    def _write_waiting(self, part: EncodedPart, split: str) -> None:
        waiting = self._waiting.pop((part.index, split), _Waiting())
        for run in waiting.on_disk:
            for documents in run.chunks():
                self._append(part, split, documents)
            run.delete()
        for documents in waiting.in_memory:
            self._append(part, split, documents)

    def _append(self, part: EncodedPart, split: str, documents: Tokens) -> None:
        ids, lengths = documents.ids, documents.lengths
        while len(ids):
            run, room = self._open_run(split)
            if (self._tokens[split] + len(ids)) // self._size > MOST_SHARDS:  # it is refused once the total is known
                room = len(ids)
            if self._format.whole_documents:
                count = int(np.searchsorted(np.cumsum(lengths), room)) + 1
                written_lengths = lengths[:count].astype(LENGTH)
                tokens = int(written_lengths.sum())
            else:
                written_lengths = np.zeros(0, LENGTH)
                tokens = min(room, len(ids))
            self._write(run.path("ids"), ids[:tokens].data.cast("B"))
            self._write(run.path("lengths"), written_lengths.tobytes())
            run.tokens += tokens
            run.documents += len(written_lengths)
            self._tokens[split] += tokens
            ids, lengths = ids[tokens:], lengths[len(written_lengths) :]
            if run not in part.runs.setdefault(split, [])[-1:]:
                part.runs[split].append(run)

    def _open_run(self, split: str) -> tuple[Run, int]:
        """Return the run to append to, and how many tokens remain until the next cut."""
        runs, tokens = self._runs[split], self._tokens[split]
        if not runs or (tokens - runs[-1].tokens) // self._size < tokens // self._size:
            stem = self._folder / f"{split}-{len(runs)}"
            runs.append(Run(str(stem), self._dtype.str, header_bytes=len(self._header)))
            self._write(runs[-1].path("ids"), self._header)
        return runs[-1], self._size - tokens % self._size

    def _write(self, path: Path, data: bytes | memoryview) -> None:
        if data or path not in self._files:
            with path.open("ab") as file:
                file.write(data)
            self._files[path].size += len(data)
            self._files[path].hasher.update(data)
