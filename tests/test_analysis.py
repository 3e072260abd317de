import csv
import io
import json
import random

import numpy as np
import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, real
from tok.analysis import metrics, token_table
from tok.analysis.adviser import Model
from tok.analysis.size_reader import SizeReader
from tok.charts import comparison_charts as charts
from tok.charts import report, tables
from tok.studio.differing import document_text
from tok.tokenizer.compiled.bulk_encoder import BulkEncoder


def count(tokenizer, texts):
    return sum(map(len, tokenizer.encode_batch(texts)))


def test_reference_values():
    assert metrics.gini([2, 4, 6]) == pytest.approx(2 / 9)
    assert metrics.renyi_efficiency([3, 2, 1, 1], 4) == pytest.approx(0.8265064834)
    assert metrics.rare_share(np.array([990, 10, 0, 0]), 4, 10_000) == 0.5
    assert [Model(3 * 10**9, 3200, 1).published_estimate, Model(7 * 10**9, 4096, 1).published_estimate] == [
        42538,
        67450,
    ]
    assert tok.compare(["café"], tok.train(["caf"] * 2, 259, val_frac=0)).results[0].fragment_rate == pytest.approx(
        2 / 3
    )


def test_figures_equal_a_direct_count(tiny, small_parts, tmp_path):
    rows = [{"text": line, "lang": name} for name, text in helpers.LANGUAGES.items() for line in text.splitlines()]
    corpus = tok.Corpus(helpers.write_jsonl(tmp_path / "a.jsonl", rows), group_column="lang")
    comparison, ids = tok.compare(corpus, [tiny, "bytes"]), [i for row in tiny.encode_batch(DOCUMENTS) for i in row]
    ours, plain = comparison.results
    assert (ours.documents, ours.bytes, ours.tokens, plain.bytes_per_token) == (
        288,
        len("".join(DOCUMENTS).encode()),
        len(ids),
        1,
    )
    assert ours.chars_per_token == len("".join(DOCUMENTS)) / len(ids)
    assert ours.fertility == len(ids) / len(" ".join(DOCUMENTS).split())
    assert ours.utilisation == len(set(ids)) / 900
    assert ours.groups["pol_Latn"].tokens == count(tiny, helpers.LANGUAGES["pol_Latn"].splitlines())
    assert (ours.groups["pol_Latn"].fertility_meaningful, ours.groups["jpn_Jpan"].fertility_meaningful) == (True, False)
    assert ours.overlap["bytes"] == 256 / 899
    assert comparison.verdict.startswith("trained needs the fewest tokens")
    assert comparison.to_frame()["tokens"].tolist() == [ours.tokens, plain.tokens]
    most = comparison.differing[0]
    assert len(tiny.encode(document_text(comparison, most.part, most.position))) == most.tokens


@pytest.mark.parametrize("sampled", [10_000, 60])
def test_the_interval_covers_a_known_difference(sampled, monkeypatch):
    monkeypatch.setattr("tok.analysis.measurement.SAMPLED_DOCUMENTS", sampled)
    pairs, plain, dice, covered = tok.train(["ab"] * 2, 258, val_frac=0), tok.load("bytes"), random.Random(0), 0
    for trial in range(300):  # "ab" saves one token of two, and on average stands beside as many "c": 1 in 3
        documents = ["ab" * dice.randint(1, 30) + "c" * dice.randint(1, 30) for _ in range(120)]
        low, high = tok.compare(documents, [plain, pairs], seed=trial).results[1].difference_interval
        covered += low <= -1 / 3 <= high
    assert 0.90 <= covered / 300 <= 0.99
    assert tok.compare(documents[:19], [plain, pairs]).results[1].difference_interval is None


def test_a_tokenizer_that_loses_text_cannot_win():
    dna = tok.compare(["".join(random.Random(0).choices("ACGT", k=1000))], [real("bert-base-uncased"), "bytes"])
    assert (dna.results[0].tokens, dna.results[0].unknown_rate, dna.results[0].first_change.decoded) == (1, 1, "[UNK]")
    chinese = tok.compare([helpers.LANGUAGES["zho_Hans"]], [real("t5-small"), real("gpt2")])
    for comparison, winner in ((dna, "bytes"), (chinese, "gpt2")):
        assert comparison.results[0].tokens < comparison.results[1].tokens
        assert not comparison.results[0].lossless
        assert comparison.verdict.startswith(winner)
        assert comparison.verdict.endswith("cannot win.")
    assert tok.compare(["a\x04b"], real("smollm2")).results[0].loses_text


def test_flores_premium_and_a_normaliser_that_may_win(reference):
    parity = tok.compare(reference / "flores", real("cl100k_base"), parallel="eng_Latn").results[0]
    assert round(parity.groups["hin_Deva"].premium, 2) == 4.79
    hindi = tok.compare(reference / "flores" / "hin_Deva.txt", [real("pythia"), "bytes"])
    assert (hindi.results[0].fidelity, hindi.verdict.split()[0]) == ("normalises", "pythia")


