"""An ordered parallel map with bounded memory."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS_PER_CORE = 4  # enough to hide a slow disk or network; each one more holds a part in memory
_SPARE_ITEMS = 4  # so that a thread finds work while the caller waits for a slower one


def thread_count(threads: int | None) -> int:
    """Return the number asked for, up to a few per core. The default is the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(threads or cores, _MOST_THREADS_PER_CORE * cores)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Generator[Result]:
    """Work like `map`, on threads, and read only as far ahead as keeps them busy."""
    return WorkerPool(threads).map(work, items)


class WorkerPool:
    """Threads for one `map`. Those that it leaves idle help the others, so that a few large items keep all busy."""

    def __init__(self, threads: int, most_items: int = sys.maxsize) -> None:
        self._most_items = min(most_items, threads + _SPARE_ITEMS + 1)  # begun, and not yet handed over
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self._unfinished: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._has_ended = False

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
        """Yield the result for each item, in order, and then shut the pool down."""
        if self._threads == 1:
            yield from map(work, items)
            return
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                with self._lock:
                    future = self._pool.submit(copy_context().run, work, item)
                    pending.append(future)
                    self._unfinished.add(future)
                future.add_done_callback(self._unfinished.discard)
                if len(pending) >= self._most_items:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            self._has_ended = True
            self._pool.shutdown(cancel_futures=True)

    def share(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map over the pieces of one item from within its work. Idle threads take some, and the caller the rest."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            if self._has_ended:
                raise CancelledError
            with self._lock:  # or new items might take every thread first, and all wait for help
                room = self._room_per_item()
                is_shared = sum(not future.done() for future in pending) < room
                if is_shared:
                    pending.append(self._pool.submit(copy_context().run, work, item))
            if not is_shared:
                finished: Future[Result] = Future()
                finished.set_result(work(item))
                pending.append(finished)
            while pending and (pending[0].done() or len(pending) > room + _SPARE_ITEMS):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _room_per_item(self) -> int:
        """Return how many pieces each running item may hand out: two for each thread of its share of the idle ones."""
        busy = max(1, len(self._unfinished))
        idle = max(0, self._threads - busy)
        return 2 * math.ceil(idle / busy)
