"""Timing whole processes, by turns."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from tok.base.files import remove

HERE = Path(__file__).parent
WORK = HERE / "work"
CORPUS = WORK / "corpus.jsonl"
HOME = WORK / "home"
PEERS_BIN = HERE.parent / ".venv-peers" / "bin"
ENVIRONMENT = {**os.environ, "TOK_HOME": str(HOME)}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)


class Run(NamedTuple):
    seconds: float
    megabytes: float = 0
    output: bytes = b""


Job = Callable[[], Run]


def process(*arguments: object) -> Job:
    def run() -> Run:
        shutil.rmtree(HOME, ignore_errors=True)  # a stored measurement would make the job free
        start = time.perf_counter()
        with (WORK / "stderr.txt").open("wb") as log:
            child = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, stderr=log, env=ENVIRONMENT)
            output = child.stdout.read() if child.stdout else b""
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{arguments} failed:\n{(WORK / 'stderr.txt').read_text()}")
        return Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output)

    return run


def tok(*arguments: object) -> Job:
    return process(Path(sys.executable).with_name("tok"), *arguments)


def peer(*arguments: object) -> Job:
    return process(PEERS_BIN / "python", HERE / "peer_jobs.py", *arguments)


def afresh(output: Path, job: Job) -> Job:
    """Delete what an earlier run wrote before the clock starts, since replacing it takes time of its own."""

    def run() -> Run:
        remove(output)
        return job()

    return run


def saved(name: str, source: object, *flags: object) -> Path:
    """Return a tokenizer's folder, so that no run waits for the Hub or converts ranks. It is written only once."""
    folder = WORK / "tokenizers" / name
    if not folder.exists():
        tok("convert", source, "-o", folder, *flags)()
    return folder


def by_turns(jobs: Mapping[str, Job], rounds: int) -> dict[str, Run]:
    """Each job's median time and highest peak of memory."""
    runs = [[job() for job in jobs.values()] for _ in range(rounds)]
    return {
        name: Run(statistics.median(run.seconds for run in own), max(run.megabytes for run in own), own[-1].output)
        for name, own in zip(jobs, zip(*runs, strict=True), strict=True)
    }


def row(job: str, ours: Run, against: str = "", theirs: Run | None = None) -> None:
    def figures(run: Run) -> str:
        return f"{run.seconds:.3g} s, {run.megabytes:.0f} MB" if run.megabytes else f"{run.seconds:.3g} s"

    other = f"{against}: {figures(theirs)} | {ours.seconds / theirs.seconds:.2f}" if theirs else " | "
    print(f"| {job} | {figures(ours)} | {other} |", flush=True)


def require(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"Not the same result: {what}.")
