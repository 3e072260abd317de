"""Mixes, checked by decoding their shards. Each document begins with its group's name and its number."""

import json
import random
from collections import Counter

import numpy as np
import pytest

import tok
from tests import helpers
from tests.helpers import raw_documents, shard_bytes
from tok.api.corpora import as_corpus
from tok.corpus.plan import limited_to
from tok.shards.export.mix import mixer
from tok.shards.export.run_store import PartRuns
from tok.shards.formats import FORMATS
from tok.shards.instructions import instructions
from tok.shards.manifest import read_manifest
from tok.tokenizer.fast.bulk_encoder import BulkEncoder

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")

COUNTS = {"web": 900, "code": 300, "pl": 60}
LONGEST = 130  # tokens of a document, with `bytes`
MIX = {"web": 60, "code": 30, "pl": 10}
SPLIT = {"val_frac": 0.1, "split_by": "hash"}


def texts(group):
    dice = random.Random(group)
    return [f"{group} {number} {'é' * dice.randrange(5, 60)}" for number in range(COUNTS[group])]


@pytest.fixture(params=["files", "column"])
def either(request, corpus, tmp_path):
    rows = [{"text": text, "kind": group} for group in COUNTS for text in texts(group)]
    table = tok.Corpus(helpers.write_jsonl(tmp_path / "all.jsonl", rows), group_column="kind")
    return corpus if request.param == "files" else table


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 3000)
    monkeypatch.setattr("tok.shards.export.mix.drawing.CHUNK_TOKENS", 7000)
    monkeypatch.setattr("tok.shards.export.shuffle.BUCKET_TOKENS", 30_000)
    (folder := tmp_path / "corpus").mkdir()
    for group in COUNTS:
        helpers.write_jsonl(folder / f"{group}.jsonl", texts(group))
    return folder


@pytest.fixture
def export(tmp_path):
    """Gives the manifest, and the decoded documents of each side."""

    def exported(corpus, **options):
        manifest = tok.export(corpus, "bytes", out := tmp_path / "out", force=True, **SPLIT | options)
        assert tok.verify(out)
        return manifest, *(raw_documents(out, tok.load("bytes"), side) for side in ("train", "val"))

    return exported


def tokens_of(documents):
    found = Counter()
    for text in documents:
        found[text.split()[0]] += len(text.encode()) + 1
    return found


def available(held_out):
    return tokens_of({text for group in COUNTS for text in texts(group)} - set(held_out))


@pytest.mark.slow
def test_shares_epochs_spread_and_no_leaks(either, export):
    manifest, train, val = export(either, mix=MIX, tokens="150k")
    tokens, supply, copies = tokens_of(train), available(val), Counter(train)
    assert abs(tokens.total() - 150_000) <= LONGEST / 2
    assert not copies.keys() & val
    assert sorted(val) == sorted(export(either)[2])
    assert manifest.splits["train"].bytes == sum(len(text.encode()) for text in train)
    for group, share in MIX.items():
        assert abs(tokens[group] - 1500 * share) < LONGEST
        epochs, record = tokens[group] / supply[group], manifest.groups[group]
        assert {copies[text] for text in set(texts(group)) - set(val)} == {int(epochs), int(epochs) + 1}
        own = [text for text in train if text.startswith(group)]
        assert (record.train.documents, record.train.tokens, record.train.epochs) == (len(own), tokens[group], epochs)
        assert record.val.tokens == tokens_of(val)[group]
        assert len(set(first_epoch := own[: len(set(own))])) == len(first_epoch)
        assert first_epoch != sorted(first_epoch, key=texts(group).index)
    for start in range(0, len(train) - 100, 37):
        stretch = tokens_of(train[start : start + 100])
        assert all(abs(stretch[group] - stretch.total() * share / 100) < 2 * LONGEST for group, share in MIX.items())


