"""The compiled lookup of a BPE's merges, against the one in Python."""

import pytest

import tok
from tok.tokenizer.fast.merge_table import merge_table
from tok.tokenizer.tokenizer_json.bpe import Bpe

LONG = "Ġ" * 20
VOCAB = {"a": 5, "b": 3, "ab": 0, "Ġ": 1, "Ġab": 9, LONG: 2, LONG + "a": 4, "two words": 7}
PAIRS = [["a", "b"], ["Ġ", "ab"], [LONG, "a"]]
ROWS = [[5, 3, 0], [1, 0, 9], [2, 5, 4]]


def bpe_of(merges, vocab=VOCAB):
    return Bpe({"model": {"vocab": vocab, "merges": merges}}, vocab, set())


@pytest.mark.parametrize("merges", [PAIRS, list(map(tuple, PAIRS)), list(map(" ".join, PAIRS))])
def test_usual_merges_need_no_lookup_in_python(merges):
    bpe = bpe_of(merges)
    assert merge_table(bpe).tolist() == ROWS
    assert "merges" not in vars(bpe)


def test_unusual_tokens_and_mixed_spellings_give_the_same_ids():
    assert merge_table(bpe_of([])).shape == (0, 3)
    assert merge_table(bpe_of(["a b", *PAIRS[1:]])).tolist() == ROWS
    for token in ("", "\0", "a\0b"):
        assert merge_table(bpe_of(PAIRS, {token: 11, **VOCAB})).tolist() == ROWS
    assert merge_table(bpe_of([["two words", "a"]], VOCAB | {"two wordsa": 8})).tolist() == [[7, 5, 8]]


@pytest.mark.parametrize(
    "merges", [["b a"], ["a c"], ["a b a", "b"], ["ab"], [["a b"]], [["a", 1]], [None], ["a "], ["a b\0a b"]]
)
def test_malformed_merges_are_refused(merges):
    with pytest.raises(tok.TokError, match="merge is malformed"):
        merge_table(bpe_of(merges))
