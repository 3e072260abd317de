import json
import random

import numpy as np
import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, count, real
from tok.analysis.measure import metrics
from tok.analysis.sweep.size_advice import Model
from tok.app.jobs.freshness import measured_text
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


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
    assert len(tiny.encode(measured_text(comparison, "any", most.part, most.position))) == most.tokens


@pytest.mark.parametrize("sampled", [10_000, 60])
@pytest.mark.slow
def test_the_interval_covers_a_known_difference(sampled, monkeypatch):
    monkeypatch.setattr("tok.analysis.measure.measurement.SAMPLED_DOCUMENTS", sampled)
    pairs, plain, dice, covered = tok.train(["ab"] * 2, 258, val_frac=0), tok.load("bytes"), random.Random(0), 0
    for trial in range(300):  # "ab" saves one token of two, and on average stands beside as many "c": 1 in 3
        documents = ["ab" * dice.randint(1, 30) + "c" * dice.randint(1, 30) for _ in range(120)]
        low, high = tok.compare(documents, [plain, pairs], seed=trial).results[1].difference_interval
        covered += low <= -1 / 3 <= high
    assert 0.90 <= covered / 300 <= 0.99
    assert tok.compare(documents[:19], [plain, pairs]).results[1].difference_interval is None


@pytest.mark.engine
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


@pytest.mark.engine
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
        BulkEncoder, "encode", lambda self, rows: encoded.append(self._backend.kind) or encode(self, rows)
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


@pytest.mark.engine
def test_a_broken_character_does_not_pass_for_the_replacement_character(tmp_path):
    spec = json.loads(tok.train(["ab"] * 2, 258, val_frac=0).files()["tokenizer.json"])
    del spec["model"]["vocab"]["½"]  # byte 0xBD, the last of U+FFFD's three
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    assert not tok.compare(["a\ufffd"], path).results[0].lossless
