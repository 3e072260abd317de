"""What the text cannot show is not claimed."""

import itertools
import random
import tracemalloc

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tok.charts.tables import figure_rows


def test_a_difference_within_chance_is_a_tie_on_any_baseline():
    dice = random.Random(3)
    documents = ["ab" * dice.randint(1, 30) + "cd" * dice.randint(1, 30) for _ in range(100)]
    tokenizers = [tok.load("bytes"), *(tok.train([pair] * 2, 258, val_frac=0) for pair in ("ab", "cd"))]
    tokenizers[1].name, tokenizers[2].name = "ab", "cd"
    comparisons = [tok.compare(documents, order) for order in itertools.permutations(tokenizers)]
    assert len({result.tokens for result in comparisons[0].results}) == 3
    [verdict] = {comparison.verdict for comparison in comparisons}
    assert verdict.startswith(("ab and cd tie", "cd and ab tie"))
    rows = {name: values for name, _, values in figure_rows(comparisons[-1])}
    assert [value.startswith("a tie") for value in rows["Against the baseline"]] == [False, True, False]


def test_advice_from_little_text_is_withheld_with_how_much_it_needs(tiny):
    advice = tok.sweep(DOCUMENTS[:8], tiny, model_params=1000, width=128).advice
    assert (advice.recommended, advice.rare_share) == (None, None)
    assert "needs at least 8 kB" in advice.withheld


def test_the_rare_share_of_little_text_is_withheld_with_how_much_it_needs(tiny):
    comparison = tok.compare(DOCUMENTS[:50], tiny)
    assert (comparison.results[0].rare_share, comparison.results[0].tokens_for_rare_share) == (None, 9000)
    assert figure_rows(comparison)[-1][2] == ["needs 9k tokens"]
    assert tok.compare(DOCUMENTS * 2, tiny).results[0].rare_share > 0


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_sweep_holds_one_groups_curve_at_a_time():
    gpt2 = helpers.real("gpt2")
    corpora = [
        tok.Corpus([{"text": "a fox", "g": n % most} for n in range(300)], group_column="g") for most in (1, 300)
    ]
    tok.sweep(corpora[0], gpt2)
    one, many = (peak_of(lambda corpus=corpus: tok.sweep(corpus, gpt2)) for corpus in corpora)
    assert many < 1.2 * one


@pytest.mark.slow
def test_a_comparison_holds_a_few_tokenizers_at_a_time(tiny, corpus_file, tmp_path):
    cuts = [f"{tiny.save(tmp_path, force=True)}@{size}" for size in range(800, 812)]
    few, many = (peak_of(lambda some=some: tok.compare(DOCUMENTS, some, threads=1)) for some in (cuts[:3], cuts))
    assert many < 1.5 * few
    together = tok.compare(corpus_file, cuts).results
    assert [result.tokens for result in together] == [sum(map(len, tok.load(c).encode_batch(DOCUMENTS))) for c in cuts]
