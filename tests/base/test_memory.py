"""The memory that a job may use is the least of the machine's and of its control groups' limits."""

from types import SimpleNamespace

import psutil
import pytest

from tok.base import memory
from tok.options.workers import WorkerOptions
from tok.pipeline import executor
from tok.pipeline.stages import Reduce
from tok.training.memory import default_limit

MACHINE, LIMIT = 256 * 10**9, 8 * 10**9
LIMITED = {
    "a container": ("0::/", {"memory.max": LIMIT}),
    "a step of a batch job": ("0::/job:1/step", {"job:1/memory.max": LIMIT, "job:1/step/memory.max": "max"}),
    "version 1": ("5:cpu:/\n4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": LIMIT}),
    "a container in version 1": ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": LIMIT}),
}
UNLIMITED = {
    "no limit": ("0::/user", {"user/memory.max": "max", "other/memory.max": LIMIT}),
    "no limit in version 1": ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}),
    "not Linux": (None, {}),
}


@pytest.mark.parametrize("name", [*LIMITED, *UNLIMITED])
def test_jobs_plan_for_the_memory_that_they_may_use(name, tmp_path, monkeypatch):
    membership, files = (LIMITED | UNLIMITED)[name]
    for path, content in ({"membership": membership, **files} if membership else {}).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "membership")
    monkeypatch.setattr(memory, "_ALL_GROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=MACHINE))
    monkeypatch.setattr(executor, "thread_count", lambda threads: 64)
    monkeypatch.setattr("loky.cpu_count", lambda: 64)

    chosen = executor.Executor.for_job(WorkerOptions(), [Reduce(len, max, True)], [SimpleNamespace(size=10**10)])
    assert chosen.uses_processes == (name in UNLIMITED)
    assert default_limit() == (LIMIT if name in LIMITED else MACHINE) * 3 // 4
