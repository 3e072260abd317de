import pytest

import tok
from tests import helpers
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.workspace import store


def test_saved_corpora_keep_their_options_and_uploads_through_a_rename():
    saved.add_corpus("first", tok.Corpus("unused", text_column="body"), {"../a.csv": b"body\nhello"})
    rename_and_delete.rename("corpora", "first", "second")
    assert (store.names("corpora"), helpers.read("second")) == (["second"], ["hello"])
    saved.add_corpus("taken", tok.Corpus("unused"), {})
    for name in ("sample", "a/b", "taken", ".."):
        with pytest.raises(tok.TokError):
            rename_and_delete.rename("corpora", "second", name)


def test_deleting_never_touches_files_outside_the_workspace(tmp_path):
    for name, path in (("theirs", tmp_path), ("ours", store.default_export_path("ours"))):
        tok.export(["a"], "bytes", path)
        store.save_export(name, path)
        store.delete("exports", name)
    assert (store.names("exports"), tok.verify(tmp_path).ok, path.exists()) == ([], True, False)
