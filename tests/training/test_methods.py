import json
import random

import pytest

import tok
from tests import helpers, reference_methods
from tests.helpers import DOCUMENTS, LANGUAGES
from tests.pretokens.test_scanners_and_tables import scanned
from tests.reference_bpe import merges_of
from tok.analysis.sweep.size_reader import SizeReader
from tok.kernels.packing import packed
from tok.pretokens import patterns
from tok.pretokens.patterns import NAMED
from tok.tokenizer.fast.support import capabilities_of, fast_path_spec
from tok.tokenizer.fast.text_encoder import TextEncoder
from tok.tokenizer.vocabulary import vocabulary_of

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")

BITS = [*["a", "b", "ab", "of", "the", "é", "में"], *" " * 7, "\n", "\t", ",", ".", "/", "1", "22"]


def seeded_texts(dice, bits=BITS, count=12):
    return ["".join(dice.choices(bits, k=dice.randint(1, 60))) for _ in range(count)]


def rows(groups):
    return [{"text": text, "lang": name} for name, texts in groups.items() for text in texts]


def table(path, groups):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows(groups)), encoding="utf-8")
    return tok.Corpus(path, group_column="lang")


@pytest.fixture(scope="module")
def superbpe():
    return tok.train(DOCUMENTS, 1200, method="superbpe", transition=800, val_frac=0)


@pytest.mark.parametrize("seed", range(14))
@pytest.mark.slow
def test_superbpe_equals_the_plain_reference(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 300)
    dice, pattern = random.Random(seed), [*NAMED.values(), r"\p{L}+|\P{L}"][seed % 7]
    texts = [*seeded_texts(dice), *["to be or not to be or so"] * 9]
    first, least, longest = dice.choice([0, 10, 40]), dice.randint(1, 3), dice.choice([6, 256, 256])
    options = {"pattern": pattern, "transition": 257 + first, "min_frequency": least, "max_piece_bytes": longest}
    corpus = table(tmp_path / "a.jsonl", {"": texts})
    trained = tok.train(corpus, 337, method="superbpe", val_frac=0, threads=1 + seed % 3, **options)
    expected = reference_methods.super_bpe(texts, pattern, trained.pattern, first, 80, least, longest)
    assert merges_of(trained) == expected
    assert trained.training["train"]["tokens"] == sum(map(len, trained.encode_batch(texts)))


def test_a_token_spans_four_words_and_no_more():
    trained = tok.train(iter(["one two three four five six seven"] * 3), 400, method="superbpe", val_frac=0)
    assert max(len(token.split()) for token in trained.backend.token_bytes) == 4


@pytest.mark.parametrize("digits", [None, *patterns.DIGIT_RUNS])
@pytest.mark.parametrize("pattern", NAMED)
def test_superbpe_cuts_numbers_as_its_first_stage_does(pattern, digits):
    trained = tok.train(["so on"] * 3, 262, method="superbpe", pattern=pattern, digits=digits, val_frac=0)
    pieces = [each.backend.pretokens("in 1234567") for each in (trained, trained.at_size(257))]
    numbers = [[piece for piece in each if piece.strip().isdigit()] for each in pieces]
    assert numbers[0] == numbers[1]
    assert capabilities_of(trained.backend).scanner in patterns.PHRASES


@pytest.mark.parametrize("name", patterns.PHRASES)
def test_the_scanner_finds_the_librarys_phrases(name, tiny):
    dice, backend = random.Random(name), vocabulary_of(tiny.backend).with_pattern(patterns.PHRASES[name])
    for alphabet in (helpers.TRICKY, "   \n11११a./"):
        for text in ("".join(dice.choices(alphabet, k=dice.randint(1, 25))) for _ in range(1000)):
            assert scanned([text], name) == backend.pretokens(text), ascii(text)