def test_parallel_text_as_flores_is_downloaded(tiny, tmp_path):
    for folder, lines in (("dev", slice(10)), ("devtest", slice(10, None))):
        (tmp_path / folder).mkdir()
        (tmp_path / f"metadata_{folder}.tsv").write_text("URL\tdomain\n")
        for name in ("eng_Latn", "hin_Deva"):
            (tmp_path / folder / f"{name}.{folder}").write_text(
                "".join(helpers.LANGUAGES[name].splitlines(True)[lines])
            )
    (tmp_path / "README").write_text("about")
    result = tok.compare(tmp_path, tiny, parallel="eng_Latn").results[0]
    english, hindi = (count(tiny, helpers.LANGUAGES[name].splitlines()) for name in ("eng_Latn", "hin_Deva"))
    low, high = result.groups["hin_Deva"].premium_interval
    assert low < result.groups["hin_Deva"].premium == hindi / english < high
    assert result.groups["eng_Latn"].premium_interval == (1, 1)  # so the same lines are drawn in both
    assert result.gini == pytest.approx(abs(hindi - english) / (2 * (hindi + english)))
    (tmp_path / "dev" / "hin_Deva.dev").write_text("one line")
    with pytest.raises(tok.TokError, match=r"hin_Deva has 1 \+ 14 and eng_Latn has 10 \+ 14"):
        tok.compare(tmp_path, tiny, parallel="eng_Latn")


def test_adding_a_tokenizer_encodes_only_that_one(tiny, tmp_path, monkeypatch):
    path, encoded, encode = helpers.write_jsonl(tmp_path / "a.jsonl", DOCUMENTS), [], BulkEncoder.encode
    monkeypatch.setattr(
        BulkEncoder, "encode", lambda self, rows: encoded.append(self._family.kind) or encode(self, rows)
    )
    first = tok.compare(path, tiny)
    second = tok.compare(path, [tiny, "bytes"])
    assert encoded == ["byte-level BPE", "bytes"]
    assert second.results[0].groups == first.results[0].groups
    helpers.write_jsonl(path, DOCUMENTS[:5])
    assert tok.compare(path, tiny).results[0].documents == 5


def test_a_tokenizer_trained_on_the_corpus_is_flagged(corpus_file):
    own = tok.train(corpus_file, 400)
    comparison = tok.compare(corpus_file, [own.at_size(300), tok.train(["other text"], 260)])
    assert [result.trained_on_corpus for result in comparison.results] == [True, False]
    assert "--on val" in comparison.warnings[0]
    assert tok.compare(corpus_file, own, on="val").warnings == []


@given(
    strategies.lists(strategies.text("aab é\n", min_size=1, max_size=60), min_size=1, max_size=5),
    strategies.lists(helpers.texts.filter(bool), min_size=1, max_size=3),
)
def test_the_curve_equals_retraining_at_each_size(training, other):
    full, measured = tok.train(iter(training), 275, val_frac=0), training + other
    sizes = range(257, full.vocab_size + 1, 3)
    expected = [count(tok.train(iter(training), size, val_frac=0), measured) for size in sizes]
    assert [row.tokens for row in tok.sweep(iter(measured), full, sizes=sizes).sizes] == expected


@pytest.mark.parametrize("name", ["gpt2", "cl100k_base", "pythia", "roberta-base", "llama3"])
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
        token_table.readable(smaller.token_bytes(i)) for i in smaller.encode(DOCUMENTS[0])
    ]
    assert reader.last_added(512, 1) == [token_table.readable(smaller.token_bytes(511))]


@pytest.mark.parametrize("parameters", [10**3, 10**5, 10**9])
def test_the_adviser_equals_a_brute_force_search(parameters, tiny):
    costs = {size: (parameters + size * 128) * count(tiny.at_size(size), DOCUMENTS) for size in range(384, 900, 128)}
    advice = tok.sweep(DOCUMENTS, tiny, model_params=parameters, width=128).advice
    assert advice.cheapest == min(costs, key=costs.get)
    if parameters == 10**9:
        assert (advice.cheapest, advice.recommended) == (896, None)
        assert "curve's end, 896" in advice.withheld
    else:
        assert advice.recommended == min(size for size in costs if costs[size] <= 1.01 * min(costs.values()))


def test_users_text_stays_text_in_files_and_charts(tiny):
    names = ["=1+1", "@a", "-x", "<b>", "$1 or $2"]
    comparison = tok.compare(
        tok.Corpus([{"text": "a", "g": name} for name in names], group_column="g"), [tiny, "bytes"]
    )
    rows = list(csv.DictReader(io.StringIO(report.as_csv(comparison).decode("utf-8-sig"))))
    assert {row["group"] for row in rows} == {"", "'=1+1", "'@a", "'-x", "<b>", "$1 or $2"}
    assert set(charts.by_group(comparison).data[0].y) == {"=1+1", "@a", "-x", "&lt;b&gt;", "&#36;1 or &#36;2"}
    assert json.loads(report.WRITERS[".json"](comparison))["results"][0]["groups"].keys() == set(names)
    assert tiny.sha256.encode() in report.as_html(comparison)
    assert b"\n29,'=," in tables.to_csv(token_table.table(tiny))


def test_vocabulary_search(tiny):
    tokens = token_table.table(tiny)
    assert token_table.search(tokens, "3, 10-12", "id")["id"].tolist() == [3, 10, 11, 12]
    assert token_table.search(tokens, "^ the$", "regex")["token"].tolist() == ["␣the"]
    assert token_table.search(tokens, "the")["text"].iloc[0].strip() == "the"
    greek = token_table.search(tokens, scripts=["Greek"], kinds=["word"], lengths=(2, 2))["text"]
    assert len(greek) > 10
    assert all("\u0370" <= text <= "\u03ff" for text in greek)


def test_a_broken_character_does_not_pass_for_the_replacement_character(tmp_path):
    spec = json.loads(tok.train(["ab"] * 2, 258, val_frac=0).files()["tokenizer.json"])
    del spec["model"]["vocab"]["½"]  # byte 0xBD, the last of U+FFFD's three
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    assert not tok.compare(["a\ufffd"], path).results[0].lossless
