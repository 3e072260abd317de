"""Runs a task over parts, on threads or on a Dask cluster, with the same functions and so the same result."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, Protocol, TypeVar

from tok.base import progress
from tok.base.errors import TokError
from tok.base.parallel import ordered_map, thread_count
from tok.corpus.documents import Batch
from tok.corpus.parts import Dataset, Files, Part, Records

Partial = TypeVar("Partial")
Result = TypeVar("Result", covariant=True)

WHOLE_PART = 5_000_000  # as `batch_bytes`, for tasks whose results are costly to combine
_CONNECT_SECONDS = 15


class Task(Protocol[Partial, Result]):
    batch_bytes: ClassVar[int]

    def work(self, batch: Batch) -> Partial:
        """Called on any thread."""

    def combine(self, part: Part, partials: Iterator[Partial]) -> Result:
        """Called once a part, with its batches' results in order."""


@dataclass(frozen=True)
class Workers:
    threads: int | None = None
    cluster: str | None = None

    def run(self, task: Task[Any, Result], parts: list[Part], phase: str) -> Iterator[Result]:
        """One result a part, in order."""
        meter = _Meter(phase, sum(part.size for part in parts))
        if self.cluster:
            results = _on_cluster(task, parts, self.cluster)
        else:
            results = _on_threads(task, parts, thread_count(self.threads), meter)
        for result, part in zip(results, parts, strict=True):
            meter.finish(part.size)
            yield result


class _Meter:
    """Finished parts, or within a large one, the bytes read."""

    def __init__(self, phase: str, total: int) -> None:
        self._phase, self._total = phase, total
        self._finished = self._read = 0
        self.finish(0)

    def read(self, size: int) -> None:
        self._read += size
        self.finish(0)

    def finish(self, size: int) -> None:
        self._finished += size
        done = max(self._finished, self._read)
        progress.report(self._phase, min(done, self._total or done), self._total or None)


def _on_threads(task: Task[Any, Result], parts: list[Part], threads: int, meter: _Meter) -> Iterator[Result]:
    # Parsing holds the GIL, so one thread reads. Sharing out batches, not parts, keeps all busy on one huge file.
    batches = (batch for part in parts for batch in part.batches(task.batch_bytes, meter.read))
    partials = ordered_map(lambda batch: (batch.part, task.work(batch)), batches, threads)
    for (_, of_part), part in zip(groupby(partials, key=lambda partial: partial[0]), parts, strict=True):
        yield task.combine(part, (partial for _, partial in of_part))


def _run_part(task: Task[Any, Result], part: Part) -> Result:
    return task.combine(part, map(task.work, part.batches(task.batch_bytes)))


def _on_cluster(task: Task[Any, Result], parts: list[Part], address: str) -> Iterator[Result]:
    try:
        import distributed
    except ImportError:
        raise TokError("--cluster needs the extra `cluster`: run `pip install 'dask[distributed]'`.") from None
    for source in (part.source for part in parts):
        if isinstance(source, Records | Dataset) or (
            isinstance(source, Files) and any(f.is_stream for f in source.files)
        ):
            raise TokError("--cluster needs files that every worker can open, not a stream.")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TokError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=4 * _CONNECT_SECONDS)
        except TimeoutError:
            raise TokError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None
        # Submitted and not scattered: the scheduler can then make it again if the worker that holds it dies.
        shared = client.submit(_unwrap, _Opaque(task), pure=False)
        ahead = 4 * sum(client.nthreads().values())
        pending: deque[Any] = deque()
        try:
            for part in parts:
                pending.append(client.submit(_run_part, shared, part, pure=False))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise TokError(f"The cluster failed: {error}") from error


class _Opaque:
    """Dask takes dataclasses and containers apart to look for futures, which is slow for a vocabulary."""

    def __init__(self, value: object) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> object:
    return wrapped.value
