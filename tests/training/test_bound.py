"""The bound on tokens, against brute force and a linear-programming solver, and the method that rounds it."""

import random
import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, LANGUAGES, VARIED, count
from tok.api import sweep as sweep_api
from tok.charts import size_charts
from tok.charts.palette import Palette
from tok.kernels.packing import PADDING
from tok.pretokens.counts import PretokenCounts
from tok.training.optimum import candidates, solver, vocabulary
from tok.training.optimum.bound import min_tokens


def table_of(words):
    table = PretokenCounts()
    data = np.frombuffer(bytearray(b"".join(words) + bytes(PADDING)), np.uint8)
    table.add(data, np.cumsum([0, *map(len, words)]), np.array(list(words.values())))
    return table


def spans(word):
    return combinations(range(len(word) + 1), 2)


def fewest_tokens(word, tokens):
    fewest = list(range(len(word) + 1))
    for start, end in spans(word):
        if end - start == 1 or word[start:end] in tokens:
            fewest[end] = min(fewest[end], fewest[start] + 1)
    return fewest[-1]


def optimum(words, room):
    substrings = {word[start:end] for word in words for start, end in spans(word) if end - start > 1}
    return min(
        sum(uses * fewest_tokens(word, tokens) for word, uses in words.items())
        for tokens in combinations(substrings, min(room, len(substrings)))
    )


def random_words(seed):
    rng = random.Random(seed)
    letters = rng.choice([b"ab", b"abc"])
    return {bytes(rng.choices(letters, k=rng.randint(1, 6))): rng.choice([1, 1, 2, 5, 40, 900]) for _ in range(5)}


def relaxed_optimum(words, room):
    """Solve the whole linear program, with every substring in it."""
    highspy = pytest.importorskip("highspy")
    program = highspy.Highs()
    program.silent()
    selections = {}
    for word, uses in words.items():
        flows = {span: program.addVariable(0, 1, uses) for span in spans(word)}
        for (start, end), flow in flows.items():
            if end - start > 1:
                if word[start:end] not in selections:
                    selections[word[start:end]] = program.addVariable(0, 1)
                program.addConstr(flow <= selections[word[start:end]])
        for node in range(len(word)):
            leaving = program.qsum(flows[node, end] for end in range(node + 1, len(word) + 1))
            arriving = program.qsum(flows[start, node] for start in range(node))
            program.addConstr(leaving - arriving == int(node == 0))
    program.addConstr(program.qsum(selections.values()) <= room)
    program.run()
    return program.getObjectiveValue()


@pytest.mark.slow
def test_the_bound_never_exceeds_the_optimum_however_early_it_stops():
    reached = 0
    for seed in range(8):
        words, rooms = random_words(seed), [0, 1, 2, 3]
        best = [optimum(words, room) for room in rooms]
        for steps in (0, 5, 60):
            bounds = min_tokens(table_of(words), rooms, steps=steps)
            assert all(np.less_equal(bounds, best)), (seed, steps)
        reached += sum(np.array(bounds) >= 0.99 * np.array(best))
    assert reached >= 28  # of 32, so a bound of nothing would not pass


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "value"), [("_LONGEST_SHARED", 2), ("_MAX_EDGES", 3), ("LONGEST_PRETOKEN", 4)])
def test_it_holds_where_the_listing_is_cut_short(limit, value, monkeypatch):
    monkeypatch.setattr(candidates, limit, value)
    for words in map(random_words, range(12)):
        assert sum(words.values()) <= min_tokens(table_of(words), [2], steps=60)[0] <= optimum(words, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("language", "room"), [("eng_Latn", 20), ("pol_Latn", 60)])
def test_it_is_within_a_percent_of_the_linear_program(language, room):
    words = Counter(re.findall(rb" ?[^ ]+", LANGUAGES[language][:700].encode()))
    assert min_tokens(table_of(words), [room])[0] == pytest.approx(relaxed_optimum(words, room), rel=0.01)


@pytest.mark.slow
def test_a_sweep_has_the_bound_at_every_size(tiny, corpus_file):
    sizes = [257, 400, 700]
    result = tok.sweep(corpus_file, tiny, sizes=sizes, bound=True)
    assert [row.tokens for row in result.sizes] == [count(tiny.at_size(size), DOCUMENTS) for size in sizes]
    assert result.sizes[0].min_tokens == result.bytes
    assert all(0.7 * row.tokens < row.min_tokens < row.tokens for row in result.sizes[1:])
    assert "sample" not in result.bound_note
    printed = helpers.cli("sweep", corpus_file, "--method", "bpe", "--sizes", 300, "--bound")[1]
    assert re.search(r"No vocabulary of 300 can save more than \d\.\d% of the tokens of bpe", printed)


