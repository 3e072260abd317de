"""Sweeps that train each size."""

import pytest

import tok
from tests.helpers import DOCUMENTS

SPLIT = {"val_frac": 0.1, "split_by": "hash"}


@pytest.mark.slow
def test_each_point_is_what_training_gives(corpus_file):
    methods = ["bpe", "unigram", "sentencepiece", "wordpiece", "min-tokens"]
    with pytest.warns(tok.TokWarning, match="wordpiece loses text"):
        result = tok.sweep(corpus_file, method=methods, sizes=[800, 500], pattern="gpt2", on="val", **SPLIT)
    assert [curve.name for curve in result.curves if not curve.loses_text] == [*methods[:3], "min-tokens"]
    for curve in result.curves:
        trained = tok.train(corpus_file, 800, method=curve.method, pattern="gpt2", **SPLIT)
        assert (curve.sizes[1].vocab_size, curve.sizes[1].tokens) == (800, trained.training["val"]["tokens"])
    assert result.to_frame()["curve"].tolist() == [method for method in methods for _ in range(2)]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["unigram", "sentencepiece"])
def test_a_tokenizer_that_cannot_be_cut_is_trained_again_with_its_settings(method, corpus_file):
    trained = tok.train(corpus_file, 1100, method=method, preset="chatml", min_frequency=1, **SPLIT)
    result = tok.sweep(corpus_file, trained, on="val")
    assert [row.vocab_size for row in result.sizes] == [550, 1100]
    assert result.sizes[-1].tokens == trained.training["val"]["tokens"]


def test_a_bpe_is_cut_beside_the_methods(tiny):
    with pytest.warns(tok.TokWarning, match="its own training text"):
        cut, trained = tok.sweep(DOCUMENTS, tiny, method=["unigram"], sizes=[500]).curves
    assert cut.sizes == tok.sweep(DOCUMENTS, tiny, sizes=[500]).sizes
    assert (cut.method, trained.method) == (None, "unigram")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "`method` is needed"),
        ({"method": ["unigam"]}, "is one of"),
        ({"method": ["unigram"], "step": 128}, "`step` is for one BPE"),
        ({"method": ["unigram"], "sizes": [260]}, "`sizes` has 260"),
        ({"method": ["bpe"], "tokenizer": "bytes", "pattern": "gpt2"}, "`pattern` cannot go with"),
        ({"method": ["unigram"], "pattern": "none", "bound": True}, "`bound` needs a split pattern"),
        ({"method": ["bpe"], "bound": True, "allow_special": True}, "`bound` reads special tokens as plain text"),
        ({"method": ["bpe"]}, "a stream does not allow"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.sweep(iter(DOCUMENTS), **options)