@pytest.mark.parametrize("options", [{}, {"weight": {"pol_Latn": 2.5}}, {"mix": {"pol_Latn": 3, "eng_Latn": 1}}])
def test_superbpes_counts_are_the_librarys(options):
    groups = {name: text.splitlines() for name, text in LANGUAGES.items()}
    corpus = tok.Corpus(rows(groups), group_column="lang")
    trained = tok.train(corpus, 1500, method="superbpe", val_frac=0.2, **options)
    counted = trained.training["train"]["tokens"], trained.training["val"]["tokens"]
    assert sum(counted) == sum(map(len, trained.encode_batch(DOCUMENTS)))
    assert counted[1] == tok.compare(corpus, trained, on="val", val_frac=0.2).results[0].tokens


def test_a_long_phrase_is_encoded_in_small_pieces(superbpe):
    text = " ".join(word for word in LANGUAGES["eng_Latn"].split() if word.isalpha()) * 20
    encoder = TextEncoder(superbpe.backend, fast_path_spec(superbpe.backend), allow_special=False)
    assert len(superbpe.backend.pretokens(text)) == 1
    assert encoder.encode(helpers.as_documents([text]))[0].tolist() == superbpe.encode(text)
    assert sum(len(block.bounds) for block in encoder._scan(packed([text.encode()]))) > len(text) / 100


def test_a_cut_to_the_transition_or_below_is_the_plain_tokenizer(superbpe, tmp_path):
    saved = tok.load(superbpe.save(tmp_path / "super"))
    for size in (500, 800):
        assert saved.at_size(size).sha256 == tok.train(DOCUMENTS, size, val_frac=0).sha256
    assert saved.at_size(900).sha256 == tok.train(DOCUMENTS, 900, method="superbpe", transition=800, val_frac=0).sha256
    assert saved.at_size(900).at_size(500).sha256 == saved.at_size(500).sha256
    assert tok.extend(saved, DOCUMENTS, 5, val_frac=0).at_size(500).sha256 == saved.at_size(500).sha256


def test_superbpes_curve_is_that_of_its_cuts_on_both_sides_of_the_transition(superbpe, corpus_file):
    sweep = tok.sweep(corpus_file, superbpe, sizes=[300, 800, 801, 1200], model_params="1M", width=64)
    reader = SizeReader(sweep, superbpe)
    for row in sweep.sizes:
        cut = superbpe.at_size(row.vocab_size)
        assert row.tokens == reader.histogram(row.vocab_size).sum() == tok.compare(corpus_file, cut).results[0].tokens
        assert len(reader.tokens(DOCUMENTS[0], row.vocab_size)) == len(cut.encode(DOCUMENTS[0]))
    assert "not the curve of training SuperBPE to each size" in sweep.cut_note


def test_superbpe_can_start_from_its_first_stage(superbpe):
    extended = tok.extend(superbpe.at_size(800), DOCUMENTS, 400, method="superbpe", transition=800, val_frac=0)
    assert extended.sha256 == superbpe.sha256
    with pytest.raises(tok.TokError, match="starts from a plain BPE"):
        tok.extend(superbpe, DOCUMENTS, 10, method="superbpe")


@pytest.mark.parametrize("seed", range(12))
def test_parity_equals_the_plain_reference(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 300)
    dice, pattern = random.Random(seed), list(NAMED)[seed % 6]
    bits = {name: dice.sample(BITS, 9) for name in "zxy"}
    groups = {name: seeded_texts(dice, bits[name], dice.choice([1, 4, 20])) for name in bits}
    dev = {name: seeded_texts(dice, bits[name], 3) for name in bits} if seed % 4 else None
    options = {"pattern": pattern, "min_frequency": (least := dice.randint(1, 3)), "threads": 1 + seed % 3}
    options["dev"] = dev and table(tmp_path / "dev.jsonl", dev).locations[0]
    trained = tok.train(table(tmp_path / "a.jsonl", groups), 337, method="parity", val_frac=0, **options)
    assert merges_of(trained) == reference_methods.parity_bpe(groups, dev, NAMED[pattern], 80, least)
    assert trained.training["train"]["tokens"] == sum(len(trained.encode(row["text"])) for row in rows(groups))


