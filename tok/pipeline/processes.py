"""Runs a function over items on processes of this machine.

loky starts them without running the user's script again, so a notebook or a script with no `__main__` guard works.
"""

import gc
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from tok.base.errors import TokError
from tok.base.messages import opt

Item = TypeVar("Item")
Result = TypeVar("Result")

_ATTEMPTS = 3  # with a new pool each, while no item gets finished
_ITEMS_PER_PROCESS = 2  # begun and not yet handed over
_SECONDS_BETWEEN_CHECKS = 0.1  # of whether the parent is alive
# This makes glibc give large arrays back at once, which saves a worker a tenth of its memory, and costs page faults.
_RETURN_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "262144"}

_work: Callable[[Any], Any]  # in a worker, the function that it was started with


def process_map(
    work: Callable[[Item], Result], items: Iterable[Item], processes: int, returns_memory: bool = False
) -> Generator[Result]:
    """Yield one result for each item, in order. If a worker dies, the unfinished items are done again."""
    import loky
    from loky.backend.reduction import dumps

    arguments = bytes(dumps(work)), os.getpid()
    environment = _RETURN_MEMORY if returns_memory else None
    unread, unfinished, failures = iter(items), deque[Item](), 0
    while failures < _ATTEMPTS:
        pool = loky.ProcessPoolExecutor(processes, initializer=_start_worker, initargs=arguments, env=environment)
        futures: deque[Future[Result]] = deque()
        try:
            while True:
                unfinished.extend(islice(unread, _ITEMS_PER_PROCESS * processes - len(unfinished)))
                if not unfinished:
                    return
                for item in list(unfinished)[len(futures) :]:
                    futures.append(pool.submit(_do, item))
                yield futures.popleft().result()
                unfinished.popleft()
                failures = 0
        except BrokenExecutor:
            failures += 1
        finally:
            pool.shutdown(kill_workers=True)
    raise TokError(f"A worker process died {_ATTEMPTS} times, perhaps for lack of memory. Lower {opt('threads')}.")


def _start_worker(pickled_work: bytes, parent: int) -> None:
    global _work
    gc.set_threshold(100_000)  # By default, loading the work would spend a fifth of its time looking for cycles.
    _work = pickle.loads(pickled_work)
    gc.freeze()  # The modules and vocabularies stay, so collections need not walk them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends its workers
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, so each of them watches it."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:  # It may not be reaped while a worker holds its output open.
            time.sleep(_SECONDS_BETWEEN_CHECKS)
    os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