@pytest.mark.slow
def test_a_sample_is_drawn_by_the_shares_of_the_mix(either, export):
    """By the corpus's shares, 8 kB would hold about 400 bytes of `pl`, and the mix would end when those did."""
    mix, sample = {"web": 1, "pl": 1}, limited_to(as_corpus(either), 8000)
    _, train, val = export(sample, mix=mix)
    assert len(set(train)) == len(train)
    assert min(tokens_of(train)[group] for group in mix) > 2500
    assert sum(len(text.encode()) for text in train + val) <= 8000
    assert tok.export(sample, "bytes", mix=mix, dry_run=True, **SPLIT).groups["pl"].tokens > 2500


def test_with_no_budget_a_mix_is_the_largest_that_repeats_nothing(corpus, export):
    manifest, train, val = export(corpus, mix={"web": 7, "pl": 3})
    assert len(set(train)) == len(train)
    assert tokens_of(train)["pl"] == available(val)["pl"]
    assert abs(tokens_of(train)["web"] - available(val)["pl"] * 7 / 3) < LONGEST
    assert tokens_of(train + val).keys() == manifest.groups.keys() == {"web", "pl"}
    assert manifest.skipped.lines() == ["Groups left out of the mix: 1 (first: code)"]


@pytest.mark.parametrize(("options", "power"), [({"mix_temperature": 2}, 0.5), ({}, 1)])
def test_shares_follow_the_groups_tokens(options, power, corpus, export):
    _, train, val = export(corpus, tokens=40_000, **options)
    weights = {group: tokens**power for group, tokens in available(val).items()}
    for group, weight in weights.items():
        assert abs(tokens_of(train)[group] - 40_000 * weight / sum(weights.values())) < LONGEST


def test_a_budget_serves_a_corpus_of_very_many_groups(corpus, export, monkeypatch):
    monkeypatch.setattr("tok.base.limits.GROUPS", 2)
    manifest, train, _ = export(corpus, tokens=20_000)
    assert abs(tokens_of(train).total() - 20_000) < LONGEST
    assert manifest.groups == export(corpus)[0].groups == {}
    with pytest.raises(tok.TokError, match="more than 2 groups"):
        export(corpus, by_group=True)


def test_only_over_four_epochs_is_there_a_warning(corpus, export):
    once = available(export(corpus)[2])["pl"]
    assert not export(corpus, mix={"pl": 1}, tokens=4 * once)[0].warnings
    with pytest.warns(tok.TokWarning, match=r"4 epochs of pl \(4\.5"):
        export(corpus, mix={"pl": 1}, tokens=int(4.52 * once))


@pytest.mark.parametrize("margin", [2, 0.3])
@pytest.mark.slow
def test_a_small_budget_encodes_little_and_still_gets_its_shares(margin, corpus, export, monkeypatch):
    """With the lower margin, the first selection falls short."""
    encoded, encode = set(), BulkEncoder.encode
    monkeypatch.setattr(mixer, "SPARE_TOKENS", 0)
    monkeypatch.setattr(mixer, "_MARGIN", margin)
    monkeypatch.setattr("tok.corpus.survey.groups._MOST_EXCERPTS", 30)
    monkeypatch.setattr(BulkEncoder, "encode", lambda self, some: encoded.update(some) or encode(self, some))
    manifest, train, val = export(corpus, mix={"web": 3, "code": 1}, tokens=4000, split_by="tail")
    assert abs(tokens_of(train)["web"] - 3000) < LONGEST > abs(tokens_of(train)["code"] - 1000)
    assert len(set(train)) == len(train)
    assert len(val) == 1200
    assert sum(len(document.data) for document in encoded) < 0.5 * available([]).total()
    whole = export(corpus, split_by="tail")[0].groups["web"].train.tokens
    assert manifest.groups["web"].train.epochs == pytest.approx(tokens_of(train)["web"] / whole, rel=0.01)


