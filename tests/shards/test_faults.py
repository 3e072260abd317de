"""Exports that are killed, starved of disk, or run twice at once; and on a real cluster."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, shard_bytes, wait_for


@pytest.fixture(scope="module")
def large(tmp_path_factory, tiny):
    """About 50 MB in a dozen parts, the tokenizer's folder, and the shards of an undisturbed export."""
    folder, block = tmp_path_factory.mktemp("large"), "\n".join(DOCUMENTS)
    corpus = helpers.write_jsonl(folder / "large.jsonl", (f"{number} {block}" for number in range(3000)))
    tok.export(corpus, tiny, folder / "clean", threads=1)
    return corpus, tiny.save(folder / "tokenizer"), shard_bytes(folder / "clean")


@contextmanager
def running(arguments):
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def finished_parts(out):
    return list(out.glob(".tok-work/parts-*/[0-9]*.json"))


@contextmanager
def stopped_part_way(corpus, tokenizer, out, *flags):
    command = helpers.command("export", corpus, "-t", tokenizer, "-o", out, "--threads", 1, "--force", *flags)
    with running(command) as process:
        wait_for(lambda: len(finished_parts(out)) >= 3)
        process.send_signal(signal.SIGSTOP)
        yield


@pytest.mark.slow
def test_a_killed_export_leaves_no_manifest_and_resumes(large, tmp_path):
    corpus, tokenizer, clean = large
    with stopped_part_way(corpus, tokenizer, tmp_path), pytest.raises(tok.TokError, match="Another export"):
        tok.export(corpus, tokenizer, tmp_path)
    assert not (tmp_path / "manifest.json").exists()
    assert not (tmp_path / "shards").exists()
    done = len(finished_parts(tmp_path))
    [run] = json.loads(next(tmp_path.glob(f".tok-work/parts-*/{done - 1}.json")).read_bytes())["value"]["runs"]["train"]
    os.truncate(f"{run['stem']}.ids", 2 * run["tokens"] - 1)  # as a power cut might leave it
    assert f"Resuming: {done - 1} of".encode() in helpers.run("export", corpus, "-t", tokenizer, "-o", tmp_path).stderr
    assert shard_bytes(tmp_path) == clean
    assert not (tmp_path / ".tok-work").exists()


@pytest.mark.slow
def test_a_killed_shuffle_resumes_from_each_whole_part(large, tmp_path):
    (corpus, tokenizer, _), out = large, tmp_path / "out"
    with stopped_part_way(corpus, tokenizer, out, "--shuffle"):
        done = len(finished_parts(out))
    next(out.glob(".tok-work/parts-*/data/0-train-*.ids")).write_bytes(bytes(100))
    assert (
        f"Resuming: {done - 1} of".encode()
        in helpers.run("export", corpus, "-t", tokenizer, "-o", out, "--shuffle").stderr
    )
    tok.export(corpus, tokenizer, tmp_path / "clean", shuffle=True)
    assert shard_bytes(out) == shard_bytes(tmp_path / "clean")


@pytest.mark.slow
def test_an_earlier_export_survives_a_kill_and_changed_inputs_are_noticed(large, tiny, tmp_path):
    corpus, out = shutil.copy(large[0], tmp_path / "copy.jsonl"), tmp_path / "out"
    tok.export(DOCUMENTS, "bytes", out)
    with stopped_part_way(corpus, large[1], out):
        pass
    assert tok.verify(out).ok
    helpers.write_jsonl(corpus, ["changed"])
    assert (
        b"starts afresh" in helpers.run("export", corpus, "-t", large[1], "-o", out, "--force", "--val-frac", 0).stderr
    )
    assert helpers.raw_documents(out, tiny) == ["changed"]
    assert tok.verify(out).ok


@pytest.mark.slow
def test_a_full_disk_is_named_and_harms_nothing(large, tmp_path):
    def small_disk():  # writes past this size fail, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))

    tok.export(DOCUMENTS, "bytes", tmp_path)
    failed = helpers.run("export", large[0], "-t", large[1], "-o", tmp_path, "--force", ok=False, preexec_fn=small_disk)
    assert b"The disk is full" in failed.stderr
    assert tok.verify(tmp_path).ok


def test_a_finished_export_is_replaced_only_with_force(tmp_path):
    tok.export(["a"], "bytes", tmp_path)
    with pytest.raises(tok.TokError, match="force=True"):
        tok.export(["b"], "bytes", tmp_path)


def test_force_never_removes_files_that_tok_did_not_write(tmp_path):
    (tmp_path / "shards").mkdir()
    corpus = helpers.write_jsonl(tmp_path / "shards" / "mine.jsonl", ["a"])
    with pytest.raises(tok.TokError, match=r"mine\.jsonl.* would be lost"):
        tok.export(corpus, "bytes", tmp_path, force=True)
    assert corpus.exists()


def test_an_export_inside_its_corpus_is_not_read_as_text(tmp_path):
    helpers.write_jsonl(tmp_path / "a.jsonl", ["a"])
    assert [
        tok.export(tmp_path, "bytes", tmp_path / "out", force=True).splits["train"].documents for _ in range(2)
    ] == [1, 1]


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_though_a_worker_dies(large, tmp_path):
    import distributed

    (corpus, tokenizer, clean), port = large, helpers.free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", "--port", str(port), *local]))
        worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
        doomed, _ = (stack.enter_context(running(worker)) for _ in range(2))
        with distributed.Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        export = stack.enter_context(
            running(helpers.command("export", corpus, "-t", tokenizer, "-o", tmp_path, "--cluster", address))
        )
        wait_for(lambda: len(finished_parts(tmp_path)) >= 2)
        doomed.kill()
        assert not (tmp_path / "manifest.json").exists()
        assert export.wait(200) == 0
        assert shard_bytes(tmp_path) == clean
        some = tok.Corpus(corpus, max_docs=600)
        assert tok.train(some, 500, cluster=address).sha256 == tok.train(some, 500).sha256
        totals = json.loads((tmp_path / "manifest.json").read_text())["splits"].values()
        assert tok.compare(corpus, tokenizer, cluster=address).results[0].tokens == sum(
            t["tokens"] - t["documents"] for t in totals
        )
