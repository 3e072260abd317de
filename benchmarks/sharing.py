"""How much of a job's CPU time cannot run in parallel: under the GIL, or in steps that go in order.

Each tick of the process's CPU clock interrupts the thread that is running, and a handler in machine code notes whether
that holds the GIL. So waiting for a core counts for nothing, and few cores can stand in for many.
"""

import ctypes
import gc
import json
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import tok
from benchmarks.corpora import in_short_documents
from benchmarks.timing import CORPUS, HOME, WORK, process
from tok.base import progress

WORKERS = 8
_CORES = 64
_SHARD_TOKENS = 8_000_000  # Each worker then has a shard to write, as in a corpus that is large enough for processes.


class Times(NamedTuple):
    """The CPU seconds of one process, from the start of its encoding on."""

    total: float
    gil: float
    in_order: float  # on the main thread, or on a worker while it is its turn to write

    @property
    def serial(self) -> float:
        """The two overlap each other and all other work, so the larger one sets the limit."""
        return max(self.gil, self.in_order)


def sharing(rounds: int) -> None:
    for documents, corpus in {"long": CORPUS, "short": in_short_documents()}.items():
        for verb in ("export", "compare"):
            measured = process(sys.executable, "-m", "benchmarks.sharing", verb, corpus, rounds)()
            threads, parent = (Times(*times) for times in json.loads(measured.output))
            # Processes do the same work as threads, but for their start, which a large job does not notice.
            for workers, times in {"threads": threads, "processes": parent}.items():
                shares = f"GIL {times.gil / threads.total:.1%}, in order {times.in_order / threads.total:.1%}"
                cores = min(_CORES, threads.total / times.serial)
                rate = cores * corpus.stat().st_size / threads.total
                projection = f"projected to {_CORES} cores: at best {cores:.0f} cores' worth, {rate / 1e9:.1f} GB/s"
                job = f"{verb} {documents} documents on {WORKERS} {workers}, start-up aside"
                print(f"| {job} | {shares} of {threads.total:.3g} s | {projection} | |", flush=True)


def _counting_ticks() -> Any:
    """From now on, count the ticks of ITIMER_PROF: without the GIL, and with it."""
    import numba

    ticks, libc = np.zeros(2, np.int64), ctypes.CDLL(None)
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    pointer_to = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.c_long)(("labs", libc))  # Numba has no cast
    address = ticks.ctypes.data

    def on_tick(_: int) -> None:
        pointer_to(address)[holds_gil()] += 1

    handler = numba.cfunc("void(int32)")(on_tick)
    libc.signal(signal.SIGPROF, ctypes.c_void_p(handler.address))
    return ticks, handler


class _Stopwatch(progress.Listener):
    """Starts when a job begins to encode, or with `skips_start` when its first part is done."""

    def __init__(self) -> None:
        self._ticks, self._handler = _counting_ticks()
        self._starts: tuple[float, float] | None = None
        self._in_turn = 0.0
        self.skips_start = False

    def report(self, phase: str, done: float, total: float | None) -> None:
        if phase == "Encoding" and not self._starts and (done or not self.skips_start):
            self._starts = time.process_time(), time.thread_time()
            signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)

    def in_order(self, step: Callable[..., None]) -> Callable[..., None]:
        """Wrap a step that only one worker may take at a time."""

        def timed(*arguments: Any) -> None:
            start = time.thread_time()
            step(*arguments)
            if threading.current_thread() is not threading.main_thread():
                self._in_turn += time.thread_time() - start

        return timed

    def time(self, job: Callable[[], object]) -> Times:
        for folder in (HOME, WORK / "out"):
            shutil.rmtree(folder, ignore_errors=True)
        self._ticks[:], self._starts, self._in_turn = 0, None, 0
        with progress.listening(self):
            job()
        signal.setitimer(signal.ITIMER_PROF, 0)
        total, main = np.subtract((time.process_time(), time.thread_time()), self._starts or ())
        return Times(total, total * self._ticks[1] / self._ticks.sum(), main + self._in_turn)


def _measure(verb: str, corpus: str, rounds: int) -> list[list[float]]:
    """Return the times of a job on threads, and of its parent when it runs on processes."""
    from tok.pipeline import executor
    from tok.shards.export.growing_shards import GrowingShards

    def job(**options: Any) -> None:
        if verb == "export":
            tok.export(corpus, "gpt2", WORK / "out", threads=WORKERS, **options)
        else:
            tok.compare(corpus, "gpt2", threads=WORKERS)

    gc.set_threshold(1_000_000)  # as the command line does
    watch = _Stopwatch()
    GrowingShards._append = watch.in_order(GrowingShards._append)  # type: ignore[method-assign]
    _loads_the_kernels, *on_threads = (watch.time(job) for _ in range(1 + rounds))
    executor._outgrows_threads = lambda size, workers: True  # as with a large corpus on a large machine
    watch.skips_start = True
    on_processes = watch.time(lambda: job(shard_tokens=_SHARD_TOKENS))
    return [np.mean(on_threads, axis=0).tolist(), list(on_processes)]


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