@pytest.mark.parametrize("temperature", [None, 2])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_shares_that_follow_from_sizes_are_met_where_documents_differ_widely(temperature, seed, tmp_path, monkeypatch):
    """Half of the books take a token for each byte, so a few of them say little of how many tokens all have."""
    monkeypatch.setattr(mixer, "SPARE_TOKENS", 20_000)
    tokenizer = tok.train(["the cat sat on a mat " * 5], 280, val_frac=0)
    books = [f"{number} " + ("жук " * 1400 if number % 2 else "the cat " * 1200) for number in range(60)]
    (corpus := tmp_path / "corpus").mkdir()
    helpers.write_jsonl(corpus / "books.jsonl", books)
    helpers.write_jsonl(corpus / "web.jsonl", [f"{number} " + "the dog sat " * 20 for number in range(2500)])

    def tokens(name, **options):
        manifest = tok.export(corpus, tokenizer, tmp_path / name, val_frac=0, seed=seed, **options)
        return np.array([group.train.tokens for group in manifest.groups.values()])

    weights = tokens("whole") ** (1 / (temperature or 1))
    drawn = tokens("mixed", tokens=10_000, mix_temperature=temperature)
    assert drawn / drawn.sum() == pytest.approx(weights / weights.sum(), abs=0.01)


@pytest.mark.parametrize("by_group", [False, True])
@pytest.mark.slow
def test_the_same_bytes_on_threads_on_dask_and_after_a_resume(by_group, corpus, tmp_path, cluster, monkeypatch):
    def shards(name, **more):
        tok.export(corpus, "bytes", tmp_path / name, mix=MIX, tokens=90_000, by_group=by_group, **SPLIT | more)
        return shard_bytes(tmp_path / name)

    expected = shards("one", threads=1)
    assert shards("three", threads=3) == shards("dask", cluster=cluster.scheduler_address) == expected
    assert shards("seeded", seed=1) != expected
    committed = []

    def commit(_, part):
        committed.append(part.index)
        if committed == list(range(10)):
            raise KeyboardInterrupt

    monkeypatch.setattr(PartRuns, "commit", commit)
    with pytest.raises(KeyboardInterrupt):
        shards("resumed", threads=1)
    assert shards("resumed") == expected
    assert committed[10:] == list(range(9, len(committed) - 1))  # only the interrupted part is encoded again


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.slow
def test_every_format_takes_a_mix_together_and_by_group(format, corpus, tmp_path):
    options = {"format": format, "mix": MIX, "tokens": 50_000, **SPLIT}
    together = tok.export(corpus, "bytes", tmp_path / "together", **options)
    apart = tok.export(corpus, "bytes", out := tmp_path / "apart", by_group=True, **options)
    assert apart.groups == together.groups == read_manifest(out).groups
    assert tok.verify(out)
    assert tok.inspect(tmp_path / "together").tokens == tok.inspect(out).tokens
    for group, record in apart.groups.items():
        found = tok.inspect(out / "shards" / group, doc=0)
        assert found.tokens == record.train.tokens + record.val.tokens
        assert group in found.document.text
        assert str(out / "shards" / group) in instructions(apart, out).configuration


def test_nanotron_is_given_each_groups_folder_and_share(corpus, tmp_path):
    import yaml

    manifest = tok.export(corpus, "bytes", tmp_path / "out", format="datatrove", mix=MIX, by_group=True)
    dataset = yaml.safe_load(instructions(manifest, tmp_path / "out").configuration)["data_stages"][0]["data"][
        "dataset"
    ]
    expected = {str(tmp_path / "out" / "shards" / group / "train"): share / 100 for group, share in MIX.items()}
    blend = dict(zip(dataset["dataset_folder"], dataset["dataset_weights"], strict=True))
    assert blend == pytest.approx(expected, abs=0.005)


def test_any_name_of_a_group_gets_a_folder_of_its_own(tmp_path):
    names = ["../up", "a/b", "a b", "a_b", "cache", ".hidden", "x" * 300]
    rows = tok.Corpus([{"text": name, "kind": name} for name in names], group_column="kind")
    manifest = tok.export(rows, "bytes", out := tmp_path / "out", by_group=True, val_frac=0)
    assert len(list((out / "shards").glob("[!.]*/*.bin"))) == len(names)
    for file in manifest.files:
        assert tok.load("bytes").decode(np.fromfile(out / file.path, "<u2")[1:]) == file.group


