"""Resuming. Each finished part is recorded in a folder that is named after everything that decides its content."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest, parse_json, remove, restored, storable, to_json, to_record, write_file
from tok.pipeline.executor import Executor, Readable
from tok.pipeline.stages import PartResult

Value = TypeVar("Value")

_PREFIX = "parts-"
_VERSION = 5


class Store(Protocol[Value]):
    """The side of a sink that knows its files, and so can tell whether an earlier attempt left them whole."""

    def resume(self, finished: dict[int, Value], executor: Executor) -> list[int]:
        """Given the parts that are recorded as finished, return those that need not be done again."""

    def commit(self, value: Value, /) -> None:
        """Called in the order of the parts, where the command was given, just before a part is recorded."""


def remove_checkpoints(work: Path) -> None:
    for folder in work.glob(f"{_PREFIX}*"):
        remove(folder)


@dataclass(frozen=True)
class Checkpoints(Generic[Value]):
    folder: Path
    record_type: type[PartResult[Value]]

    @staticmethod
    def open(work: Path, fingerprint: str | None, record_type: type[PartResult[Value]]) -> "Checkpoints[Value]":
        """Keep what an earlier attempt left in `work` if it had this fingerprint. A stream has none."""
        folder = work / f"{_PREFIX}{digest(_VERSION, fingerprint, str(work))}"
        for earlier in work.glob(f"{_PREFIX}*"):
            if earlier != folder or fingerprint is None:
                progress.note("An unfinished export was of other inputs, or of a stream, so this one starts afresh.")
                remove(earlier)
        checkpoints = Checkpoints(folder, record_type)
        checkpoints.data_folder.mkdir(parents=True, exist_ok=True)
        return checkpoints

    @property
    def data_folder(self) -> Path:
        """Where the store keeps its own files."""
        return self.folder / "data"

    def resume(
        self, parts: Sequence[Readable], store: Store[Value], executor: Executor
    ) -> dict[int, PartResult[Value]]:
        """Return the results of the parts that an earlier attempt finished, by index."""
        recorded = {part.index: result for part in parts if (result := self._load(part.index))}
        whole = store.resume({index: result.value for index, result in recorded.items()}, executor)
        for index in recorded.keys() - whole:
            self._path(index).unlink()
        if whole:
            progress.note(f"Resuming: {len(whole):,} of {len(parts):,} parts are already encoded.")
        return {index: recorded[index] for index in whole}

    def record(self, results: Generator[PartResult[Value]], store: Store[Value]) -> dict[int, PartResult[Value]]:
        """Commit and record each result as it arrives, and return them all by index."""
        recorded = {}
        with closing(results):  # no worker may outlast the lock on the folder
            for result in results:
                store.commit(result.value)
                write_file(self._path(result.index), to_json(storable(result)))
                recorded[result.index] = result
        return recorded

    def _load(self, index: int) -> PartResult[Value] | None:
        path = self._path(index)
        with suppress(OSError, TokError):  # it can always be done again
            return to_record(self.record_type, restored(parse_json(path.read_bytes(), path)), path)
        return None

    def _path(self, index: int) -> Path:
        return self.folder / f"{index}.json"
