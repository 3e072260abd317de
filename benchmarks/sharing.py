"""How well a job's work is shared: by the busiest thread, under the GIL, and in steps that only one thread may take.

Each tick of the process's CPU clock interrupts the thread that is running, and a handler in machine code notes which
that is, and whether it holds the GIL. So waiting for a core counts for nothing, and few cores can stand in for many.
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
from typing import Any

import numpy as np

from benchmarks.timing import CORPUS, HOME, WORK, process

THREADS = 8
_SLOTS = 4096
_CORES, _TERABYTE = 64, 1e12


def sharing(rounds: int) -> None:
    for verb in ("export", "compare"):
        found = json.loads(process(sys.executable, "-m", "benchmarks.sharing", verb, rounds + 2)().output)
        busiest, gil, serial, seconds = np.median(found, axis=0)
        job = f"{verb} with `--threads {THREADS}`, start-up aside"
        shares = f"busiest thread {busiest:.0%}, GIL {gil:.1%}, serial {serial:.1%}"
        print(f"| {job} | {shares} | its own CPU time: {seconds:.3g} s | |")
        speed_up = min(_CORES, 1 / max(gil, serial))  # both overlap the other threads' work
        rate = speed_up * CORPUS.stat().st_size / seconds
        projection = f"{speed_up:.0f} cores' worth, {rate / 1e6:.0f} MB/s, 1 TB in {_TERABYTE / rate / 60:.0f} min"
        projection += f"; as separate workers, {_TERABYTE / CORPUS.stat().st_size * seconds / _CORES / 60:.1f} min"
        print(f"| the same, projected to {_CORES} cores | at best {projection} | | |", flush=True)


def counting_ticks() -> Any:
    """From now on, the ticks of ITIMER_PROF: by thread, without the GIL and with it."""
    import numba

    ticks, libc = np.zeros((_SLOTS, 2), np.int64), ctypes.CDLL(None)
    thread_id = ctypes.CFUNCTYPE(ctypes.c_int)(("gettid", libc))
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    pointer_to = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.c_long)(("labs", libc))  # Numba has no cast
    address = ticks.ctypes.data

    def on_tick(_: int) -> None:
        pointer_to(address)[thread_id() % _SLOTS * 2 + holds_gil()] += 1

    handler = numba.cfunc("void(int32)")(on_tick)
    libc.signal(signal.SIGPROF, ctypes.c_void_p(handler.address))
    return ticks, handler


def _measure(verb: str, rounds: int) -> list[list[float]]:
    import tok
    from tok.base import progress
    from tok.shards.export.growing_shards import GrowingShards

    (ticks, _handler), starts, turns = counting_ticks(), list[float](), [0.0]
    gc.set_threshold(1_000_000)  # as the command line does

    class Starter(progress.Listener):
        def report(self, phase: str, done: float, total: float | None) -> None:
            if phase == "Encoding" and not starts:
                starts.extend([time.process_time(), time.thread_time()])
                signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)

    def timed(append: Callable[..., None]) -> Callable[..., None]:
        def in_turn(*arguments: Any) -> None:
            start = time.thread_time()
            append(*arguments)
            turns[0] += (time.thread_time() - start) * (threading.current_thread() is not threading.main_thread())

        return in_turn

    GrowingShards._append = timed(GrowingShards._append)  # type: ignore[method-assign]
    found = []
    for _ in range(1 + rounds):  # the first loads the kernels
        for folder in (HOME, WORK / "out"):
            shutil.rmtree(folder, ignore_errors=True)
        ticks[:], starts[:], turns[0] = 0, [], 0
        with progress.listening(Starter()):
            getattr(tok, verb)(CORPUS, "gpt2", *[WORK / "out"] * (verb == "export"), threads=THREADS)
        signal.setitimer(signal.ITIMER_PROF, 0)
        seconds, main = time.process_time() - starts[0], time.thread_time() - starts[1]
        shares = ticks / ticks.sum()
        found.append([shares.sum(1).max(), shares[:, 1].sum(), (main + turns[0]) / seconds, seconds])
    return found[1:]


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], int(sys.argv[2]))))
