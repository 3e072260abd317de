"""The default split is fit to judge by, and `hash` and `tail` are as documented."""

import hashlib
import random
import re
from collections import Counter

import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, LANGUAGES, raw_documents
from tok.corpus import hashing
from tok.corpus.split.rules import GroupSplit, Split
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document

SMALL = ("pol_Latn", "hin_Deva", "rus_Cyrl")


def rows_of(counts):
    lines = {name: LANGUAGES[name].splitlines() for name in counts}
    return [{"text": f"{lines[name][n % 24]} {n}", "lang": name} for name in counts for n in range(counts[name])]


def by_language(path, rows):
    return tok.Corpus(helpers.write_jsonl(path, rows), group_column="lang")


@pytest.fixture
def uneven(tmp_path):
    return by_language(tmp_path / "uneven.jsonl", rows_of({"eng_Latn": 600, **dict.fromkeys(SMALL, 30)}))


def exported(corpus, folder, **options):
    """The training and the held-out documents."""
    tok.export(corpus, "bytes", folder, force=True, **options)
    return [raw_documents(folder, tok.load("bytes"), side) for side in ("train", "val")]


def test_the_hash_split_is_as_documented(corpus_file, tmp_path):
    def held_out(text):
        digest = hashlib.blake2b((7).to_bytes(8, "little") + text.encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little") < 0.1 * 2**64

    val = exported(corpus_file, tmp_path, val_frac=0.1, seed=7, split_by="hash")[1]
    assert val == list(filter(held_out, DOCUMENTS))


def tail_of(text, share):
    return text.encode()[Split("tail", share).held_out_from(Document(text.encode(), "", Place(""))) :].decode()


def test_a_tail_starts_at_a_line_or_a_word():
    assert tail_of("a line of the book\n" * 1000, 0.01) == "a line of the book\n" * 10
    assert tail_of("one two three", 0.3) == " three"


@given(strategies.text(min_size=1), strategies.floats(0.001, 0.99))
def test_a_tail_leaves_a_head_and_breaks_no_character(text, share):
    assert text.endswith(tail := tail_of(text, share))
    assert tail != text


@pytest.mark.parametrize("seed", range(5))
def test_every_group_is_measured(seed, uneven):
    comparison = tok.compare(uneven, "bytes", on="val", seed=seed)
    documents = {name: group.documents for name, group in comparison.results[0].groups.items()}
    assert (documents.keys(), comparison.warnings) == ({"eng_Latn", *SMALL}, [])
    assert all(2 <= documents[name] <= 3 for name in SMALL)


def test_a_few_short_rows_stay_whole(tmp_path):
    rows = [row["text"] for row in rows_of({"eng_Latn": 40})]
    for corpus in (rows, helpers.write_jsonl(tmp_path / "a.jsonl", rows)):
        train, val = exported(corpus, tmp_path / "out")
        assert sorted(train + val) == sorted(rows)
        assert 1 <= len(val) <= 4


def test_only_a_group_with_too_few_documents_is_cut(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    helpers.write_jsonl(corpus / "rows.jsonl", DOCUMENTS)
    (corpus / "book.txt").write_text(book := "".join(f"line {number} of the book\n" for number in range(60_000)))
    (head, *train), (tail, *val) = exported(corpus, tmp_path / "out")
    assert (head + tail, sorted(train + val)) == (book, sorted(DOCUMENTS))
    assert len(tail) == pytest.approx(len(book) / 100, rel=0.01)
    assert tok.export(corpus / "book.txt", "bytes", tmp_path / "book").split == Split("tail", 0.01, 42)


def test_a_group_whose_text_lies_in_one_huge_document_is_measured_on_that(tmp_path):
    corpus = helpers.write_jsonl(tmp_path / "a.jsonl", ["word " * 100_000, *DOCUMENTS[:20]])
    assert 9000 < tok.compare(corpus, "bytes", on="val").results[0].bytes < 11_000


@given(strategies.lists(strategies.tuples(strategies.integers(0, 40), strategies.sampled_from("abc")), min_size=1))
@pytest.mark.slow
def test_each_group_lies_on_both_sides_and_duplicates_on_one(tmp_path, drawn):
    rows = [{"text": f"[{number} is a whole document]", "lang": group} for number, group in drawn]
    corpus = tok.Corpus(rows, group_column="lang")
    train, val = exported(corpus, tmp_path, seed=len(drawn))
    assert not set(train) & set(val)
    assert Counter("".join(train + val)) == Counter("".join(row["text"] for row in rows))
    for side in ("train", "val"):
        groups = tok.compare(corpus, "bytes", on=side, seed=len(drawn)).results[0].groups
        assert groups.keys() == {group for _, group in drawn}


def test_a_large_corpus_is_not_read_twice_and_small_files_still_get_their_share(tmp_path, monkeypatch, small_parts):
    for name, count in (("eng_Latn", 5000), ("pol_Latn", 30)):
        helpers.write_jsonl(tmp_path / f"{name}.jsonl", rows_of({name: count}))
    hashed, digest = [], hashing.digest
    monkeypatch.setattr(hashing, "digest", lambda seed, data: hashed.append(data) or digest(seed, data))
    monkeypatch.setattr("tok.corpus.split.default_rule.ENOUGH_BYTES", 200)
    assert tok.compare(tmp_path, "bytes", on="val").results[0].groups.keys() == {"eng_Latn", "pol_Latn"}
    assert len(hashed) < 1.3 * 5030


@pytest.mark.parametrize("kind", ["stream", "hash"])
def test_where_groups_stay_missing_every_verb_names_them(kind, tiny, tmp_path):
    rows = rows_of({"eng_Latn": 1200, "pol_Latn": 2})
    options = {"seed": 1, "split_by": "hash" if kind == "hash" else None}

    def corpus():
        return (
            tok.Corpus(iter(rows), group_column="lang") if kind == "stream" else by_language(tmp_path / "a.jsonl", rows)
        )

    for warnings in (
        tok.compare(corpus(), tiny, on="val", **options).warnings,
        tok.sweep(corpus(), tiny, on="val", **options).warnings,
        tok.export(corpus(), tiny, tmp_path / "out", **options).warnings,
        tok.train(corpus(), 260, **options).training["warnings"],
        tok.extend(tiny, corpus(), 5, **options).training["warnings"],
        tok.prune(tiny, corpus(), 300, **options).training["warnings"],
    ):
        assert any(warning.startswith("No held-out text comes from pol_Latn (0.") for warning in warnings)


def test_conversations_are_not_advised_a_split_that_would_cut_them(tmp_path):
    rows = [
        {
            "messages": [{"role": "user", "content": f"{name} {n}"}, {"role": "assistant", "content": "Yes"}],
            "lang": name,
        }
        for name, count in (("many", 50), ("few", 3))
        for n in range(count)
    ]
    corpus, tokenizer = by_language(tmp_path / "a.jsonl", rows), tok.train(DOCUMENTS, 300, preset="chatml", val_frac=0)
    for result in (
        tok.compare(corpus, tokenizer, chat=True, on="val"),
        tok.export(corpus, tokenizer, tmp_path / "out", chat=True, format="parquet"),
    ):
        (warning,) = [each for each in result.warnings if each.startswith("No held-out text comes from few")]
        assert "tail" not in warning
    advised = tok.export(corpus, tokenizer, tmp_path / "more", chat=True, format="parquet", val_frac=0.4)
    assert advised.groups["few"].val.documents
    with pytest.raises(tok.TokError, match="split is empty") as refusal:
        tok.compare(by_language(tmp_path / "few.jsonl", rows[-3:]), tokenizer, chat=True, on="val")
    assert "tail" not in str(refusal.value)


def test_groups_that_a_mix_leaves_out_are_not_missed_in_the_held_out_text(tiny, tmp_path):
    corpus = by_language(tmp_path / "a.jsonl", rows_of({"eng_Latn": 900, "rus_Cyrl": 900, "hin_Deva": 2}))
    assert "hin_Deva" in tok.export(corpus, tiny, tmp_path / "all", split_by="hash").warnings[0]
    mix = {"eng_Latn": 1, "rus_Cyrl": 1}
    assert not tok.export(corpus, tiny, tmp_path / "out", mix=mix, split_by="hash").warnings


def test_held_out_figures_weigh_each_group_by_its_share_of_the_corpus(tmp_path, monkeypatch):
    """Each group's documents all cost the same, so the weighed figures must be those of the whole corpus."""
    monkeypatch.setattr("tok.corpus.split.default_rule.ENOUGH_BYTES", 500)
    sizes = {"ab": 1500, "cd": 200, "ef": 200, "gh": 200}
    rows = [{"text": f"{pair * 20}{n:05}", "lang": pair} for pair, size in sizes.items() for n in range(size)]
    corpus = by_language(tmp_path / "a.jsonl", rows)
    large, small = tok.train(["ab"] * 2, 258, val_frac=0), tok.train(["cd", "ef", "gh"] * 2, 260, val_frac=0)
    large.name, small.name = "large", "small"
    held, whole = (tok.compare(corpus, [large, small], on=on) for on in ("val", "all"))
    assert held.results[1].tokens < held.results[0].tokens  # unweighed, the wrong one would win
    assert held.verdict == whole.verdict.removesuffix(".") + (", with each group weighted by its share of the corpus.")
    assert held.results[1].difference == pytest.approx(whole.results[1].difference)
    assert held.results[0].weighted_bytes_per_token == pytest.approx(whole.results[0].bytes_per_token)

    advice = [tok.sweep(corpus, small, on=on, step=1, model_params=99, width=1).advice for on in ("val", "all")]
    assert dict(advice[0].costs) == pytest.approx(dict(advice[1].costs))
    assert "share of the corpus" in advice[0].limits[-1]

    for adapted, old in ((tok.extend(large, corpus, 2), large), (tok.prune(small, corpus, 258), small)):
        effect, truth = adapted.training["effect"], tok.compare(corpus, [old, adapted]).results[1].difference
        assert (effect["change"], effect["weighted"]) == (pytest.approx(truth), True)
    trained = tok.train(corpus, 259)
    assert trained.training["weighted_bytes_per_token"] == pytest.approx(
        tok.compare(corpus, trained).results[0].bytes_per_token
    )


def test_the_held_out_verdict_is_that_of_a_separate_corpus_of_the_same_mix(reference, tmp_path):
    """95% English and five small languages. FLORES is halved, so that the two corpora share no sentence."""
    names, halves = ("eng_Latn", "deu_Latn", "pol_Latn", "rus_Cyrl", "hin_Deva", "arb_Arab"), ([], [])
    for name in names:
        words = (reference / "flores" / f"{name}.txt").read_text(encoding="utf-8").split()
        texts = [" ".join(words[start : start + 12]) for start in range(0, len(words), 12)]
        random.Random(0).shuffle(texts)
        for half, own in zip(halves, (texts[::2], texts[1::2]), strict=True):
            half += [{"text": text, "lang": name} for text in own[: 1710 if name == "eng_Latn" else 18]]
    corpus, separate = (by_language(tmp_path / f"{n}.jsonl", half) for n, half in enumerate(halves))
    gpt2, xlmr = helpers.real("gpt2"), helpers.real("xlm-roberta-base")
    for seed in range(2):
        tokenizers = [gpt2, xlmr, tok.extend(gpt2, corpus, 300, seed=seed)]
        held, truth = tok.compare(corpus, tokenizers, on="val"), tok.compare(separate, tokenizers)
        assert (held.split.seed, held.results[0].groups.keys()) == (seed, set(names))
        assert re.sub(r"\d\.\d%|, with each[^;]*", "", held.verdict) == re.sub(r"\d\.\d%", "", truth.verdict)
        assert held.verdict.startswith("gpt2-extended needs the fewest tokens")
        for ours, theirs in zip(held.results, truth.results, strict=True):
            assert ours.difference == pytest.approx(theirs.difference, abs=0.025)


@given(
    strategies.lists(
        strategies.tuples(
            strategies.sampled_from([0.1, 0.5]),
            strategies.dictionaries(strategies.integers(0, 5), strategies.sampled_from([0.1, 0.3, 1.0])),
        ),
        min_size=2,
        max_size=2,
    )
)
def test_a_split_within_another_holds_out_nothing_that_the_other_trains_on(drawn):
    documents = [Document(text.encode(), "", Place("")) for text in DOCUMENTS[:30]]
    keys = [f"{Split().digest(document.data):016x}" for document in documents]
    one, other = (
        GroupSplit("group", share, exceptions={keys[index]: part for index, part in exceptions.items()})
        for share, exceptions in drawn
    )
    assert one.is_within(one)
    if one.is_within(other):
        assert all(one.held_out_from(document) >= other.held_out_from(document) for document in documents)