def test_parity_goes_on_from_a_tokenizer():
    options = {"method": "parity", "dev": "parallel-sample", "val_frac": 0}
    whole = tok.train("parallel-sample", 900, **options)
    assert tok.extend(whole.at_size(700), "parallel-sample", 200, **options).sha256 == whole.sha256


def test_parity_reports_each_premium_beside_plain_bpes():
    groups = {name: text.splitlines() * (9 if name == "eng_Latn" else 1) for name, text in LANGUAGES.items()}
    corpus = tok.Corpus(rows(groups), group_column="lang")
    fair = tok.train(corpus, 1200, method="parity", dev="parallel-sample", min_frequency=1, val_frac=0)
    parity = fair.training["parity"]
    assert (parity["on"], parity["reference"], fair.training["warnings"]) == ("dev", "eng_Latn", [])
    for tokenizer, key in ((fair, "premium"), (tok.train(corpus, 1200, min_frequency=1, val_frac=0), "plain_premium")):
        tokens = {name: len(tokenizer.encode(text)) for name, text in LANGUAGES.items()}
        premiums = {name: count / tokens["eng_Latn"] for name, count in tokens.items()}
        assert {name: group[key] for name, group in parity["groups"].items()} == premiums
        assert (max(premiums.values()) < 1.05) == (tokenizer is fair)
    assert parity["groups"]["eng_Latn"]["change"] > 0


def test_parity_says_what_it_cannot_even_out(tmp_path):
    corpus = table(tmp_path / "a.jsonl", {"a": DOCUMENTS[:20], "b": DOCUMENTS[30:50]})
    record = tok.train(corpus, 300, method="parity", val_frac=0.2).training
    assert record["parity"]["on"] == "val"
    assert "The same sentence may still take more tokens" in record["warnings"][0]
    dev = tok.Corpus(rows({"a": ["one"], "b": ["one", "two"], "c": ["one"]}), group_column="lang")
    unused, uneven = tok.train(corpus, 300, method="parity", dev=dev, val_frac=0).training["warnings"]
    assert unused.endswith("left out: c.")
    assert "b has 2 lines and a has 1" in uneven


def test_the_command_shows_who_pays(tmp_path):
    command = ["train", "parallel-sample", "--vocab-size", 600, "--method", "parity", "--dev", "parallel-sample"]
    output = helpers.run(*command, "-o", tmp_path / "fair").stdout.decode()
    assert "premium, plain BPE" in output
    assert "These groups need more tokens than with plain BPE" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "superbpe", "transition": 300}, "`transition` must be from 257 to 299, not 300"),
        ({"method": "superbpe", "transition": 256}, "`transition` must be from 257 to 299, not 256"),
        ({"transition": 280}, '`transition` is only for `method="superbpe"`'),
        ({"method": "superbpe", "dev": "sample"}, '`dev` is only for `method="parity"`'),
        ({"method": "parity", "dev": "parallel-sample"}, "has none for xx. Its groups are: arb_Arab"),
        ({"method": "parity", "weight": {"xx": 2}}, '`weight` cannot go with `method="parity"`'),
        ({"method": "parity", "mix": {"xx": 1}}, '`mix` cannot go with `method="parity"`'),
        ({"method": "parity", "corpus": DOCUMENTS}, "at least two groups"),
    ],
)
def test_refusals_say_what_is_needed(options, message):
    corpus = tok.Corpus(rows({"eng_Latn": ["some text"], "xx": ["more"]}), group_column="lang")
    with pytest.raises(tok.TokError, match=message):
        tok.train(**{"corpus": corpus, "vocab_size": 300, "val_frac": 0} | options)


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize(
    ("first", "most"), [("\u4e00", 8), ("\u3042", 12), ("\u0e01", 16)], ids=["han", "kana", "thai"]
)
def test_superbpe_limits_tokens_in_scripts_without_spaces(first, most):
    letters = "".join(chr(ord(first) + offset) for offset in range(2 * most + 1))
    longest, too_long = letters[:most], letters[most:]
    trained = tok.train([longest, too_long] * 3, 400, method="superbpe", transition=257, val_frac=0)
    assert len(trained.encode(longest)) == 1
    assert len(trained.encode(too_long)) > 1
