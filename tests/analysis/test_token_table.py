from tok.analysis import token_table


def test_vocabulary_search(tiny):
    tokens = token_table.table(tiny)
    assert token_table.search(tokens, "3, 10-12", "id")["id"].tolist() == [3, 10, 11, 12]
    assert token_table.search(tokens, "^ the$", "regex")["token"].tolist() == ["␣the"]
    assert token_table.search(tokens, "the")["text"].iloc[0].strip() == "the"
    greek = token_table.search(tokens, scripts=["Greek"], kinds=["word"], lengths=(2, 2))["text"]
    assert len(greek) > 10
    assert all("\u0370" <= text <= "\u03ff" for text in greek)
