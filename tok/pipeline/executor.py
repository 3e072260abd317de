"""Runs a pipeline over the parts of a corpus: on threads, on processes or on a Dask cluster, with the same result."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from tok.base import progress
from tok.base.errors import TokError
from tok.base.memory import usable_memory
from tok.base.messages import opt
from tok.base.paths import permit_remote
from tok.base.threads import WorkerPool, ordered_map, thread_count
from tok.options.workers import WorkerOptions
from tok.pipeline.batch import Batch
from tok.pipeline.dask_cluster import cluster_map
from tok.pipeline.processes import process_map
from tok.pipeline.stages import PartResult, Pipeline, holds_gil

Item = TypeVar("Item")
Value = TypeVar("Value")
OnRead = Callable[[int], None]

LEAST_BYTES_FOR_PROCESSES = 4_000_000  # Python has worked through less before they have started
# Encoding holds the GIL for about a twelfth of its time, so more threads than this would only wait for each other.
MOST_USEFUL_THREADS = 12
LEAST_BYTES_TO_OUTGROW_THREADS = 2_000_000_000  # Threads have encoded less before processes start and catch up.
_MEMORY_PER_PROCESS = 1_000_000_000  # three times what one usually takes


class Readable(Protocol):
    """What an executor needs of a part of a corpus."""

    @property
    def index(self) -> int: ...

    @property
    def size(self) -> int:
        """Its stored bytes, or 0 where they are unknown."""

    @property
    def is_portable(self) -> bool:
        """Whether another process or machine can read it."""

    def batches(self, batch_bytes: int, on_read: OnRead, *, compiled: bool) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Executor:
    options: WorkerOptions = field(default_factory=WorkerOptions)
    uses_processes: bool = False
    returns_memory: bool = False  # Page faults cost little beside Python for each document.

    @staticmethod
    def for_job(options: WorkerOptions, steps: Sequence[object], parts: Sequence[Readable]) -> "Executor":
        """Choose processes where threads would only wait for each other, and the job is long enough to repay them.

        `steps` are the job's stages and its sink. They may say that they hold the GIL, or that they encode.
        """
        size, workers = sum(part.size for part in parts), thread_count(options.threads)
        if options.cluster or workers == 1:
            return Executor(options)
        if holds_gil(steps):
            return Executor(options, uses_processes=size >= LEAST_BYTES_FOR_PROCESSES, returns_memory=True)
        encodes = any(getattr(step, "encodes", False) for step in steps)
        return Executor(options, uses_processes=encodes and _outgrows_threads(size, workers))

    @property
    def workers(self) -> int:
        """The number of threads or processes on this machine."""
        return thread_count(self.options.threads)

    @property
    def shares_memory(self) -> bool:
        return not (self.uses_processes or self.options.cluster)

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> Generator[Value]:
        """Yield one result for each item, in order."""
        if self.options.cluster:
            permit_remote(self.options.cluster)
            return _with_messages(cluster_map(partial(_recording, work), items, self.options.cluster))
        if self.uses_processes:
            return _with_messages(process_map(partial(_recording, work), items, self.workers, self.returns_memory))
        return ordered_map(work, items, self.workers)

    def run(
        self,
        pipeline: Pipeline[Value],
        parts: Sequence[Readable],
        phase: str,
        *,
        compiled: bool = True,
        most_parts: int = sys.maxsize,
    ) -> Generator[PartResult[Value]]:
        """Yield one result for each part, in order.

        `compiled` says whether readers may load their kernels. Threads hold at most `most_parts` results at a time.
        """
        meter = _Meter(phase, sum(part.size for part in parts))
        run_part = partial(_run_part, pipeline, compiled)
        are_portable = all(part.is_portable for part in parts)
        if self.options.cluster and not are_portable:
            raise TokError(f"{opt('cluster')} needs files that every worker can open, not a stream.")
        if not self.options.cluster and (len(parts) == 1 or not are_portable):
            # The reading stays here, since a Python iterable may belong to this thread. The workers get its batches.
            results = (run_part(self.map, meter.read, part) for part in parts)
        elif self.shares_memory:
            pool = WorkerPool(self.workers, most_parts)
            results = pool.map(partial(run_part, pool.share, meter.read), parts)
        else:
            results = self.map(partial(run_part, map, _ignore), parts)
        with closing(results):
            for result, part in zip(results, parts, strict=True):
                meter.finish(part.size)
                yield result


def _outgrows_threads(size: int, workers: int) -> bool:
    """Whether a corpus and the machine are both so large that encoding is faster on processes."""
    if size < LEAST_BYTES_TO_OUTGROW_THREADS:
        return False
    import loky

    cores = loky.cpu_count()  # which heeds a container's quota
    return min(workers, cores) > MOST_USEFUL_THREADS and workers * _MEMORY_PER_PROCESS <= usable_memory()


def _run_part(
    pipeline: Pipeline[Value],
    compiled: bool,
    map_batches: Callable[..., Iterator[Any]],
    on_read: OnRead,
    part: Readable,
) -> PartResult[Value]:
    batches = part.batches(pipeline.batch_bytes, on_read, compiled=compiled)
    return pipeline.finish_part(part.index, map_batches(pipeline.run_batch, batches))


def _ignore(size: int) -> None:
    pass


class _Meter:
    """Reports progress by the parts that are finished or, within a large one, by the bytes that were read."""

    def __init__(self, phase: str, total: int) -> None:
        self._phase, self._total = phase, total
        self._finished = self._read = 0
        self._lock = threading.Lock()
        self.finish(0)

    def read(self, size: int) -> None:
        with self._lock:
            self._read += size
            self._report()

    def finish(self, size: int) -> None:
        with self._lock:
            self._finished += size
            self._report()

    def _report(self) -> None:
        done = max(self._finished, self._read)
        if self._total:
            progress.report(self._phase, min(done, self._total), self._total)
        else:
            progress.report(self._phase, done)


class _Messages(progress.Listener):
    """Keeps the notes and warnings of a worker in another process, where the user would not see them."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)

    def warn(self, message: str) -> None:
        self.warnings.append(message)


def _recording(work: Callable[[Item], Value], item: Item) -> tuple[Value, _Messages]:
    with progress.listening(messages := _Messages()):
        return work(item), messages


def _with_messages(results: Generator[tuple[Value, _Messages]]) -> Generator[Value]:
    with closing(results):
        for value, messages in results:
            for note in messages.notes:
                progress.note(note)
            progress.warn(*messages.warnings)
            yield value
