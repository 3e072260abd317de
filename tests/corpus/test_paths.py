"""Links, and names that are not UTF-8."""

import os

import pytest

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS, read
from tok.studio.freshness import measured_text

ODD = os.fsdecode(b"caf\xe9")


@pytest.fixture
def linked(tmp_path):
    for folder in ("root/plain", "elsewhere/deep"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder).with_name("x.txt").write_text(folder)
    (tmp_path / "root" / "link").symlink_to(tmp_path / "elsewhere" / "deep")
    return tmp_path / "root"


@pytest.mark.parametrize("path", ["link/../x.txt", "plain/../link/./../deep/../x.txt", "link/../../root/x.txt"])
def test_dots_after_a_link_lead_where_the_system_goes(linked, path):
    assert read(f"{linked}/{path}") == [(linked / path).read_text()]


def test_dots_after_a_link_do_not_leave_the_data_root(linked, monkeypatch):
    monkeypatch.setenv("TOK_DATA_ROOT", str(linked))
    assert read("plain/../x.txt") == ["root/plain"]
    for path in ("link/../x.txt", "absent/../link/../x.txt", "link/../*.txt"):
        with pytest.raises(tok.TokError, match="outside the data root"):
            read(path)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize("wrapper", ["", ".tar"])
def test_a_name_that_is_not_utf8(name, wrapper, tmp_path, small_parts):
    (folder := tmp_path / ODD).mkdir()
    saving.save(folder, ODD + name, wrapper, saving.FORMATS[name]([*DOCUMENTS, ""]))
    (folder / f"{ODD}.log").write_text("left out")
    corpus = tok.Corpus(folder, exclude=f"{ODD}.log")
    manifest = tok.export(corpus, tok.train(corpus, 270), tmp_path / "out", val_frac=0)
    assert manifest.splits["train"].documents == len(DOCUMENTS)
    assert manifest.skipped.examples["file left out by --exclude"] == [rf"{tmp_path}/caf\udce9/caf\udce9.log"]
    tok.compare(corpus, "bytes")
    assert measured_text(tok.compare(corpus, "bytes"), "any", 0, 0) == DOCUMENTS[0]


def test_such_a_name_in_a_message_and_in_the_other_readers(tmp_path, small_parts):
    (path := tmp_path / f"{ODD}.jsonl").write_bytes(saving.jsonl(DOCUMENTS) + b"{")
    with pytest.raises(tok.TokError, match=r"caf\\udce9\.jsonl, line 289"):
        read(path)
    for name in ("en.txt", f"{ODD}.txt"):
        (tmp_path / name).write_text("a line\nanother")
    assert tok.compare(tmp_path, "bytes", parallel="en").skipped.summary().isascii()
    assert tok.prepare(tmp_path, tmp_path / "out", vocab_size=260)
    helpers.run("train", tmp_path / f"{ODD}.txt", "--vocab-size", 260, env=helpers.environment())
