"""Runs a function over items on a Dask cluster."""

import operator
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import suppress
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, TypeVar

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.version import __version__

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 15
_LOOK_AGAIN_SECONDS = 1


def cluster_map(work: Callable[[Item], Result], items: Iterable[Item], address: str) -> Generator[Result]:
    """Yield one result for each item, in order."""
    try:
        import distributed
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise TokError(f"{opt('cluster')} needs the extra `cluster`: run `pip install 'dask[distributed]'`.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TokError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        for future in _finished_futures(client, work, items, address):
            try:
                yield future.result()  # An OSError from here is the worker's own, such as a full disk.
            except (distributed.KilledWorker, distributed.client.FutureCancelledError, CommClosedError) as error:
                raise TokError(f"The cluster at {address} failed: {error}") from error


def _finished_futures(client: Any, work: Callable[[Item], Any], items: Iterable[Item], address: str) -> Iterator[Any]:
    """Keep the workers busy, and yield each item's future once it is done, in order."""
    from distributed.client import ClosedClientError, FutureCancelledError

    waiting, pending = deque(items), deque[Any]()
    try:
        _wait_for_a_worker(client, address)
        threads = _checked_workers(client, known=())
        shared = _share(client, work, address)
        while waiting or pending:
            ahead = 4 * max(1, sum(threads.values()))
            while waiting and len(pending) < ahead:
                pending.append(client.submit(operator.call, shared, waiting.popleft(), pure=False))
            with suppress(TimeoutError):
                pending[0].exception(timeout=_LOOK_AGAIN_SECONDS)
            is_done = pending[0].done()
            threads = _checked_workers(client, known=threads)  # The result may be from one that has just joined.
            if is_done:
                yield pending.popleft()
    except FutureCancelledError as error:
        raise TokError(f"The cluster at {address} failed: {error}") from error
    except (OSError, ClosedClientError) as error:
        raise TokError(f"The Dask scheduler at {address} stopped answering. Start it, and run this again.") from error


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=4 * _CONNECT_SECONDS)
    except TimeoutError:
        raise TokError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None


def _share(client: Any, work: Callable[[Item], Any], address: str) -> Any:
    """Send the function to the cluster once, and return its future."""
    # Submitted and not scattered: the scheduler can then make it again if the worker that holds it dies.
    # Wrapped, since Dask takes dataclasses and containers apart to look for futures: slow for a vocabulary.
    shared = client.submit(operator.attrgetter("work"), SimpleNamespace(work=work), pure=False)
    if error := shared.exception():
        raise TokError(
            f"The cluster at {address} cannot load the job. Install the same version of Tok for its scheduler "
            f"and every worker. Dask says: {error.__cause__ or error}"
        ) from error
    return shared


def _checked_workers(client: Any, known: Collection[str]) -> dict[str, int]:
    """Return each worker's number of threads, after checking the version of those that are new."""
    threads = client.nthreads()
    if new := threads.keys() - known:
        _check_versions(client, new)
    return threads


def _check_versions(client: Any, workers: Collection[str]) -> None:
    """Ask workers for their version, with a function that needs none of Tok's own code."""
    answers = client.run(resolve_name, "tok:__version__", workers=list(workers), on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, ImportError | AttributeError):
            installed = "no Tok that it can import"
        elif isinstance(answer, str) and answer != __version__:  # Any other error is of a worker that has just left.
            installed = f"Tok {answer}"
        else:
            continue
        raise TokError(
            f"The Dask worker {worker} has {installed}, and this machine has {__version__}. "
            "Install the same version of Tok for every worker, and restart them."
        )
