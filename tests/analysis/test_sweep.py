import numpy as np
import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, count, real
from tok.analysis import token_spelling
from tok.analysis.measure import metrics
from tok.analysis.sweep.size_reader import SizeReader


@given(
    strategies.lists(strategies.text("aab é\n", min_size=1, max_size=60), min_size=1, max_size=5),
    strategies.lists(helpers.texts.filter(bool), min_size=1, max_size=3),
)
@pytest.mark.slow
def test_the_curve_equals_retraining_at_each_size(training, other):
    full, measured = tok.train(iter(training), 275, val_frac=0), training + other
    sizes = range(257, full.vocab_size + 1, 3)
    expected = [count(tok.train(iter(training), size, val_frac=0), measured) for size in sizes]
    assert [row.tokens for row in tok.sweep(iter(measured), full, sizes=sizes).sizes] == expected


@pytest.mark.parametrize(
    "name", [pytest.param("pythia", marks=pytest.mark.engine), "gpt2", "cl100k_base", "roberta-base", "llama3"]
)
def test_the_curve_equals_cutting_and_encoding_again(name, corpus_file):
    full = helpers.llama3() if name == "llama3" else real(name)
    sweep = tok.sweep(corpus_file, full, sizes=[600, 5000, 30_000, full.vocab_size])
    assert [row.tokens for row in sweep.sizes] == [
        count(full.at_size(row.vocab_size), DOCUMENTS) for row in sweep.sizes
    ]
    assert (sweep.why_reencoded or "").startswith("678 of its tokens") == (name == "llama3")


def test_moving_the_slider_reads_no_text(tiny, tmp_path):
    path = helpers.write_jsonl(tmp_path / "a.jsonl", DOCUMENTS)
    sweep = tok.sweep(path, tiny, step=128)
    expected = tok.compare(path, smaller := tiny.at_size(512), token_budget="100k").results[0]
    path.unlink()
    reader = SizeReader(sweep, tiny)
    assert (
        reader.histogram(512)[:512].tolist()
        == np.bincount(np.concatenate(smaller.encode_batch(DOCUMENTS)), minlength=512).tolist()
    )
    assert metrics.rare_share(reader.histogram(512), 512, 100_000) == expected.rare_share
    assert reader.tokens(DOCUMENTS[0], 512) == [
        token_spelling.readable(smaller.token_bytes(i)) for i in smaller.encode(DOCUMENTS[0])
    ]
    assert reader.last_added(512, 1) == [token_spelling.readable(smaller.token_bytes(511))]


@pytest.mark.parametrize("parameters", [10**3, 10**5, 10**9])
def test_the_adviser_equals_a_brute_force_search(parameters, tiny):
    costs = {size: (parameters + size * 128) * count(tiny.at_size(size), DOCUMENTS) for size in range(384, 900, 128)}
    advice = tok.sweep(DOCUMENTS, tiny, model_params=parameters, width=128).advice
    assert advice.cheapest == min(costs, key=costs.get)
    if parameters == 10**9:
        assert (advice.cheapest, advice.recommended) == (896, None)
        assert "largest size, 896" in advice.withheld
    else:
        assert advice.recommended == min(size for size in costs if costs[size] <= 1.01 * min(costs.values()))
