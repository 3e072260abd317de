"""What reading and launching ask of Dask, datasets and the system."""

import signal
import subprocess
import sys
import threading

import psutil
import pyarrow
import pyarrow.parquet
import pytest

from tests import helpers
from tok.corpus.parts import Files, Part
from tok.corpus.sources.listing import File
from tok.options.reading import ReadingOptions
from tok.pipeline.dask_cluster import cluster_map

STARTED, FAR_AHEAD = threading.Event(), threading.Event()


def first_waits_for_a_far_one(part):
    """With one thread's worth of parts handed out, the far one would never start."""
    STARTED.set()
    if part.index >= 6:
        FAR_AHEAD.set()
    return FAR_AHEAD.wait(15) if part.index == 0 else True


@pytest.mark.slow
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


LAUNCH_AS_ON_WINDOWS = """
import sys
from tok.cli.commands import app
sys.platform = "win32"
app._replace_process([sys.executable, "-c", sys.argv[1]], {})
"""
# It takes a while to stop: until its input ends.
SERVER = """
import sys
print("started", flush=True)
sys.stdin.read()
sys.exit(7)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_on_windows_the_command_outlasts_ctrl_c_and_ends_as_its_server_does():
    command = [sys.executable, "-c", LAUNCH_AS_ON_WINDOWS, SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == b"started\n"
        process = psutil.Process(launcher.pid)
        assert process.children(), "exec does not replace a process on Windows"
        helpers.wait_for(lambda: process.status() == psutil.STATUS_SLEEPING)  # It waits for the server.
        launcher.send_signal(signal.SIGINT)
        launcher.stdin.close()
        assert launcher.wait() == 7
