"""The end of an export's pipeline: each part's tokens go into runs on disk."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tok.base import limits
from tok.base.files import digest
from tok.pipeline.batch import SPLITS, Batch
from tok.pipeline.checkpoints import Store
from tok.pipeline.executor import Executor
from tok.pipeline.tokens import Tokens
from tok.shards.export.contents import Amount
from tok.shards.runs import Run, file_chunks


@dataclass
class EncodedPart:
    index: int
    runs: dict[str, list[Run]] = field(default_factory=dict)  # that it wrote to, as it left them, by `run_name`
    checksums: dict[str, str] = field(default_factory=dict)  # of those runs' files
    totals: dict[str, Amount] = field(default_factory=lambda: {split: Amount() for split in SPLITS})
    groups: dict[str, dict[str, Amount]] = field(default_factory=dict)  # by group, then by split


def run_name(split: str, group: str | None = None) -> str:
    return split if group is None else f"{split}-{digest(group)}"


def runs_of(parts: list[EncodedPart], split: str, group: str | None = None) -> list[Run]:
    name = run_name(split, group)
    return [run for part in parts for run in part.runs.get(name, [])]


class RunStore(Store[EncodedPart], Protocol):
    def add(self, part: EncodedPart, name: str, tokens: Tokens, /) -> None:
        """Called by the part's worker, in order."""

    def runs(self, split: str, parts: list[EncodedPart]) -> list[Run]:
        """Return all ids of a split, in order."""


class _SplitTokens(NamedTuple):
    """What one batch has of one split."""

    by_run_name: dict[str, Tokens]
    by_group: dict[str, Amount]


@dataclass(frozen=True)
class WriteRuns:
    """The sink. Its batches have been through `separate_splits`."""

    store: RunStore
    keeps_groups_apart: bool  # as a mix needs them

    def summarize(self, batch: Batch) -> dict[str, _SplitTokens]:
        training_rows = int(np.count_nonzero(batch.cuts))
        train, val = batch.take(slice(training_rows)), batch.take(slice(training_rows, None))
        return {"train": self._tokens_of(train, "train"), "val": self._tokens_of(val, "val")}

    def _tokens_of(self, batch: Batch, split: str) -> _SplitTokens:
        documents, tokens = batch.documents, batch.tokens
        columns = [np.ones(len(batch)), documents.sizes, tokens.lengths]
        if tokens.loss_mask is not None:
            columns.append(tokens.count_in_each("loss_mask"))
        sums = [documents.groups.sums(column) for column in columns]
        totals = {group: Amount(*(of_column[group] for of_column in sums)) for group in sums[0]}
        if not self.keeps_groups_apart:
            return _SplitTokens({run_name(split): tokens}, totals)
        tokens = replace(tokens, text_bytes=documents.sizes)
        rows_by_group = documents.groups.rows_by_value()
        return _SplitTokens({run_name(split, name): tokens.take(rows) for name, rows in rows_by_group.items()}, totals)

    def combine(self, part: int, summaries: Iterator[dict[str, _SplitTokens]]) -> EncodedPart:
        encoded = EncodedPart(part)
        for summary in summaries:
            for split, (by_run_name, by_group) in summary.items():
                for name, tokens in by_run_name.items():
                    self.store.add(encoded, name, tokens)
                for group, totals in by_group.items():
                    _add_totals(encoded, split, group, totals)
        return encoded


def _add_totals(part: EncodedPart, split: str, group: str, totals: Amount) -> None:
    part.totals[split] += totals
    if group in part.groups or len(part.groups) <= limits.GROUPS:  # one beyond the limit shows that there are too many
        own = part.groups.setdefault(group, {})
        own[split] = own.get(split, Amount()) + totals


@dataclass(frozen=True)
class PartRuns:
    """Gives each part runs of its own, from which shards are cut afterwards. Any process or machine may write them."""

    folder: Path
    dtype: str

    def resume(self, finished: dict[int, EncodedPart], executor: Executor) -> list[int]:
        if not finished:
            return []
        are_whole = executor.map(_is_whole, finished.values())
        return [index for is_whole, index in zip(are_whole, finished, strict=True) if is_whole]

    def add(self, part: EncodedPart, name: str, tokens: Tokens) -> None:
        if name not in part.runs:
            attempt = os.urandom(4).hex()  # a worker that was given up for dead may still be writing
            part.runs[name] = [Run(str(self.folder / f"{part.index}-{name}-{attempt}"), self.dtype)]
        run = part.runs[name][0]
        run.append(tokens)
        for column, values in run.stored(tokens).items():
            file_name = run.path(column).name
            part.checksums[file_name] = f"{zlib.crc32(values.data, int(part.checksums.get(file_name, '0'), 16)):x}"

    def commit(self, part: EncodedPart) -> None:
        pass

    def runs(self, split: str, parts: list[EncodedPart]) -> list[Run]:
        return runs_of(parts, split)


def _is_whole(part: EncodedPart) -> bool:
    """Whether a part's files are still what was written. A power cut can leave them otherwise."""
    with suppress(OSError):
        paths = [path for runs in part.runs.values() for run in runs if run.documents for path in run.paths]
        return all(_crc32(path) == part.checksums[path.name] for path in paths)
    return False


def _crc32(path: Path) -> str:
    checksum = 0
    for chunk in file_chunks(path, 0, path.stat().st_size):
        checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:x}"
