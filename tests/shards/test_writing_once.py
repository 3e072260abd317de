"""Shards that grow as parts are encoded, against shards that are cut afterwards."""

import errno
import random
from pathlib import Path

import pytest

import tok
from tests import helpers
from tests.helpers import shard_bytes
from tok.options.exporting import ShardOptions
from tok.shards.export import shard_files
from tok.shards.export.growing_shards import GrowingShards
from tok.shards.export.layout import choose_layout
from tok.shards.formats import FORMATS
from tok.shards.manifest import read_manifest

GROWING = [name for name, format in FORMATS.items() if format.holds_bare_ids]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """A dozen parts of several batches, which soon wait on disk."""
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 4000)
    monkeypatch.setattr("tok.shards.export.encoding.USUAL_BATCH_BYTES", 900)
    monkeypatch.setattr("tok.shards.export.growing_shards.WAITING_TOKENS", 1000)
    dice = random.Random(0)
    texts = [f"{number} " + "ż" * dice.choice([1, 20, 20, 90, 700]) for number in range(150)]
    return helpers.write_jsonl(tmp_path / "docs.jsonl", texts)


def export(corpus, out, format="raw", threads=3):
    size = None if format == "nanogpt" else 1200
    tok.export(corpus, "bytes", out, format=format, shard_tokens=size, val_frac=0.2, threads=threads, force=True)
    assert tok.verify(out).ok
    return shard_bytes(out), (out / "manifest.json").read_bytes()


@pytest.mark.parametrize("format", GROWING)
@pytest.mark.slow
def test_they_are_the_same_on_any_threads(format, corpus, tmp_path, monkeypatch):
    grown = [export(corpus, tmp_path / "out", format, threads) for threads in (1, 3, 40)]
    monkeypatch.setattr(FORMATS[format], "holds_bare_ids", False)
    assert grown == [export(corpus, tmp_path / "out", format)] * 3


@pytest.mark.parametrize("format", GROWING)
@pytest.mark.slow
def test_no_shard_is_copied_but_those_that_are_evened(format, corpus, tmp_path, monkeypatch):
    copied, write = [], shard_files.write_hashed
    monkeypatch.setattr(
        shard_files, "write_hashed", lambda staged, name, chunks: copied.append(name) or write(staged, name, chunks)
    )
    export(corpus, tmp_path / "out", format)
    shards = [file.path for file in read_manifest(tmp_path / "out").files]
    assert len({*shards} & {*copied}) <= (4 if FORMATS[format].evens_last_shards else 0) < len(shards)


def test_a_file_system_without_links_gets_copies(corpus, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links")

    linked = export(corpus, tmp_path / "out")
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    assert export(corpus, tmp_path / "out") == linked


@pytest.mark.parametrize("format", ["raw", "llmc", "megatron"])
@pytest.mark.slow
def test_they_resume_after_a_full_disk_and_damage(format, corpus, tmp_path, monkeypatch):
    clean, dice, write = export(corpus, tmp_path / "clean", format)[0], random.Random(1), GrowingShards._write

    def write_until_full(self, path, data):
        room[0] -= len(data)
        write(self, path, data if room[0] >= 0 else data[: len(data) // 2])
        if room[0] < 0:
            raise OSError(errno.ENOSPC, "full")

    for attempt in range(6):
        out, room = tmp_path / str(attempt), [0]
        for _ in range(2):
            room[0] = dice.randrange(45_000)
            with monkeypatch.context() as patch, pytest.raises(tok.TokError, match="disk is full"):
                patch.setattr(GrowingShards, "_write", write_until_full)
                export(corpus, out, format)
        if attempt % 2:
            path = dice.choice(sorted(out.glob(".tok-work/parts-*/**/*.*")))
            path.write_bytes(path.read_bytes()[1:])
        assert export(corpus, out, format)[0] == clean


def test_an_error_is_that_of_the_first_faulty_part(corpus, tmp_path):
    lines = corpus.read_bytes().splitlines(keepends=True)
    corpus.write_bytes(b"".join([*lines[:60], b"{\n", *lines[60:75], b"[\n", *lines[75:]]))
    with pytest.raises(tok.TokError, match="line 61: this is not valid JSON"):
        export(corpus, tmp_path / "out", threads=8)


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({}, 1),
        ({"format": "nanogpt"}, 1),
        ({"format": "llmc"}, 1.05),
        ({"format": "megatron"}, 2),
        ({"format": "megatron", "shard_tokens": 10**9}, 1),
        ({"format": "parquet"}, 2),
        ({"shuffle": True}, 3),
    ],
)
def test_the_room_that_three_billion_tokens_need(options, times):
    layout = choose_layout(tok.load("bytes"), ShardOptions(**options))
    assert layout.peak_tokens(3 * 10**9) == pytest.approx(times * 3 * 10**9)
