"""Every group is in the survey, the sample, the held-out text and the mix, whatever its size and place."""

import gzip
import json
import random
import stat
from collections import Counter

import pyarrow
import pyarrow.parquet
import pytest

import tok
from tests import helpers
from tests.helpers import raw_documents
from tok.base import progress
from tok.base.paths import cache
from tok.corpus.parts import Part
from tok.corpus.plan import make_plan
from tok.corpus.survey import reading

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")

WORDS = ("one", "two", "żółw", "три", "四", "five.", "six\n")


@pytest.fixture(autouse=True)
def large_is_small(monkeypatch):
    """Makes a few hundred kB a corpus of many parts, which is too large to read ahead of a job without a reason."""
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 10_000)
    monkeypatch.setattr("tok.corpus.split.default_rule.QUICK_READ_BYTES", 20_000)
    monkeypatch.setattr("tok.corpus.split.seen.QUICK_READ_BYTES", 20_000)


def rows_of(seed):
    """Each document begins with its group's name. The groups come in blocks in any order, or all mixed up."""
    dice = random.Random(seed)
    shapes = [("huge", 2500, 20), ("some", 150, 30), ("few", 12, 15), ("book", 1, 4000), ("note", 1, 40)]
    dice.shuffle(shapes)
    rows = [
        {"text": f"{name} {number} {' '.join(dice.choices(WORDS, k=dice.randint(words // 2, words)))}", "kind": name}
        for name, documents, words in shapes
        for number in range(documents)
    ]
    return dice.sample(rows, len(rows)) if seed % 3 == 0 else rows


def saved(rows, folder, layout, **options):
    folder.mkdir(exist_ok=True)
    if layout == "files":
        for name in {row["kind"] for row in rows}:
            helpers.write_jsonl(folder / f"{name}.jsonl", [row for row in rows if row["kind"] == name])
        return tok.Corpus(folder, **options)
    path = folder / f"rows.{layout}"
    if layout == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=100)
    else:
        data = "".join(json.dumps(row) + "\n" for row in rows).encode()
        path.write_bytes(gzip.compress(data, 1) if layout.endswith("gz") else data)
    return tok.Corpus(path, group_column="kind", **options)


def sizes_of(texts, marks=0):
    sizes = Counter()
    for text in texts:
        sizes[text.split()[0]] += len(text.encode()) + marks
    return sizes


def texts_of(corpus, **options):
    return [document.data.decode() for document in make_plan(corpus, **options).documents()]


