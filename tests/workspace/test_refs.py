import shutil

from tok.app.logic import saved
from tok.workspace import refs, store


def test_a_reference_survives_a_rename_and_a_copy_of_the_workspace(tiny, home, tmp_path, monkeypatch):
    saved.add_tokenizer("mine", tiny)
    ref = refs.pin("tokenizers", "mine@300")
    store.rename("tokenizers", "mine", "other")
    monkeypatch.setenv("TOK_HOME", str(shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copyfile)))
    assert (refs.label(ref), saved.opened(ref).vocab_size) == ("other@300", 300)


def test_a_later_thing_inherits_nothing(tiny):
    saved.add_tokenizer("mine", tiny)
    deleted = refs.pin("tokenizers", "mine")
    store.delete("tokenizers", "mine")
    saved.add_tokenizer("mine", tiny.at_size(400))
    replaced = refs.pin("tokenizers", "mine")
    tiny.at_size(300).save(store.folder("tokenizers", "mine"), force=True)
    assert [refs.label(deleted), refs.label(replaced)] == ["mine (gone)"] * 2
