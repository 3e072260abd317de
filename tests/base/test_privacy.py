"""The workspace and the cache are their owner's alone."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import tok
from tests import helpers
from tok.app.logic import addresses, saved

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o7777


def open_to_others(folder):
    """The files that another account can read, once it has reached the folder."""
    if not mode(folder) & 0o011:
        return []
    files = [path for path in folder.iterdir() if path.is_file() and mode(path) & 0o044]
    return files + [path for below in folder.iterdir() if below.is_dir() for path in open_to_others(below)]


def use_workspace_and_cache(corpus_file):
    saved.add_corpus("texts", tok.Corpus(corpus_file), {})
    helpers.run("convert", "bytes", "--name", "mine")
    helpers.run("compare", "texts", "-t", "mine")
    addresses.query_of({"text": ["a long text " * 1000]})


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.setenv("TOK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "home", tmp_path / "cache"


def test_new_folders_are_private_also_when_they_are_made_again(folders, corpus_file):
    for _ in range(2):
        use_workspace_and_cache(corpus_file)
        assert list(map(mode, folders)) == [0o700, 0o700]
        assert mode(folders[0] / "corpora" / "texts" / "corpus.json") == 0o600
        for folder in folders:
            shutil.rmtree(folder)


def test_the_workspace_of_an_earlier_release_is_closed_at_its_first_use(folders):
    shutil.copytree(Path(__file__).parents[1] / "release/first/data/tok", folders[0])
    folders[0].chmod(0o755)
    assert open_to_others(folders[0])
    helpers.run("encode", "-t", "first", "--text", "a")
    assert mode(folders[0]) == 0o700


@pytest.mark.parametrize(("before", "neighbours"), [(0o775, ["notes.txt"]), (0o1777, [])])
def test_a_folder_with_other_uses_stays_open_and_what_tok_keeps_there_does_not(
    folders, corpus_file, before, neighbours
):
    for folder in folders:
        folder.mkdir()
        folder.chmod(before)
        for name in neighbours:
            (folder / name).touch()
    use_workspace_and_cache(corpus_file)
    for folder in folders:
        assert mode(folder) == before
        assert [path.name for path in open_to_others(folder)] == neighbours


def test_what_is_written_elsewhere_has_ordinary_modes(folders, corpus_file, tmp_path):
    helpers.run("export", corpus_file, "-t", "bytes", "-o", tmp_path / "out")
    written = [tmp_path / "out", *(tmp_path / "out").rglob("[!.]*")]
    assert set(map(mode, written)) == {0o755, 0o644}
