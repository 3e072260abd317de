import itertools
import json
import random
import re
import shlex
from dataclasses import replace

import pytest

import tok
from tests import helpers
from tests.tokenizer.test_gguf import llama_cpp
from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.sweep.size_advice import Model
from tok.api.corpora import split_corpus
from tok.choosing import explanation, ranking
from tok.choosing.margin import margin_of_error
from tok.choosing.result import Candidate
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions
from tok.tokenizer.io.formats.tiktoken_ranks import usage_lines

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")


@pytest.fixture(autouse=True)
def nothing_well_known(monkeypatch):
    monkeypatch.setattr("tok.api.choose._WELL_KNOWN", ("bytes",))


@pytest.fixture
def no_conversions(monkeypatch):
    """Conversions take most of the time on a small corpus, so tests of other things take them as exact."""
    monkeypatch.setattr("tok.choosing.requirements.why_not_exact", lambda tokenizer, to: None)


@pytest.fixture
def corpus(tmp_path):
    return helpers.write_phrases(tmp_path / "corpus")


def language(letters, seed):
    """Return a writer of one-line documents, whose words have a long tail of rare ones."""
    dice = random.Random(seed)
    words = ["".join(dice.choices(letters, k=dice.randint(3, 9))) for _ in range(20_000)]
    ranks = range(1, len(words) + 1)
    weights = list(itertools.accumulate(1 / rank for rank in ranks))
    return lambda documents: [" ".join(dice.choices(words, cum_weights=weights, k=100)) for _ in range(documents)]


@pytest.mark.slow
def test_the_default_pick_gives_its_ids_in_every_runtime_and_superbpe_is_an_alternative(corpus, tmp_path):
    hindi = helpers.LANGUAGES["hin_Deva"]
    helpers.write_jsonl(corpus / "hi.jsonl", hindi.splitlines())
    result = tok.choose(corpus, "1M", width=64, preset="chatml-tools", added_token=["<plan>"], max_vocab_size=1500)
    pick = result.tokenizer
    assert (result.chosen.pattern, result.runtimes.keys()) == ("qwen35", {"transformers", "tiktoken", "llama.cpp"})
    assert max(each.vocab_size for each in result.candidates) == 1408
    assert result.candidates[0].tokenizer == "superbpe"  # the text is made of phrases
    assert result.would_change[0].startswith("With only --runtime transformers: superbpe")
    assert "Marin" in " ".join(result.reasons)
    assert "lacks <|endoftext|>" in next(each for each in result.candidates if not each.method).why_excluded
    assert pick.decode(pick.encode("<plan><|im_end|>", allow_special=True), skip_special=True) == "<plan>"
    assert "Every digit is a token" in str(tok.check(pick).findings)

    text = f"{hindi} 1234567 <think>re\u0301sume\u0301"
    tok.convert(pick, tmp_path / "ranks", to="tiktoken")
    in_tiktoken = {"text": text}
    exec(usage_lines(pick.backend, tmp_path / "ranks"), in_tiktoken)
    assert in_tiktoken["ids"] == pick.encode(text)
    tok.convert(pick, tmp_path / "gguf", to="gguf")
    assert llama_cpp(tmp_path / "gguf" / "tokenizer.gguf", text) == pick.encode(text)


@pytest.mark.slow
def test_with_no_requirements_superbpe_wins_and_the_figures_are_those_of_the_commands(corpus, tmp_path):
    waivers = "--runtime", "transformers", "--allow-uneven-digits", "--allow-split-marks"
    result = helpers.run_json("choose", corpus, "--model-params", "1M", "--width", 64, *waivers, "-o", tmp_path / "out")
    by_name = {each["tokenizer"]: each for each in result["candidates"]}
    assert by_name.keys() == {"bpe-qwen35", "bpe-o200k", "bpe-llama3", "bpe-gpt2", "superbpe", "parity", "bytes"}
    assert (result["choice"], by_name["superbpe"]["pattern"]) == ("superbpe", "o200k")
    assert {each["name"] for each in result["requirements"] if not each["holds"]} == {"tiktoken", "llama.cpp"}
    assert tok.load(tmp_path / "out").sha256 == by_name["superbpe"]["sha256"]
    for name in ("bpe-gpt2", "superbpe", "parity"):
        found = by_name[name]
        again = tok.load(helpers.run_json(*shlex.split(found["command"])[1:])["path"])
        [measured] = tok.compare(corpus, again, on="val").results
        assert again.sha256 == found["sha256"]
        assert found["bytes_per_token"] == pytest.approx(measured.fair_bytes_per_token, rel=0.005)
        assert found["cost"] == pytest.approx(6 * (10**6 + again.vocab_size * 64) / found["bytes_per_token"])
        assert found["cost"] == pytest.approx(min(6 * (10**6 + size * 64) / rate for size, rate in found["curve"]))
    assert "llama.cpp" in result["would_change"][0]
    assert (
        helpers.request(*shlex.split(result["command"])[1:]).requirements.record().items() <= result["settings"].items()
    )


