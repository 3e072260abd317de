"""Links, URLs other than the web's, and names that are not UTF-8."""

import os
import stat
import zipfile
from urllib.parse import urlsplit

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS, read
from tok.app.jobs.freshness import measured_text
from tok.corpus.plan import make_plan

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


@pytest.mark.slow
def test_such_a_name_in_a_message_and_in_the_other_readers(tmp_path, small_parts):
    (path := tmp_path / f"{ODD}.jsonl").write_bytes(saving.jsonl(DOCUMENTS) + b"{")
    with pytest.raises(tok.TokError, match=r"caf\\udce9\.jsonl, line 289"):
        read(path)
    for name in ("en.txt", f"{ODD}.txt"):
        (tmp_path / name).write_text("a line\nanother")
    assert tok.compare(tmp_path, "bytes", parallel="en").skipped.summary().isascii()
    assert tok.prepare(tmp_path, tmp_path / "out", vocab_size=260)
    helpers.run("train", tmp_path / f"{ODD}.txt", "--vocab-size", 260, env=helpers.environment())


@pytest.mark.parametrize(("link", "target"), [("a.txt", "real/x.txt"), ("z.txt", "real/x.txt"), ("latest", "real")])
def test_a_linked_file_is_read_once_under_its_own_name(link, target, tmp_path):
    (tmp_path / "real").mkdir()
    for name in ("x.txt", "twin.txt"):
        (tmp_path / "real" / name).write_text("the same")
        os.utime(tmp_path / "real" / name, (1, 1))
    (tmp_path / link).symlink_to(target)
    for sources in ([tmp_path], [tmp_path / "**"], [tmp_path / link, tmp_path / "real"]):
        plan = make_plan(tok.Corpus(*sources))
        assert [file.path for file in plan.files] == [f"{tmp_path}/real/twin.txt", f"{tmp_path}/real/x.txt"]
        assert list(plan.skipped.counts) == ["link to a file that is read already"]


def test_a_file_that_only_links_lead_to_is_read_once(tmp_path):
    (tmp_path / ".blob").write_text("text")
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).symlink_to(".blob")
    assert read(tmp_path) == ["text"]


def test_a_link_in_a_zip_is_not_text(tmp_path):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "text")
        archive.writestr(link, "a.txt")
    assert read(tmp_path / "a.zip") == ["text"]


class Hosted(MemoryFileSystem):
    """As with FTP, the host and the login choose the connection, and are no part of a file's name."""

    protocol = "hosted"

    def __init__(self, authority):
        super().__init__()
        if authority != "ann:SECRET@host:2121":
            raise ConnectionError("no such host")

    @classmethod
    def _strip_protocol(cls, path):
        return urlsplit(path).path.rstrip("/")

    @staticmethod
    def _get_kwargs_from_urls(path):
        return {"authority": urlsplit(path).netloc}


@pytest.mark.parametrize("path", ["d", "d/", "d/*/*.txt", "d/**", "d/en/a.txt"])
def test_files_keep_the_host_and_login_of_their_folder(path):
    fsspec.register_implementation("hosted", Hosted, clobber=True)
    fsspec.filesystem("memory").pipe("/d/en/a.txt", b"one")
    [document] = helpers.rows(f"hosted://ann:SECRET@host:2121/{path}")
    assert document.data == b"one"
    assert document.place.file.endswith("host:2121/d/en/a.txt")
    assert "SECRET" not in document.place.file


@pytest.mark.parametrize("chain", ["zip://d/*.txt::file://{}", "zip://d/a.txt::{}", "simplecache::file://{}"])
def test_a_chain_of_urls_is_refused_with_a_way_that_works(chain, tmp_path):
    (path := tmp_path / "z.zip").write_bytes(saving.zipped({"d/a.txt": b"one", "d/b.md": b"two"}))
    with pytest.raises(tok.TokError, match=r"not supported.*include="):
        read(chain.format(path))
    assert read(path, include="*.txt") == ["one"]


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (tok.export, {"tokenizer": "bytes", "dry_run": True, "decontaminate": "mistyped"}),
        (tok.train, {"vocab_size": 300, "method": "parity", "dev": "mistyped"}),
    ],
)
def test_a_mistyped_second_corpus_is_not_answered_with_the_sample(verb, options, corpus_file):
    with pytest.raises(tok.TokError, match=r"matches 'mistyped'\. Check the path\.$"):
        verb(corpus_file, **options)
