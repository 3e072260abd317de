from tok.app.logic import saved


def test_an_opened_tokenizer_is_kept_until_it_changes(tiny, tmp_path):
    path = str(tiny.save(tmp_path / "one") / "tokenizer.json")
    assert saved.opened(path) is saved.opened(path)
    tiny.at_size(300).save(tmp_path / "one", force=True)
    assert saved.opened(path).vocab_size == 300