@pytest.mark.slow
def test_requirements_that_nothing_meets_are_refused_before_any_text_is_read(tmp_path):
    with pytest.raises(tok.TokError) as refusal:
        tok.choose(tmp_path / "missing", "1M", digits=3)
    reason = "it would not give the same ids in llama.cpp"
    for part in ("with `digits=", reason, 'runtime="tiktoken"', "allow_split_marks=True"):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runtime": ["vllm"]}, "is one of transformers, tiktoken, llama.cpp"),
        ({"runtime": []}, "needs at least one"),
        ({"reserve": 600, "max_vocab_size": 900}, "at least 1,024 with these special tokens"),
        ({"mix": {"en": 1, "pll": 1}}, "Did you mean 'pl'"),
        ({"eval": "missing.txt"}, "missing.txt"),
    ],
)
def test_bad_options_are_named(corpus, no_conversions, options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.choose(corpus, "1M", **options)


@pytest.mark.slow
def test_a_winner_whose_conversion_fails_gives_way_to_the_next(corpus, monkeypatch):
    def why_not_exact(tokenizer, to):
        return "it differs." if (tokenizer.name, to) == ("superbpe", "gguf") else None

    monkeypatch.setattr("tok.choosing.requirements.why_not_exact", why_not_exact)
    result = tok.choose(corpus, "1M", width=64)
    assert (result.candidates[0].tokenizer, result.candidates[0].fails) == ("superbpe", {"llama.cpp": "it differs."})
    assert result.chosen.method != "superbpe"


@pytest.mark.slow
def test_a_mix_weights_the_training_and_the_cost(tmp_path, no_conversions):
    mix = {"small": 60, "web": 30, "code": 10}
    writers = {"small": language("ąęższcwyk", 1), "web": language("etaoinshr", 2), "code": language("xqzbdfgjv", 3)}
    (corpus := tmp_path / "corpus").mkdir()
    for name, documents in (("small", 70), ("web", 1200), ("code", 600)):
        helpers.write_jsonl(corpus / f"{name}.jsonl", writers[name](documents))
    helpers.write_jsonl(corpus / "unwanted.jsonl", language("абвгд", 4)(100))
    other = [text for name, share in mix.items() for text in writers[name](3 * share)]
    result = tok.choose(corpus, "1M", width=256, mix=mix, eval=tok.Corpus(other))

    plain = next(each for each in result.candidates if each.tokenizer == "bpe-qwen35")
    assert plain.bytes_per_token == pytest.approx(100 / sum(share / plain.groups[name] for name, share in mix.items()))
    assert plain.groups.keys() == mix.keys()
    by_hand, unmixed = (tok.train(corpus, plain.vocab_size, pattern="qwen35", mix=each) for each in (mix, None))
    figures = [each.bytes_per_token for each in tok.compare(other, [by_hand, unmixed, result.tokenizer]).results]
    assert plain.eval_bytes_per_token > 0.99 * figures[0] > 1.05 * figures[1]
    assert result.chosen.eval_bytes_per_token == figures[2]


@pytest.mark.slow
def test_near_copies_do_not_flatter_the_figures(no_conversions):
    write, dice = language("etaoinshrdlu", 0), random.Random(0)

    def near_copy(text):
        words = text.split()
        for place in dice.sample(range(len(words)), 8):
            words[place] = "the"
        return " ".join(words)

    copies = [near_copy(text) for text in write(300) for _ in range(5)]
    result = tok.choose(copies, "100M")
    fresh = [near_copy(text) for text in write(200)]
    [on_fresh], [flattered] = (
        tok.compare(text, result.tokenizer, on=on).results for text, on in ((fresh, "all"), (copies, "val"))
    )
    assert flattered.bytes_per_token > 1.05 * on_fresh.bytes_per_token
    assert result.chosen.bytes_per_token == pytest.approx(on_fresh.bytes_per_token, rel=0.04)
    assert 0.3 < float(re.search(r"could differ by ([\d.]+)%", result.text)[1]) < 4
    assert result.retraining.bytes > 0.9 * sum(map(len, copies))
    assert result.headline.endswith("a larger corpus might justify more")


def test_the_margin_of_error_keeps_each_group_at_its_share():
    """All documents of a group cost the same for each byte, so other documents would give the same figure."""
    dice, tokenizer = random.Random(0), tok.train(["ab"] * 2, 258, val_frac=0)
    rows = [{"text": pair * dice.randint(1, 30) ** 2, "kind": pair} for pair in ("ab", "cd") * 100]
    text = split_corpus(tok.Corpus(rows, group_column="kind"), SplitOptions(val_frac=0.5), WorkerOptions())
    [measured] = Evaluator(text).measure([(tokenizer, "val")], keep=False)
    assert margin_of_error(measured, 0) == pytest.approx(0)


@pytest.mark.slow
def test_boilerplate_is_neither_learned_nor_measured(no_conversions):
    notice = "Zzyzx Qwv grants you no licence whatsoever to this document.\n"
    texts = language("etaoinshr", 0)(400)
    result = tok.choose([notice + text for text in texts], "1M")
    assert not [token for token in result.tokenizer.backend.token_bytes if b"Zz" in token]
    new = [text for text in texts if result.split.share_of(result.split.digest((notice + text).encode()))]
    assert result.chosen.bytes_per_token == tok.compare(new, result.tokenizer).results[0].bytes_per_token


@pytest.mark.slow
def test_a_corpus_of_nothing_but_copies_is_measured_with_a_warning(no_conversions):
    lines, dice = language("etaoinshr", 0)(30), random.Random(0)
    result = tok.choose(["\n".join(dice.sample(lines, 4)) for _ in range(150)], "1M")
    assert "is in the training text too" in result.warnings[0]


@pytest.mark.slow
def test_the_winner_is_trained_again_within_the_budget(tmp_path, no_conversions):
    helpers.write_jsonl(path := tmp_path / "large.jsonl", language("etaoinshr", 0)(2000))
    result = tok.choose(tok.Corpus(path, max_bytes=300_000), "100M", train_bytes="600k")
    assert 550_000 < result.retraining.bytes <= 600_000
    assert result.headline.endswith("a larger sample might justify more")
    again = tok.load(helpers.run_json(*shlex.split(result.chosen.command)[1:])["path"])
    assert again.sha256 == result.chosen.sha256 == result.tokenizer.sha256


@pytest.mark.slow
def test_a_limit_that_the_user_gives_holds_for_the_winner_too(tmp_path, no_conversions):
    helpers.write_jsonl(path := tmp_path / "large.jsonl", language("etaoinshr", 0)(1000))
    for result in (tok.choose(tok.Corpus(path, max_bytes="300k"), "1M"), tok.choose(path, "1M", train_bytes="300k")):
        assert 250_000 < result.tokenizer.training["train"]["bytes"] <= 300_000


@pytest.mark.slow
def test_the_commands_repeat_a_choice_on_a_sample_of_a_mix(tmp_path, monkeypatch, no_conversions):
    monkeypatch.setattr("tok.choosing.sample.SAMPLE_BYTES", 600_000)
    (corpus := tmp_path / "corpus").mkdir()
    helpers.write_jsonl(corpus / "web.jsonl", language("etaoinshr", 0)(1500))
    helpers.write_jsonl(corpus / "small.jsonl", language("xqzbdfgjv", 1)(300))
    result = tok.choose(corpus, "1M", mix={"small": 90, "web": 10})
    assert result.retraining.bytes > 1_000_000
    other = next(each for each in result.candidates if each.tokenizer == "bpe-o200k")
    in_sample = tok.load(helpers.run_json(*shlex.split(other.command)[1:])["path"])
    assert in_sample.sha256 == other.sha256
    assert helpers.run_json(*shlex.split(result.command)[1:], "-o", tmp_path / "again")["choice"] == result.choice
    assert tok.load(tmp_path / "again").sha256 == result.chosen.sha256


@pytest.mark.slow
def test_a_larger_sample_is_not_advised_where_the_group_that_lacks_text_is_all_in_it(tmp_path, no_conversions):
    (corpus := tmp_path / "corpus").mkdir()
    helpers.write_jsonl(corpus / "web.jsonl", language("etaoinshr", 0)(1000))
    helpers.write_jsonl(corpus / "small.jsonl", language("xqzbdfgjv", 1)(150))
    result = tok.choose(tok.Corpus(corpus, max_bytes="300k"), "100M", mix={"small": 90, "web": 10})
    assert result.size_limited_by == "corpus"


@pytest.mark.slow
def test_a_sample_weighs_each_group_as_the_corpus_does(corpus, monkeypatch, no_conversions):
    helpers.write_jsonl(corpus / "ru.jsonl", helpers.LANGUAGES["rus_Cyrl"].splitlines())
    monkeypatch.setattr("tok.choosing.sample.SAMPLE_BYTES", 300_000)
    result = tok.choose(corpus, "1M")
    assert result.corpus["options"] == {"max_bytes": 300_000}
    assert result.retraining.bytes > 350_000
    sizes = {name: group.bytes for name, group in tok.compare(corpus, "bytes").results[0].groups.items()}
    for candidate in result.candidates:
        tokens = sum(size / candidate.groups[name] for name, size in sizes.items())
        assert candidate.bytes_per_token == pytest.approx(sum(sizes.values()) / tokens)


@pytest.mark.slow
def test_a_stream_of_one_group_gets_no_parity(corpus, no_conversions):
    texts = (json.loads(line)["text"] for path in corpus.iterdir() for line in path.read_bytes().splitlines())
    result = tok.choose(texts, "1M")
    assert {each.method for each in result.candidates} == {"bpe", "superbpe", None}
    assert result.tokenizer.sha256 == result.chosen.sha256


@pytest.mark.slow
def test_a_tokenizer_that_has_seen_the_held_out_text_cannot_win(corpus, no_conversions):
    cheat, honest = tok.train(corpus, 2000, method="superbpe", val_frac=0), tok.train(corpus, 400, val_frac=0.1, seed=7)
    result = tok.choose(corpus, "1B", tokenizers=[cheat, honest])
    assert (result.split.val_frac, result.split.seed) == (0.1, 7)
    assert [each.tokenizer for each in result.candidates if "seen" in str(each.why_excluded)] == ["trained"]
    assert result.choice != "trained"


@pytest.mark.slow
def test_the_report_holds_the_evidence_and_escapes_names(corpus, tmp_path, no_conversions):
    (corpus / "pl.jsonl").rename(corpus / "<b>.jsonl")
    helpers.run("choose", corpus, "--model-params", "1M", "--report", path := tmp_path / "choice.html")
    body = path.read_text(encoding="utf-8").partition("<h1>")[2]
    assert "<b>" not in body
    for part in (
        "&lt;b&gt;",
        "tok choose ",
        "tok train ",
        "seed 42",
        "✓ Same ids",
        "Cost is not quality",
        "<bdi>",
        "Plotly.newPlot",
    ):
        assert part in body


def test_too_little_text_says_what_is_needed(corpus, no_conversions):
    with pytest.raises(tok.TokError, match=r"too little text.*at least 205 ?kB.*larger corpus"):
        tok.choose(["a few words"], "1M")
    with pytest.raises(tok.TokError, match="Change `val_frac`"):
        tok.choose(corpus, "1M", val_frac=0)


@pytest.mark.parametrize(
    ("cheaper", "dearer", "winner", "why"),
    [
        ({}, {}, "cheaper", "slightly cheaper"),
        ({"gives_up": ["One.", "Two."]}, {}, "cheaper", "slightly cheaper"),
        ({"method": None}, {}, "dearer", "trained on this text"),
        ({"fails": {"llama.cpp": ""}}, {"fails": {"digits": "", "marks": ""}}, "dearer", "more runtimes"),
        ({"fails": {"marks": ""}}, {"fails": {"digits": ""}}, "dearer", "combining marks"),
        ({"vocab_size": 70_000}, {}, "dearer", "16 bits"),
        ({"method": "superbpe"}, {}, "dearer", "plain BPE"),
        ({"method": "superbpe"}, {"groups": {"a": 2, "b": 5}}, "cheaper", "compresses worst"),
        ({"method": "superbpe"}, {"cost": 102}, "cheaper", "needs the least"),
    ],
)
def test_a_tie_is_broken_by_facts(cheaper, dearer, winner, why):
    usual = Candidate("cheaper", "bpe", 512, 4, 100, {"a": 3, "b": 5}, "a", "", [], [], [(512, 4)])
    both = [replace(usual, **cheaper), replace(usual, **{"tokenizer": "dearer", "cost": 100.5, **dearer})]
    ranking.mark_ties(both, tok.compare(["text"], ["bytes", "bytes"]).results)
    chosen = ranking.pick(both)
    assert chosen.tokenizer == winner
    assert why in next(explanation.reasons(both, chosen, Model(1, 1, 1)))


@pytest.mark.slow
def test_its_command_names_a_tokenizer_as_it_was_given(corpus, tiny, tmp_path, no_conversions):
    given = f"short={tiny.save(tmp_path / 'tiny')}"
    assert given in shlex.split(tok.choose(corpus, "1M", width=64, tokenizers=[given]).command)
