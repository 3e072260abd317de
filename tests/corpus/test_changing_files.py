"""A file that is no longer what was listed stops the job."""

import gzip
import os

import pytest

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS
from tok.base import progress
from tok.corpus.plan import make_plan
from tok.corpus.slayer import SplitByFile, plan_by_file

LINES = saving.jsonl(DOCUMENTS)
FILES = {
    "a.txt": LINES,
    "a.jsonl": LINES,
    "a.jsonl.gz": gzip.compress(LINES),
    "a.parquet": saving.parquet(DOCUMENTS),
    "a.tar": saving.tarred({"a.jsonl": LINES}),
}


def rewrite(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"o", b"u"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))  # the clock may not have ticked


CHANGES = {
    "shrinks": lambda path: os.truncate(path, len(saving.jsonl(DOCUMENTS[:50]))),
    "grows": lambda path: path.write_bytes(path.read_bytes() * 2),
    "is rewritten": rewrite,
    "is removed": lambda path: path.unlink(),
}


class AtFirstProgress(progress.Listener):
    def __init__(self, action):
        self.actions = [action]

    def report(self, phase, done, total):
        if done and self.actions:
            self.actions.pop()()


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_part(name, change, tmp_path, small_parts):
    (path := tmp_path / name).write_bytes(FILES[name])
    plan = make_plan(tok.Corpus(path, on_error="skip"))
    CHANGES[change](path)
    with pytest.raises(tok.TokError, match=f"{name} changed"):
        next(plan.parts[-1].rows())


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "planned",
    [
        lambda folder: plan_by_file(folder, SplitByFile()),
        lambda folder: make_plan(tok.Corpus(folder), parallel="a"),
        lambda folder: make_plan(tok.Corpus(folder.as_uri())),
    ],
    ids=["prepare", "parallel", "fsspec"],
)
def test_the_other_readers(planned, change, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_bytes(LINES)
    plan = planned(tmp_path)
    CHANGES[change](tmp_path / "b.txt")
    with pytest.raises(tok.TokError, match=r"b\.txt"):
        list(plan.documents())


def test_a_change_in_the_middle_of_a_file_that_is_read_only_in_part(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a line of text\n" * 200_000)
    rows = make_plan(tok.Corpus(path, separator=r"\n", max_docs=100_000)).documents()
    next(rows)
    rewrite(path)
    with pytest.raises(tok.TokError, match="changed"):
        list(rows)


@pytest.mark.parametrize("where", ["threads", "cluster"])
def test_an_export_stops_and_its_next_run_reads_the_new_file(where, tmp_path, small_parts, request):
    workers = {"cluster": request.getfixturevalue("cluster").scheduler_address} if where == "cluster" else {}
    path, out = helpers.write_jsonl(tmp_path / "a.jsonl", DOCUMENTS), tmp_path / "out"
    with progress.listening(AtFirstProgress(lambda: rewrite(path))), pytest.raises(tok.TokError, match="changed"):
        tok.export(path, "bytes", out, val_frac=0, **workers)
    assert not (out / "manifest.json").exists()
    tok.export(path, "bytes", out, val_frac=0)
    expected = [text.replace("o", "u") for text in DOCUMENTS]
    assert helpers.raw_documents(out, tok.load("bytes")) == expected


def test_a_file_that_changes_after_it_was_read(tmp_path, small_parts):
    (folder := tmp_path / "corpus").mkdir()
    for name, documents in (("a.jsonl", ["one"]), ("b.jsonl", DOCUMENTS)):
        helpers.write_jsonl(folder / name, documents)

    class Late(progress.Listener):
        def report(self, phase, done, total):
            if done == total:
                rewrite(folder / "a.jsonl")

    with progress.listening(Late()), pytest.raises(tok.TokError, match=r"a\.jsonl changed"):
        tok.export(folder, "bytes", tmp_path / "out", val_frac=0)