@pytest.fixture
def parts_read(monkeypatch):
    read, rows = [], Part.rows
    monkeypatch.setattr(Part, "rows", lambda part, *more, **named: read.append(part) or rows(part, *more, **named))
    return read


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", ["jsonl", "jsonl.gz", "parquet", "files"])
def test_every_group_is_surveyed_sampled_held_out_and_mixed(layout, seed, tmp_path):
    rows = rows_of(seed)
    corpus, sizes = saved(rows, tmp_path / "corpus", layout), sizes_of(row["text"] for row in rows)

    groups = make_plan(corpus).survey(seed).groups
    assert {name: group.bytes for name, group in groups.items()} == sizes
    assert {name: group.documents for name, group in groups.items()} == Counter(row["kind"] for row in rows)
    for name, group in groups.items():
        own = "".join(row["text"] for row in rows if row["kind"] == name)
        assert group.excerpts
        assert all(text in own for _, text in group.excerpts)

    sample = list(make_plan(saved(rows, tmp_path / "corpus", layout, max_bytes=40_000), seed=seed).documents())
    assert {document.group for document in sample} == sizes.keys()
    assert 38_000 < sum(len(document.data) for document in sample) <= 40_000
    fifths = Counter(int(document.data.split()[1]) // 500 for document in sample if document.group == "huge")
    assert min(fifths[fifth] for fifth in range(5)) > fifths.total() / 10

    mix, out = {"huge": 40, "some": 25, "few": 5, "book": 29, "note": 1}, tmp_path / "out"
    manifest = tok.export(corpus, "bytes", out, mix=mix, tokens=30_000, seed=seed)
    assert {name for name, group in manifest.groups.items() if group.val.tokens} == sizes.keys()
    tokens = sizes_of(raw_documents(out, tok.load("bytes"), "train"), marks=1)
    assert tokens.total() == pytest.approx(30_000, rel=0.01)
    assert {name: 100 * tokens[name] / tokens.total() for name in tokens} == pytest.approx(mix, rel=0.01)

    forecast, plain = (
        tok.export(corpus, "bytes", dry_run=True, seed=seed),
        tok.export(corpus, "bytes", tmp_path / "all", seed=seed),
    )
    written = {name: group.train.tokens for name, group in plain.groups.items()}
    assert {name: group.tokens for name, group in forecast.groups.items()} == pytest.approx(written, rel=0.05, abs=50)


def test_the_split_does_not_depend_on_the_files_or_the_threads(tmp_path):
    corpora = [saved(rows_of(1), tmp_path / layout, layout) for layout in ("jsonl", "jsonl.gz", "parquet")]
    splits = [tok.compare(corpus, "bytes", on="val", threads=n).split for n, corpus in enumerate(corpora, 1)]
    assert splits[0].by == "group"
    assert splits[0] == splits[1] == splits[2]


def test_a_survey_is_kept_privately_until_the_corpus_changes(tmp_path, monkeypatch, parts_read):
    monkeypatch.setattr("tok.corpus.survey.cache.LEAST_BYTES", 0)
    monkeypatch.setenv("TOK_CACHE", str(tmp_path / "cache"))
    corpus = saved(rows := rows_of(1), tmp_path, "jsonl")
    first = make_plan(corpus).survey(0)
    parts_read.clear()
    assert make_plan(corpus).survey(0) == first
    assert not parts_read
    [kept] = (cache() / "surveys").iterdir()
    assert stat.S_IMODE(kept.parent.stat().st_mode) == 0o700
    kept.write_bytes(kept.read_bytes()[:100])
    assert make_plan(corpus).survey(0) == first
    assert make_plan(tok.Corpus(*corpus.locations)).survey(0).groups.keys() == {"rows"}
    assert "late" in make_plan(saved([*rows, {"text": "late", "kind": "late"}], tmp_path, "jsonl")).survey(0).groups


def test_only_groups_that_paths_do_not_tell_need_a_pass_and_it_shows_progress(tmp_path, parts_read, monkeypatch):
    monkeypatch.setattr("tok.corpus.split.default_rule.ENOUGH_BYTES", 200)
    reports = []
    monkeypatch.setattr(progress, "report", lambda *report: reports.append(report))
    corpus = saved(rows_of(1), tmp_path, "jsonl")
    parts, size = len((plan := make_plan(corpus)).parts), plan.size
    tok.export(tok.Corpus(*corpus.locations), "bytes", tmp_path / "one")
    assert len(parts_read) < 1.3 * parts
    tok.export(corpus, "bytes", tmp_path / "five")
    assert (reading.PHASE, size, size) in reports


def test_a_sample_of_groups_that_paths_tell_reads_only_some_of_each(tmp_path, parts_read, monkeypatch):
    monkeypatch.setattr(reading, "FAIR_SAMPLE_BYTES", 40_000)
    corpus = saved(rows := rows_of(1), tmp_path, "files", max_bytes=20_000)
    plan = make_plan(corpus)
    assert len(parts_read) < len(make_plan(tok.Corpus(tmp_path)).parts) / 2
    assert plan.sample.corpus_bytes == pytest.approx(sizes_of(row["text"] for row in rows), rel=0.1)
    assert {document.group for document in plan.documents()} == plan.sample.corpus_bytes.keys()


@pytest.mark.parametrize("layout", ["files", "jsonl"])
def test_training_on_a_mix_draws_its_sample_by_the_mix(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "FAIR_SAMPLE_BYTES", 40_000)
    counts = {"huge": 8000, "wanted": 800, "tiny": 20, **{f"other{number}": 100 for number in range(5)}}
    rows = [
        {"text": f"{name} {n}".ljust(50, "."), "kind": name} for name, count in counts.items() for n in range(count)
    ]
    corpus, read = saved(rows, tmp_path, layout, max_bytes=40_000), []
    monkeypatch.setattr("tok.training.driver.train", lambda *arguments: read.extend(arguments[3].plan.documents()))
    tok.train(corpus, mix={"wanted": 60, "huge": 20, "tiny": 20})
    sizes = sizes_of(document.data.decode() for document in read)
    assert 38_000 < sizes.total() <= 40_000
    assert sizes["tiny"] >= 900  # which is nearly all that it has, so the others share the rest
    assert sizes["wanted"] / sizes["huge"] == pytest.approx(3, rel=0.05)
    assert 0 < sizes["other0"] <= 500


def test_a_document_larger_than_the_sample_gives_lines_from_all_through_it(tmp_path):
    (path := tmp_path / "book.txt").write_text("".join(f"line {number}\n" for number in range(100_000)))
    corpus = tok.Corpus(path, max_bytes=100_000)
    text = "".join(texts_of(corpus))
    numbers = [int(line.removeprefix("line ")) for line in text.splitlines()]
    assert 95_000 < len(text) <= 100_000
    assert numbers == sorted(set(numbers))
    assert {number // 25_000 for number in numbers} == {0, 1, 2, 3}
    # Its excerpts may lie on either side of another split.
    assert tok.compare(corpus, tok.train(path, 260), on="val").results[0].may_have_seen_text
    assert not tok.compare(corpus, tok.train(corpus, 260), on="val").results[0].may_have_seen_text
    assert tok.export(path, tok.train(corpus, 260), tmp_path / "out").splits["val"].tokens


@pytest.mark.parametrize("on", ["all", "val"])
@pytest.mark.slow
def test_figures_of_a_sample_weigh_each_group_by_its_share_of_the_corpus(on, tmp_path):
    """Each group's documents all cost the same, so the weighted figure must be that of the whole corpus."""
    counts = {"ab": 5000, "cd": 15, "ef": 15}
    rows = [{"text": f"{pair * 20}{n:05}", "kind": pair} for pair, count in counts.items() for n in range(count)]
    tokenizer = tok.train(["ab" * 20] * 2, 261, val_frac=0)
    whole = tok.compare(saved(rows, tmp_path, "jsonl"), tokenizer).results[0].bytes_per_token
    for _ in ("measured", "stored"):
        [sampled] = tok.compare(saved(rows, tmp_path, "jsonl", max_bytes=20_000), tokenizer, on=on).results
        assert sampled.bytes_per_token < 0.95 * whole
        assert sampled.weighted_bytes_per_token == pytest.approx(whole)


def test_a_stream_says_which_groups_its_beginning_may_lack():
    rows = [{"text": f"document {n}", "kind": kind} for kind in ("first", "last") for n in range(100)]
    with pytest.warns(tok.TokWarning, match="which hold first. .* any other group that starts later"):
        result = tok.compare(tok.Corpus(iter(rows), group_column="kind", max_bytes=500), "bytes")
    assert "may have other groups than first" in result.skipped.lines()[0]
    assert tok.compare(tok.Corpus(rows, group_column="kind", max_bytes=500), "bytes").results[0].groups.keys() == {
        "first",
        "last",
    }


def test_past_the_limit_on_groups_they_are_surveyed_and_sampled_as_one(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.base.limits.GROUPS", 3)
    corpus = saved(rows := rows_of(1), tmp_path, "jsonl")
    [pool] = make_plan(corpus).survey(0).groups.values()
    assert (pool.documents, pool.bytes) == (len(rows), sizes_of(row["text"] for row in rows).total())
    assert 19_000 < sizes_of(texts_of(saved(rows, tmp_path, "jsonl", max_bytes=20_000))).total() <= 20_000
    with pytest.raises(tok.TokError, match="more than 3 groups"):
        tok.export(corpus, "bytes", mix={"huge": 1}, dry_run=True)


def test_a_large_corpus_in_another_format_gets_the_split_of_the_tokenizer_that_it_trained(tmp_path):
    rows = rows_of(1)
    trained = tok.train(tok.Corpus(helpers.write_jsonl(tmp_path / "a.jsonl", rows)), 260, seed=7)
    moved = tok.Corpus(*saved(rows, tmp_path, "parquet").locations)
    comparison = tok.compare(moved, trained, on="val")
    assert (comparison.results[0].bytes, comparison.warnings) == (trained.training["val"]["bytes"], [])