def test_a_stream_can_be_mixed(export):
    rows = ({"text": text, "kind": group} for group in COUNTS for text in texts(group))
    _, train, _ = export(tok.Corpus(rows, group_column="kind"), mix=MIX, tokens=10_000)
    assert all(abs(tokens_of(train)[group] - 100 * share) < LONGEST for group, share in MIX.items())


def test_every_manifest_counts_its_groups(either, export):
    manifest, train, val = export(either)
    assert {name: group.train.tokens for name, group in manifest.groups.items()} == tokens_of(train)
    assert {name: group.val.tokens for name, group in manifest.groups.items()} == tokens_of(val)
    assert {group.train.epochs for group in manifest.groups.values()} == {1}


def test_a_dry_run_estimates_and_writes_nothing(either, export, tmp_path):
    expected = tok.export(either, "bytes", tmp_path / "dry", mix=MIX, tokens=150_000, dry_run=True, **SPLIT)
    assert not (tmp_path / "dry").exists()
    manifest = export(either, mix=MIX, tokens=150_000)[0]
    assert expected.disk_bytes == pytest.approx(sum(file.size for file in manifest.files), rel=0.05)
    assert expected.groups["web"].epochs == pytest.approx(manifest.groups["web"].train.epochs, rel=0.15)


def test_the_command_line(corpus, tmp_path):
    command = "export", corpus, "-t", "bytes", "--mix", "web=70", "--mix", "code=30", "--tokens", "50k"
    dry = helpers.run(*command, "--dry-run")
    assert b"Estimates" in dry.stdout
    assert b"Left out of the mix: pl" in dry.stderr
    assert helpers.run_json(*command, "--dry-run")["groups"]["web"]["tokens"] == 35_000
    assert b"--output-dir" in helpers.run(*command, ok=False).stderr
    assert b"70.0%" in helpers.run(*command, "-o", tmp_path / "out").stdout
    stored = json.loads((tmp_path / "out" / "manifest.json").read_text())["groups"]["web"]
    assert {side: list(stored[side]) for side in stored} == {
        "train": ["documents", "tokens", "learned_tokens", "epochs"],
        "val": ["documents", "tokens", "learned_tokens"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mix": {"wbe": 1, "pl": 1}}, r"'wbe', which is not one of the groups: code, pl, web\. Did you mean 'web'"),
        *(({"mix": {"web": bad}}, "'web' the weight .* not a positive") for bad in (0, -1, np.nan, np.inf)),
        ({"mix": {}}, "names no group"),
        ({"mix_temperature": 0}, "positive number"),
        ({"mix": MIX, "mix_temperature": 2}, "Give one of them"),
        ({"tokens": "900T"}, "and the disk has .* free"),
        ({"tokens": 1}, "smaller than one document"),
    ],
)
@pytest.mark.slow
def test_refusals(options, message, either, tmp_path):
    with pytest.raises(tok.TokError, match=message):
        tok.export(either, "bytes", tmp_path / "out", **options)


def test_training_takes_shares_of_bytes():
    """The one merge goes to the group with the larger share, whatever its size."""
    rows = [{"text": text, "kind": text} for text in ["ab"] * 900 + ["cd"] * 10 + ["ef"] * 2000]

    def merged(**mix):
        trained = tok.train(tok.Corpus(rows, group_column="kind"), 258, mix=mix, val_frac=0)
        return trained.decode([257])

    assert (merged(ab=51, cd=49), merged(ab=49, cd=51)) == ("ab", "cd")
    with pytest.raises(tok.TokError, match="'dc', which is not one of the groups"):
        merged(dc=1)


