from tok.studio import library


def test_an_opened_tokenizer_is_kept_until_it_changes(tiny, tmp_path):
    path = str(tiny.save(tmp_path / "one") / "tokenizer.json")
    assert library.opened(path) is library.opened(path)
    tiny.at_size(300).save(tmp_path / "one", force=True)
    assert library.opened(path).vocab_size == 300
