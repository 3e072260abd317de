import pytest

import tok
from tok.analysis.vocab import token_table


def test_vocabulary_search(tiny):
    tokens = token_table.table(tiny)
    assert token_table.search(tokens, "3, 10-12", "id")["id"].tolist() == [3, 10, 11, 12]
    assert token_table.search(tokens, "^ the$", "regex")["token"].tolist() == ["␣the"]
    assert token_table.search(tokens, "the")["text"].iloc[0].strip() == "the"
    greek = token_table.search(tokens, scripts=["Greek"], kinds=["word"], lengths=(2, 2))["text"]
    assert len(greek) > 10
    assert all("\u0370" <= text <= "\u03ff" for text in greek)


def test_a_letter_finds_that_letter_and_not_the_byte_that_a_file_spells_so(tiny):
    for tokenizer in (tiny, tok.train(["abc"], 257, val_frac=0)):
        tokens = token_table.table(tokenizer)
        for by in ("text", "regex"):
            assert all("ł" in text.lower() for text in token_table.search(tokens, "ł", by)["text"])
    assert len(token_table.search(token_table.table(tiny), "ł"))


@pytest.mark.parametrize(("query", "ids"), [("897-", [897, 898, 899]), ("5-3", [3, 4, 5]), ("3–4", [3, 4])])
def test_a_range_of_ids_may_be_open_or_reversed(tiny, query, ids):
    assert token_table.search(token_table.table(tiny), query, "id")["id"].tolist() == ids