@pytest.mark.slow
def test_a_large_corpus_is_compared_on_the_bounds_own_sample(tiny, corpus_file, monkeypatch):
    monkeypatch.setattr(sweep_api, "BOUND_BYTES", 8000)
    result = tok.sweep(corpus_file, tiny, sizes=[257, 300], bound=True)
    assert result.sizes[0].min_tokens == result.sizes[0].tokens == result.bytes <= 8000
    assert "same sample" in result.bound_note


@pytest.mark.slow
def test_the_bound_holds_for_a_wordpiece_which_has_no_byte_tokens():
    text = LANGUAGES["eng_Latn"].encode("ascii", "ignore").decode()
    result = tok.sweep([text], method=["bpe", "wordpiece"], sizes=[260, 300], bound=True)
    assert not any(curve.loses_text for curve in result.curves)
    assert all(row.min_tokens <= row.tokens for curve in result.curves for row in curve.sizes)


@pytest.mark.slow
def test_a_curve_that_passes_the_bound_by_losing_text_says_so():
    with pytest.warns(tok.TokWarning, match="loses text"):
        result = tok.sweep(list(LANGUAGES.values()), method=["wordpiece"], sizes=[260], bound=True)
    assert result.sizes[0].tokens < result.sizes[0].min_tokens
    assert "wordpiece (loses text)" in str(result)
    assert size_charts.methods(result, Palette()).data[0].name == "wordpiece (loses text)"


def test_one_huge_pretoken_counts_as_one_token():
    assert min_tokens(table_of({b"a" * 10**5: 3, b"ab": 2}), [1]) == [5]


@pytest.mark.slow
def test_min_tokens_splits_into_the_fewest_and_beats_bpe():
    texts = [text for name, text in LANGUAGES.items() if name.endswith("Latn")]
    ours, bpe = (tok.train(texts, 900, method=method, val_frac=0) for method in ("min-tokens", "bpe"))
    assert (ours.kind, ours.vocab_size) == ("Unigram", 900)
    assert count(ours, texts) < count(bpe, texts)
    tokens = set(ours.backend.token_bytes)
    words = bpe.backend.pretokens(LANGUAGES["eng_Latn"])
    assert len(ours.encode(LANGUAGES["eng_Latn"])) == sum(fewest_tokens(word, tokens) for word in words)
    assert ours.decode_batch(ours.encode_batch(VARIED)) == VARIED


@pytest.mark.slow
def test_min_tokens_is_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(solver, "_EDGES_FOR_THREADS", 0)
    one, three = (tok.train(DOCUMENTS, 600, method="min-tokens", threads=threads) for threads in (1, 3))
    assert one.sha256 == three.sha256


@pytest.mark.slow
def test_min_tokens_samples_the_rare_pretokens_of_a_large_text(monkeypatch):
    whole = tok.train(DOCUMENTS, 600, method="min-tokens", val_frac=0)
    monkeypatch.setattr(vocabulary, "_MAX_TEXT_BYTES", 8000)
    thinned = tok.train(DOCUMENTS, 600, method="min-tokens", val_frac=0)
    assert count(whole, DOCUMENTS) < count(thinned, DOCUMENTS) < 1.2 * count(whole, DOCUMENTS)


@pytest.mark.slow
@pytest.mark.parametrize("max_piece_bytes", [0, 2, 16])
def test_min_tokens_cuts_long_pretokens_between_characters(max_piece_bytes):
    texts = ["今天天气很好" * 300, "今天天气很冷" * 300] * 2
    tokenizer = tok.train(texts, 305, method="min-tokens", max_piece_bytes=max_piece_bytes, min_frequency=1, val_frac=0)
    assert tokenizer.decode_batch(tokenizer.encode_batch(texts)) == texts
    assert count(tokenizer, texts) <= sum(map(len, texts))


@pytest.mark.slow
@pytest.mark.parametrize("text", ["ACGT" * 1040, "-" * 4300], ids=["short last piece", "long last piece"])
def test_min_tokens_gives_a_token_to_the_equal_pieces_of_a_long_pretoken(text):
    tokenizer = tok.train([text, text], 300, method="min-tokens", val_frac=0)
    assert len(tokenizer.encode(text)) == 17  # pieces of up to 256 bytes
