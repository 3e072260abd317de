"""What reading and launching ask of Dask, datasets and the system."""

import os
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest

from tests import helpers
from tok.cli.commands import app as launch
from tok.corpus.parts import Files, Part
from tok.corpus.sources.listing import File
from tok.options.groups import ReadingOptions
from tok.pipeline.dask_cluster import cluster_map

STARTED, FAR_AHEAD = threading.Event(), threading.Event()


def first_waits_for_a_far_one(part):
    """With one thread's worth of parts handed out, the far one would never start."""
    STARTED.set()
    if part.index >= 6:
        FAR_AHEAD.set()
    return FAR_AHEAD.wait(15) if part.index == 0 else True


def test_workers_that_join_late_get_work(cluster):
    parts = [Part(Files((File("a", 1, "1", "a"),)), ReadingOptions(), 1, index) for index in range(20)]
    joining = threading.Thread(target=lambda: STARTED.wait(30) and cluster.scale(4))
    joining.start()
    assert all(list(cluster_map(first_waits_for_a_far_one, parts, cluster.scheduler_address)))
    joining.join()


@pytest.mark.slow
def test_a_data_set_s_images_are_not_decoded(tmp_path):
    import datasets

    features = datasets.Features({"text": datasets.Value("string"), "image": datasets.Image()})
    rows = [{"text": text, "image": {"bytes": b"no picture", "path": None}} for text in ("one", "two")]
    (tmp_path / "set").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, features.arrow_schema), tmp_path / "set/train.parquet")
    environment = helpers.environment(HF_HOME=tmp_path / "hf", HF_HUB_OFFLINE=1)
    compared = helpers.run_json("compare", "--dataset", tmp_path / "set", "-t", "bytes", env=environment)
    assert compared["results"][0]["tokens"] == 6


def test_on_windows_the_command_lasts_as_long_as_the_server(monkeypatch):
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform="win32", executable="python", exit=sys.exit))
    monkeypatch.setattr(launch, "_free_port", lambda host, ports: 8501)
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("exec does not replace a process on Windows"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(subprocess, "Popen", lambda arguments, env: SimpleNamespace(wait=lambda: 7))
    with pytest.raises(SystemExit, match="7"):
        launch.app(["--no-browser"])
