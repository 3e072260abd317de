import pytest

import tok
from tests import helpers
from tok.app.compare.differing_pretokens import largest_gaps
from tok.app.logic import saved


@pytest.mark.parametrize("sample_bytes", [10**6, 5000])
def test_pieces_are_those_of_the_whole_corpus_or_of_a_bounded_sample(tiny, corpus_file, sample_bytes, monkeypatch):
    monkeypatch.setattr("tok.app.compare.differing_pretokens._SAMPLE_BYTES", sample_bytes)
    saved.add_corpus("docs", tok.Corpus(corpus_file), {})
    saved.add_tokenizer("mine", tiny)
    result = tok.compare("docs", ["mine", "bytes"])
    pair = [(each.tokenizer, each.sha256) for each in result.results]
    pieces, size = largest_gaps(result, helpers.picked("docs").ref, pair)
    assert size == pytest.approx(min(sample_bytes, result.results[0].bytes), rel=0.05)
    assert (pieces == tok.diff("mine", "bytes", "docs", pieces=10).pieces) == (size == result.results[0].bytes)
