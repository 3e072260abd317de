import json
import shlex

import pytest

import tok
from tests import helpers
from tok.analysis.sweep.size_advice import Model
from tok.choosing import explanation, ranking
from tok.choosing.result import Candidate

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")


@pytest.fixture(autouse=True)
def nothing_well_known(monkeypatch):
    monkeypatch.setattr("tok.api.choose._WELL_KNOWN", ("bytes",))


@pytest.fixture
def corpus(tmp_path):
    return helpers.write_phrases(tmp_path / "corpus")


def test_its_figures_are_those_of_the_tokenizers_that_its_commands_train(corpus, tmp_path):
    result = helpers.run_json("choose", corpus, "--model-params", "1M", "--width", 64, "-o", tmp_path / "chosen")
    by_name = {each["tokenizer"]: each for each in result["candidates"]}
    assert by_name.keys() == {"bpe-o200k", "bpe-llama3", "bpe-gpt2", "superbpe", "parity", "bytes"}
    assert result["choice"] == "superbpe"  # the text is made of phrases
    assert tok.load(tmp_path / "chosen").sha256 == by_name["superbpe"]["sha256"]
    for name in ("bpe-gpt2", "superbpe", "parity"):
        found = by_name[name]
        again = tok.load(helpers.run_json(*shlex.split(found["command"])[1:])["path"])
        [measured] = tok.compare(corpus, again, on="val").results
        assert (again.sha256, measured.fair_bytes_per_token) == (found["sha256"], found["bytes_per_token"])
        assert found["cost"] == pytest.approx(6 * (10**6 + again.vocab_size * 64) / measured.fair_bytes_per_token)
        assert found["cost"] == pytest.approx(min(6 * (10**6 + size * 64) / rate for size, rate in found["curve"]))
    assert "llama.cpp" in result["would_change"][0]
    assert helpers.run_json(*shlex.split(result["command"])[1:])["candidates"] == result["candidates"]


def test_a_large_corpus_is_sampled_and_its_figures_weigh_each_group_as_the_corpus_does(corpus, monkeypatch):
    helpers.write_jsonl(corpus / "ru.jsonl", helpers.LANGUAGES["rus_Cyrl"].splitlines())
    monkeypatch.setattr("tok.choosing.sample.SAMPLE_BYTES", 300_000)
    result = tok.choose(corpus, "1M")
    assert result.corpus["options"] == {"max_bytes": 300_000}
    sizes = {name: group.bytes for name, group in tok.compare(corpus, "bytes").results[0].groups.items()}
    for candidate in result.candidates:
        tokens = sum(size / candidate.groups[name] for name, size in sizes.items())
        assert candidate.bytes_per_token == pytest.approx(sum(sizes.values()) / tokens)


def test_a_stream_of_one_group_gets_no_parity(corpus):
    texts = (json.loads(line)["text"] for path in corpus.iterdir() for line in path.read_bytes().splitlines())
    result = tok.choose(texts, "1M")
    assert {each.method for each in result.candidates} == {"bpe", "superbpe", None}
    assert result.tokenizer.sha256 == result.chosen.sha256


def test_a_tokenizer_that_has_seen_the_held_out_text_cannot_win(corpus):
    cheat, honest = tok.train(corpus, 2000, method="superbpe", val_frac=0), tok.train(corpus, 400, val_frac=0.1, seed=7)
    result = tok.choose(corpus, "1B", tokenizers=[cheat, honest])
    assert (result.split.val_frac, result.split.seed) == (0.1, 7)
    assert [each.tokenizer for each in result.candidates if each.why_excluded] == ["trained"]
    assert result.choice != "trained"


def test_the_report_holds_the_evidence_and_escapes_names(corpus, tmp_path):
    (corpus / "pl.jsonl").rename(corpus / "<b>.jsonl")
    helpers.run("choose", corpus, "--model-params", "1M", "--report", path := tmp_path / "choice.html")
    body = path.read_text(encoding="utf-8").partition("<h1>")[2]
    assert "<b>" not in body
    for part in ("&lt;b&gt;", "tok choose ", "tok train ", "seed 42", "Cost is not quality", "<bdi>", "Plotly.newPlot"):
        assert part in body


def test_too_little_text_says_what_is_needed(corpus):
    with pytest.raises(tok.TokError, match=r"too little text.*at least 205 ?kB.*larger corpus"):
        tok.choose(["a few words"], "1M")
    with pytest.raises(tok.TokError, match="Change `val_frac`"):
        tok.choose(corpus, "1M", val_frac=0)


@pytest.mark.parametrize(("cost", "worst", "winner"), [(100.5, 3, "plain"), (102, 3, "bold"), (100.5, 2, "bold")])
def test_a_tie_goes_to_the_fairer_and_then_to_the_one_that_gives_up_less(cost, worst, winner):
    def candidate(name, cost, worst, gives_up):
        return Candidate(name, "bpe", 512, 4, cost, {"a": worst, "b": 5}, "a", "", [], gives_up, [(512, 4)])

    both = [candidate("bold", 100, 3, ["something"]), candidate("plain", cost, worst, [])]
    ranking.mark_ties(both, tok.compare(["text"], ["bytes", "bytes"]).results)
    chosen = ranking.pick(both)
    assert chosen.tokenizer == winner
    assert ("ties with" in next(explanation.reasons(both, chosen, Model(1, 1, 1)))) == (cost < 101)


def test_its_command_names_a_tokenizer_as_it_was_given(corpus, tiny, tmp_path):
    given = f"short={tiny.save(tmp_path / 'tiny')}"
    assert given in shlex.split(tok.choose(corpus, "1M", width=64, tokenizers=[given]).command)