@pytest.mark.parametrize("format", ["raw", "megatron"])
@pytest.mark.parametrize(("ending", "tokens"), [(".\n", 200_000), (". ", 40_000), (" ", 9000), ("", 700)])
def test_a_document_larger_than_its_quota_is_cut_at_the_best_place_nearby(ending, tokens, format, tmp_path):
    books = {name: "".join(f"{name}żółw{number}{ending}" for number in range(7000)) for name in ("a", "b")}
    for name, text in books.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    corpus, out = tok.Corpus(tmp_path / "a.txt", tmp_path / "b.txt"), tmp_path / "out"
    manifest = tok.export(corpus, "bytes", out, format=format, mix={"a": 70, "b": 30}, tokens=tokens, val_frac=0)
    assert tok.verify(out)
    [shard] = manifest.files
    texts = tok.load("bytes").decode(np.fromfile(out / shard.path, "<u2")).split("\0")
    assert texts.pop(0 if format == "raw" else -1) == ""
    assert len(texts) == manifest.splits["train"].documents
    assert manifest.splits["train"].bytes == sum(len(text.encode()) for text in texts)
    for name, share in (("a", 0.7), ("b", 0.3)):
        own = [text for text in texts if text[0] == name]
        assert sum(len(text.encode()) + 1 for text in own) == pytest.approx(share * tokens, rel=0.005)
        [cut] = [text for text in own if text != books[name]]
        assert books[name].startswith(cut)
        assert cut.endswith(ending.rstrip(" "))
        assert ending != " " or books[name][len(cut)] == " "


@pytest.mark.parametrize("tokens", [200_000, 250_000])
def test_one_file_for_each_language_meets_the_shares_and_the_budget(tokens, reference, tmp_path):
    gpt2, mix = helpers.real("gpt2"), {"eng_Latn": 70, "deu_Latn": 30}
    tok.export(reference / "flores", gpt2, tmp_path, mix=mix, tokens=tokens)
    english, found = (reference / "flores" / "eng_Latn.txt").read_text(encoding="utf-8"), Counter()
    for text in raw_documents(tmp_path, gpt2, "train"):
        found["eng_Latn" if english.startswith(text) else "deu_Latn"] += len(gpt2.encode(text)) + 1
    assert found == pytest.approx({name: tokens * share / 100 for name, share in mix.items()}, rel=0.005)


def test_a_share_too_small_to_meet_is_refused_before_any_encoding(corpus, tmp_path, monkeypatch):
    monkeypatch.delattr(PartRuns, "add")
    with pytest.raises(tok.TokError, match=r"50 tokens of pl.*within 1%"):
        tok.export(corpus, "bytes", tmp_path / "out", mix={"web": 999, "pl": 1}, tokens=50_000)


def test_a_temperature_alone_does_not_let_a_tiny_group_shrink_the_export_unremarked(corpus, export):
    with pytest.warns(tok.TokWarning, match=r"'pl' has just [\d,]+ tokens, so the mix has only 3\d\.\d+% of"):
        export(corpus, mix_temperature=2)
    helpers.write_jsonl(corpus / "readme.jsonl", ["readme with a few words"])
    with pytest.raises(tok.TokError, match=r"'readme' has just 24 tokens.* `tokens=\d+` keeps the corpus's"):
        export(corpus, mix_temperature=2)
    assert sorted(export(corpus, mix_temperature=1)[1]) == sorted(export(corpus)[1])


def test_a_sample_is_drawn_by_the_shares_of_a_temperature_which_applies_once(corpus, tmp_path):
    sample = tok.Corpus(corpus, max_bytes=20_000)
    weights = {name: sum(len(text.encode()) + 1 for text in texts(name)) ** 0.5 for name in COUNTS}
    shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    manifest = tok.export(sample, "bytes", tmp_path / "out", mix_temperature=2, val_frac=0)
    forecast = tok.export(sample, "bytes", mix_temperature=2, val_frac=0, dry_run=True)
    tokens = manifest.splits["train"].tokens
    assert tokens > 19_000
    assert {name: each.train.tokens / tokens for name, each in manifest.groups.items()} == pytest.approx(shares, 0.02)
    assert {name: each.share for name, each in forecast.groups.items()} == pytest.approx(shares, 0.02)
